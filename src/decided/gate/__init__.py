"""The gate: `verify`, `diff` and `check-commit`, with the marker scanner and the report formats."""
