"""Polynomial and ridge regression, vectorized over a stack of training sets."""
