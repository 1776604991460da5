"""SmoothedTree: hierarchical smoothing over every context seen."""
