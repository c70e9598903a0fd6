"""Asking a language model: the user's settings, the back ends, and a local model for search by meaning."""
