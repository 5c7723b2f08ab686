"""Rule sets: a forest is grown, its rules are extracted, and a few are kept."""
