"""Incomplete context trees (Vert 2001): what FixedTree, SelectedTree and the two mixtures are built on."""
