"""Choosing alpha."""
