"""Dirichlet priors and their mixtures, for the kernel and CTW alike."""
