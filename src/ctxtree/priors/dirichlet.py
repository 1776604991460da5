"""Dirichlet priors and their mixtures."""

import os
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ctxtree._support.arrays import Codes, Floats
from ctxtree._support.checks import check_integer, check_number, check_random_state
from ctxtree._support.state import State, stored_as
from ctxtree._support.types import AlphabetSetting, FilePath, Seed, Sequences
from ctxtree._support.wording import option
from ctxtree.data.alphabet import Alphabet
from ctxtree.data.settling import fit_alphabet
from ctxtree.errors import InputError

# The range of a parameter.
_SMALLEST = 1e-30
_LARGEST = 1e12
_ROUNDING = 1e-15  # weights whose sum is this near 1 stay, so that a saved mixture comes back bit for bit
_SUM_TOLERANCE = 1e-2  # relative; files round their numbers
_MOST_COMPONENTS = 100


@stored_as("DirichletMixture")
class DirichletMixture:
    """A prior on the distribution of the next symbol: a mixture of Dirichlets.

    Parameters
    ----------
    weights : array-like
        The weight of each component. They are scaled to sum to 1.
    alphas : array-like
        A row of positive parameters for each component.
    symbols : sequence, optional
        If given, columns are matched to an alphabet by name. Otherwise they follow its order.

    Attributes
    ----------
    weights : ndarray of shape (n_components,)
        The weights, which sum to 1.
    alphas : ndarray of shape (n_components, n_symbols)
        The parameters.
    symbols : tuple or None
        The symbol of each column.

    Examples
    --------
    >>> from ctxtree import DirichletMixture
    >>> DirichletMixture([1, 3], [[0.5, 1, 2], [3, 0.2, 0.2]]).weights.tolist()
    [0.25, 0.75]
    """

    def __init__(
        self, weights: ArrayLike, alphas: ArrayLike, symbols: Sequence[Hashable] | None = None
    ) -> None:
        self.weights = _numbers("a mixture's weights", weights, 1, 0)
        self.alphas = _numbers("a mixture's alphas", alphas, 2, _SMALLEST)
        self.symbols = None if symbols is None else tuple(symbols)
        if len(self.weights) != len(self.alphas) or self.weights.sum() == 0:
            raise InputError(f"a mixture of {len(self.alphas)} components needs as many weights, not all 0")
        n_columns = self.alphas.shape[1]
        if self.symbols is not None and not len(set(self.symbols)) == len(self.symbols) == n_columns:
            raise InputError(f"a mixture with {n_columns} columns needs as many distinct symbols")
        if abs(self.weights.sum() - 1) > _ROUNDING:
            self.weights /= self.weights.sum()

    def __repr__(self) -> str:
        return f"<DirichletMixture of {len(self.weights)} components on {self.alphas.shape[1]} symbols>"

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, DirichletMixture)
            and self.symbols == other.symbols
            and np.array_equal(self.weights, other.weights)
            and np.array_equal(self.alphas, other.alphas)
        )

    @classmethod
    def read(cls, path: FilePath) -> Self:
        """Read a mixture in the UCSC `.comp` format.

        Parameters
        ----------
        path : str or path
            The file, in which each `Alpha=` line starts with its own sum.

        Returns
        -------
        DirichletMixture
            The prior, with the symbols of its columns.
        """
        weights = []
        alphas = []
        symbols = None
        declared = None
        for number, line in enumerate(Path(path).read_text("utf-8-sig", "replace").splitlines(), 1):
            key, _, value = (part.strip() for part in line.partition("="))
            try:
                match key.lower():
                    case "order":
                        symbols = list("".join(value.split()))
                    case "numdistr":
                        declared = int(value)
                    case "mixture":
                        weights.append(float(value))
                    case "alpha":
                        total, *row = map(float, value.split())
                        if not np.isclose(total, sum(row), rtol=_SUM_TOLERANCE, atol=0):
                            raise ValueError("the first number is not the sum of the others")
                        alphas.append(row)
            except ValueError as error:
                raise InputError(f"{path}, line {number}: {error}") from None
        if not alphas:
            raise InputError(f"{path} has no Alpha= line, so it is not a Dirichlet mixture file")
        if declared not in (None, len(alphas)):
            raise InputError(
                f"{path} declares {declared} components and holds {len(alphas)}: is it cut short?"
            )
        try:
            return cls(weights, alphas, symbols)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    @classmethod
    def from_background(
        cls, X: Sequences, *, strength: float | None = None, alphabet: AlphabetSetting = "auto"
    ) -> Self:
        """Make one Dirichlet in proportion to the frequencies of the symbols in X.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.
        strength : float, optional
            The sum of its parameters. The default, half the alphabet's size, is that of the prior 1/2.
        alphabet : str or list, default="auto"
            The symbols: "auto", "dna", "protein", "letters", "bytes", "chars", "words", "tokens", or a
            list of them.

        Returns
        -------
        DirichletMixture
            The prior, with the symbols of its columns.
        """
        items = fit_alphabet(X, alphabet)
        counts = np.bincount(items.codes[items.codes >= 0], minlength=len(items.alphabet)) + 0.5
        total = len(counts) / 2 if strength is None else check_number("strength", strength, 0, exclusive=True)
        return cls([1], [total * counts / counts.sum()], items.alphabet.symbols)

    @classmethod
    def fit(
        cls,
        X: Sequences,
        *,
        n_components: int = 3,
        depth: int = 1,
        alphabet: AlphabetSetting = "auto",
        random_state: Seed = 0,
    ) -> Self:
        """Fit the mixture that best explains each item's counts at each context.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.
        n_components : int, default=3
            The number of Dirichlets.
        depth : int, default=1
            The longest context, from 0 to 64.
        alphabet : str or list, default="auto"
            The symbols: "auto", "dna", "protein", "letters", "bytes", "chars", "words", "tokens", or a
            list of them.
        random_state : int, Generator or None, default=0
            The seed of every random choice.

        Returns
        -------
        DirichletMixture
            The prior, with the symbols of its columns.
        """
        from ctxtree.priors.dirichlet_fit import context_samples, fit_mixture  # it needs SciPy

        items = fit_alphabet(X, alphabet)
        random = check_random_state(random_state)
        samples = context_samples(items, depth, random)
        n_components = check_integer("n_components", n_components, 1, _MOST_COMPONENTS)
        weights, alphas = fit_mixture(samples, n_components, random)
        return cls(weights, alphas, items.alphabet.symbols)

    def _state(self) -> State:
        return {"weights": self.weights, "alphas": self.alphas, "symbols": self.symbols}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        return cls(state["weights"], state["alphas"], state["symbols"])


def mixture_for(
    prior: DirichletMixture | ArrayLike, alphabet: Alphabet, group_of: Codes | None = None
) -> tuple[Floats, Floats]:
    """Weights and parameters for the symbols. A group's parameter is the sum of its members'."""
    if isinstance(prior, str | os.PathLike):
        raise InputError("prior must be numbers or a DirichletMixture; for a file, use DirichletMixture.read")
    if not isinstance(prior, DirichletMixture | Sequence) and np.ndim(prior) == 0:
        size = len(alphabet) if group_of is None else group_of.max() + 1
        return np.ones(1), np.full((1, size), check_number("prior", prior, _SMALLEST, _LARGEST))
    if not isinstance(prior, DirichletMixture):
        prior = DirichletMixture([1], [_numbers("prior", prior, 1, _SMALLEST)])
    alphas = prior.alphas
    if prior.symbols is not None:
        column_of = {symbol: column for column, symbol in enumerate(prior.symbols)}
        if missing := [symbol for symbol in alphabet.symbols if symbol not in column_of]:
            raise InputError(
                f"the prior has no parameter for {missing[0]!r}, a symbol of the {alphabet.kind!r} alphabet; "
                f"set {option('alphabet')} to the one that the prior was made for"
            )
        alphas = alphas[:, [column_of[symbol] for symbol in alphabet.symbols]]
    if alphas.shape[1] != len(alphabet):
        raise InputError(
            f"the prior has {alphas.shape[1]} parameters, and the {alphabet.kind!r} alphabet has "
            f"{len(alphabet)} symbols (a learned alphabet ends with one for unseen symbols)"
        )
    if group_of is not None:
        alphas = np.stack([np.bincount(group_of[: len(alphabet)], row) for row in alphas])
    used = prior.weights > 0
    return prior.weights[used], np.ascontiguousarray(alphas[used])


def _numbers(name: str, values: object, ndim: int, low: float) -> Floats:
    shape = "a list" if ndim == 1 else "equal rows"
    refusal = InputError(
        f"{name} must be {shape} of numbers from {low:g} to {_LARGEST:g}, not {values!r:.60}"
    )
    try:
        array = np.array(values, np.float64)
    except (TypeError, ValueError):
        raise refusal from None
    if array.ndim != ndim or array.size == 0 or not ((array >= low) & (array <= _LARGEST)).all():
        raise refusal
    return array
