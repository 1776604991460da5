"""Where a sequence or a process changes, by the tree of differences and the data's own shuffles."""
