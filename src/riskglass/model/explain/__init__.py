"""The reasons for a prediction."""
