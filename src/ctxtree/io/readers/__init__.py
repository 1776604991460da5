"""One format a file. Each gives records or a Table, and imports its library only when it is used."""
