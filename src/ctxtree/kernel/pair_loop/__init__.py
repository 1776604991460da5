"""The compiled loop behind ContextTreeKernel. Start with terms.py, which has the formula."""
