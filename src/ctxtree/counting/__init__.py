"""From encoded sequences to windows, and from windows to flat sorted arrays of nodes and counts."""
