"""The cosines among training items, from which a kernel machine is fitted."""

import numpy as np

from ctxtree._support.arrays import Floats
from ctxtree.data.alphabet import Encoded
from ctxtree.kernel.combinations import Kernel
from ctxtree.kernel.definition import KernelDefinition
from ctxtree.kernel.faces import definition_of
from ctxtree.kernel.machine import Centre, KernelScorer
from ctxtree.kernel.nystroem import whitening
from ctxtree.tiles.runner import matrix_among

_CENTRE_ITEMS = 200  # the sample whose mean is the centre; all of it is kept in the machine
_COSINE_ERROR = 1e-13  # the rounding of one cosine, which centring magnifies


class Gram:
    """The centred cosines among training items, and the way back from a solution to a KernelScorer."""

    def __init__(
        self,
        kernel: Kernel | KernelDefinition,
        items: Encoded,
        random: np.random.Generator,
        n_jobs: int | None,
    ) -> None:
        self._kernel = definition_of(kernel)
        self._kernel.refuse_short(items)
        self._items = items
        self.matrix = matrix_among(self._kernel.measure(items.alphabet, "cosine"), items, n_jobs)
        members = np.sort(random.permutation(len(items))[:_CENTRE_ITEMS])
        self._centre = Centre(members, float(self.matrix[np.ix_(members, members)].mean()))
        self._products, self._distances = self._centre.products_and_distances(self.matrix)
        self.centred(self.matrix)

    def centred(self, cosines: Floats) -> Floats:
        """Turn any items' cosines with the training items into centred ones, in place."""
        products, distances = self._centre.products_and_distances(cosines)
        cosines -= self._products
        cosines -= (products - self._centre.squared_length)[:, None]
        cosines /= self._distances
        cosines /= distances[:, None]
        return cosines

    def axes(self) -> Floats:
        """The matrix that takes centred cosines to orthonormal coordinates."""
        return whitening(self.matrix, _COSINE_ERROR * float(np.sum(self._distances**-2)))

    def scorer(self, duals: Floats, intercepts: Floats) -> KernelScorer:
        """The scorer whose scores on the training items are `matrix @ duals + intercepts`."""
        members = self._centre.members
        squared_length = self._centre.squared_length
        coefficients = duals / self._distances[:, None]
        offsets = (squared_length - self._products) @ coefficients
        coefficients[members] -= coefficients.sum(axis=0) / len(members)
        kept = np.union1d(np.flatnonzero(duals.any(axis=1)), members)
        centre = Centre(np.searchsorted(kept, members), squared_length)
        support = self._items.take(kept)
        return KernelScorer(self._kernel, support, coefficients[kept], intercepts, centre, offsets)
