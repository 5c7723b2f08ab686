"""The data dictionary: a row for each column of a table, as clinical studies keep."""
