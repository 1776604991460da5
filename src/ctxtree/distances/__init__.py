"""The metrics, and what is built on them: matrices, stores and the embedding."""
