"""Validating a saved model on a new cohort."""
