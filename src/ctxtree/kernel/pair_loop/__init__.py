"""The compiled loop behind ContextTreeKernel. Start with terms.py, which has the formula."""

# Stands for the logarithm of 0. Unlike -inf, it can be subtracted from itself.
LOG_ZERO = -1e30
