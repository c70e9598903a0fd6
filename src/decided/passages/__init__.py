"""Passages: the commits, comments and documents that `why` quotes. They are evidence, and never decisions."""
