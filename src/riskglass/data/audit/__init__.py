"""Each column's role, who the patients are, and what looks wrong."""
