"""Ways to fit scores to labels or values."""
