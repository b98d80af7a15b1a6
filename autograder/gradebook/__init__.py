"""Persistence of results. No other package writes grades or the schema."""
