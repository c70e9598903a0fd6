"""What decisions forbid in the code."""
