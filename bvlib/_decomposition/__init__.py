"""Refit a model on many training sets and decompose its error."""
