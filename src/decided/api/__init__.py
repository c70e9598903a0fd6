"""The verbs that every interface calls: their table, `batch`, the writes, and `why`."""
