"""Votes, k-NN and KAOG."""
