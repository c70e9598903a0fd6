"""Integration with coding agents: their hooks, and `init` and `doctor`, which set them up."""
