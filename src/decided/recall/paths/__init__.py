"""Finding the decisions about a path: those that declare it, and leads from evidence. See ADR 15."""
