"""Anomalies and changes in events and other sequences."""
