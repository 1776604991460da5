"""Decisions from the rank of a score among held-out scores."""
