"""Hierarchical clustering, its cuts and its bootstrap."""
