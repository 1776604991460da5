"""Any Measure between two collections, computed in tiles on threads or Dask. It knows no measure itself."""
