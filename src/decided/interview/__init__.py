"""The interviews: the charter's in Python, and the templates that take an agent through specify and plan."""
