"""Describing and comparing groups of patients."""
