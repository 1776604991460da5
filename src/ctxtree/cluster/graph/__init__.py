"""Clusters of molecules that need no matrix of every pair."""
