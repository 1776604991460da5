"""How many sequences the alignment metric takes at once."""

from ctxtree._support.lanes import WIDE_LANES

LANES = WIDE_LANES
