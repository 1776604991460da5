"""Finding near copies, mutants and close homologues within one collection, in linear time."""
