"""The table of metrics, and what is built on them: matrices, stores, search and the embedding."""
