"""The particle walk, which labelling, streams and communities share."""
