"""Learning from few labels, and finding wrong ones."""
