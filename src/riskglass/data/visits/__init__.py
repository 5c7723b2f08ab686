"""Tables with a row for each visit, turned into one row for each patient."""
