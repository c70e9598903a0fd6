"""The ledger in a browser: the HTTP API, the pages, and their static copy."""

DEFAULT_PORT = 8765
