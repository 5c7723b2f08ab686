"""A study's choices, and checking them against its cohort."""
