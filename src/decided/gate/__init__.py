"""The gate: the marker scanner, the checks and the report formats."""
