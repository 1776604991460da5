"""From labelled items to a Predictor: recipes, solvers and validation."""
