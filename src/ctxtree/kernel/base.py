"""The scikit-learn face that every kernel shares. The work is done by its KernelDefinition."""

from dataclasses import fields, replace
from typing import ClassVar, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ctxtree._support.arrays import Array, Floats
from ctxtree._support.state import State, expect
from ctxtree._support.threads import check_n_jobs
from ctxtree._support.types import AlphabetSetting, Sequences
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.settling import Fitted, encode_for, fit_alphabet
from ctxtree.errors import InputError
from ctxtree.estimator import SequenceEstimator
from ctxtree.kernel.definition import KernelDefinition
from ctxtree.kernel.measure import KernelMeasure
from ctxtree.tiles.runner import matrix, matrix_among


class KernelTransformer(TransformerMixin, SequenceEstimator):  # type: ignore[misc]
    """A positive definite kernel on sequences."""

    _definition_class: ClassVar[type[KernelDefinition]]
    alphabet: AlphabetSetting
    end: bool | str
    n_jobs: int | None

    def _definition(self) -> KernelDefinition:
        """The settings as they are now, checked."""
        settings = {field.name: getattr(self, field.name) for field in fields(self._definition_class)}
        return self._definition_class(**settings)

    def fit(self, X: Sequences, y: object = None) -> Self:
        """Learn the alphabet, and keep X as the columns of `transform`.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.
        y : None
            Ignored. It is there for scikit-learn's pipelines.

        Returns
        -------
        self
            The fitted estimator.
        """
        items = fit_alphabet(X, self.alphabet, end=self.end)
        check_n_jobs(self.n_jobs)
        self._definition().bound_to(items.alphabet)
        self.items_ = items
        self.alphabet_ = items.alphabet
        return self

    def transform(self, X: Sequences) -> Floats:
        """Compare X with the fitted sequences.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.

        Returns
        -------
        ndarray of shape (n_items, n_fitted)
            Cosines.
        """
        check_is_fitted(self)
        return self._matrix(self.alphabet_.encode(X), self.items_, "cosine")

    def fit_transform(self, X: Sequences, y: object = None) -> Floats:
        """Fit, and compare the sequences with each other.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.
        y : None
            Ignored. It is there for scikit-learn's pipelines.

        Returns
        -------
        ndarray of shape (n_items, n_items)
            The symmetric matrix of cosines.
        """
        return self.fit(X)._matrix(self.items_, None, "cosine")

    def __call__(self, X: Sequences, Y: Sequences = None) -> Floats:
        """Compare X with Y, as `SVC(kernel=...)` asks. The kernel is not changed.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.
        Y : collection of sequences, optional
            The columns. The default is X itself.

        Returns
        -------
        ndarray of shape (len(X), len(Y))
            Cosines.
        """
        return self._matrix(*self._in_fixed_alphabet(X, Y), "cosine")

    def log_kernel(self, X: Sequences, Y: Sequences = None) -> Floats:
        """Give log K between X and Y, not normalised.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.
        Y : collection of sequences, optional
            The columns. The default is X itself.

        Returns
        -------
        ndarray of shape (len(X), len(Y))
            An item with no counted position has zero counts.
        """
        return self._matrix(*self._in_fixed_alphabet(X, Y), "log_kernel")

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """Name the columns of `transform`.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        ndarray of str
            The fitted ids, if there were any, and otherwise numbers.
        """
        check_is_fitted(self)
        names = self.items_.ids or [f"sequence{column}" for column in range(len(self.items_))]
        return np.array(names, object)

    def encode(self, X: Sequences, Y: Sequences = None) -> tuple[Encoded, Encoded | None]:
        """Encode and check items for `measure`. It serves ctxtree itself.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.
        Y : collection of sequences, optional
            The columns. The default is X itself.

        Returns
        -------
        rows : Encoded
            X. An unfitted kernel learns its alphabet from both collections.
        columns : Encoded or None
            Y.
        """
        rows, columns = encode_for(self, X, Y)
        self.refuse_short(rows)
        if columns is not None:
            self.refuse_short(columns)
        return rows, columns

    def measure(self, alphabet: Alphabet, form: str) -> KernelMeasure:
        """Bind the kernel to an alphabet for the tiled computation. It serves ctxtree itself.

        Parameters
        ----------
        alphabet : Alphabet
            That of the items.
        form : str
            "cosine", "log_cosine", "distance", "bits" or "log_kernel".

        Returns
        -------
        KernelMeasure
            The kernel between blocks of items.
        """
        return self._definition().measure(alphabet, form)

    def refuse_short(self, items: Encoded) -> None:
        """Refuse an item in which no view finds anything to count. It serves ctxtree itself.

        Parameters
        ----------
        items : Encoded
            The items.
        """
        self._definition().refuse_short(items)

    def _matrix(self, rows: Encoded, columns: Encoded | None, form: str) -> Floats:
        if form != "log_kernel":
            self.refuse_short(rows)
            if columns is not None:
                self.refuse_short(columns)
        measure = self.measure(rows.alphabet, form)
        if columns is None:
            return matrix_among(measure, rows, self.n_jobs)
        return matrix(measure, rows, columns, self.n_jobs)

    def _in_fixed_alphabet(self, X: Sequences, Y: Sequences) -> tuple[Encoded, Encoded | None]:
        """Values from two calls are comparable only if neither learns an alphabet of its own."""
        rows, columns = encode_for(self, X, Y)
        given = isinstance(self, Fitted) or isinstance(X, Encoded) or not isinstance(self.alphabet, str)
        if rows.alphabet.traits.learned and not given:
            raise InputError(
                f"these sequences need the alphabet {rows.alphabet.kind!r}, which is learned from data: fit "
                "the kernel first, or give alphabet= the symbols, 'dna', 'protein', 'letters' or 'bytes'"
            )
        return rows, columns

    def _state(self) -> State:
        return {"items": self.items_, "ids": self.items_.ids}

    def _restore(self, state: State) -> None:
        expect(isinstance(state["items"], Encoded) and len(state["items"]), "its kernel has no sequences")
        ids = state["ids"]
        expect(ids is None or len(ids) == len(state["items"]), "its ids do not match its sequences")
        self.items_ = replace(state["items"], ids=ids)
        self.alphabet_ = self.items_.alphabet
        self._definition().bound_to(self.alphabet_)
