"""Asking a model: the user's settings, the back ends, and the record of what each call cost."""
