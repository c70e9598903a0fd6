"""Asking a language model: the user's settings, the back ends, and masking what is sent."""
