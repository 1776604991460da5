"""From rows of cells to records, whichever format the rows came from."""
