"""Reading sequences, and writing results and models."""
