"""Evaluating and explaining a fitted classifier."""
