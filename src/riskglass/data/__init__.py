"""Files to cells, cells to variables, the schema and the audit."""
