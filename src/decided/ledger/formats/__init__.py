"""How each of a mission's files is laid out: the index, the log, the pages and the details files."""
