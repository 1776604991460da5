"""Classification, regression, clustering and their explanations."""
