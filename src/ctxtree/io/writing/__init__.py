"""Writing results, one format a file."""
