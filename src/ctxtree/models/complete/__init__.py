"""The Bayesian posterior over complete trees: its sums, its best trees, and draws from it."""
