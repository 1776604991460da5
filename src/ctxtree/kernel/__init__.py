"""The context-tree weighting kernel."""
