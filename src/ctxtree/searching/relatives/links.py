"""Which items of a collection are relatives."""

from ctxtree._support.arrays import Indices
from ctxtree.data.alphabet import Encoded
from ctxtree.searching.relatives.aligned import LONGEST_ALIGNED, aligned_links
from ctxtree.searching.relatives.shortlist import Links
from ctxtree.searching.relatives.sketched import sketched_links


def links_between(items: Encoded, groups: Indices) -> Links:
    """A few links for each item, to other groups: enough to connect a family, but not every pair in it."""
    if not items.alphabet.traits.molecular:
        return sketched_links(items, groups)
    # Middling lengths go both ways, so that relatives on either side of a limit still meet.
    return aligned_links(items, groups).followed_by(sketched_links(items, groups, LONGEST_ALIGNED // 2))
