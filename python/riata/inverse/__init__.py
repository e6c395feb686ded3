"""Tikhonov regularization of linear inverse problems."""
