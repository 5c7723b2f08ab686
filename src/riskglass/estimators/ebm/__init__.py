"""The Explainable Boosting Machine."""
