"""The index of all that is not a molecule: prose, names, and sequences of events."""
