"""Charts of one patient's prediction."""
