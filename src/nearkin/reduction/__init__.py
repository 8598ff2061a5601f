"""Smaller training sets: real rows that are selected, or prototypes that are made."""
