"""CTW: the posterior over complete trees, with its sums, its best trees and draws from it."""
