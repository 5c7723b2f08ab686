"""Fitting the final model, the folds and the refits."""
