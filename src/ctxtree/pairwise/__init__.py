"""Matrices of any measure between items, computed in tiles."""
