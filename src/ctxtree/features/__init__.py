"""Items as sparse vectors of cells, and the scores of a tree of weights on them."""
