"""Bringing decisions back: listing and showing them."""
