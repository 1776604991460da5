"""The index, and search of every pair. (`ctxtree.search` is a function, so this cannot take its name.)"""
