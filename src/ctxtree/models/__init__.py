"""Sequence models over context counts."""
