"""Whether and where two sets of sequences differ."""
