"""An index of a database by its cells, and the search of it."""
