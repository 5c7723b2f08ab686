"""Plans, validation designs and the run of a study."""
