"""Listing, hashing, atomic writes and zip extraction."""
