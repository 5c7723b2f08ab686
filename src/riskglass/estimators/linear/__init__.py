"""Penalised, plain and local regression."""
