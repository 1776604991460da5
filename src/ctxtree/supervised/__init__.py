"""Classification and regression: recipes, and the choice among them by validation."""
