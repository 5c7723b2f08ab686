"""Models, explanations, scorers and the model file."""
