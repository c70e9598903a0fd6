"""The verbs, as every interface calls them: their table, `batch`, and those that join two packages."""
