"""The observed outcomes, with a class for each kind."""
