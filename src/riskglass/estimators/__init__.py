"""scikit-learn estimators. Each learns, then hands over a scorer of plain arrays."""
