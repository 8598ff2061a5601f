"""Sparse graphs from neighbour lists, and their components."""
