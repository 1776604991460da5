"""The errors that a user's input can cause. The command line prints these without a traceback."""

from collections.abc import Sequence


class InputError(ValueError):
    """The data or a setting cannot be used. The message names the cause and the way out.

    Examples
    --------
    >>> from ctxtree import InputError, SmoothedTree
    >>> try:
    ...     SmoothedTree(depth=-1).fit(["abc"])
    ... except InputError as error:
    ...     print(error)
    depth must be a whole number from 0 to 64, not -1
    """


class InputTypeError(InputError, TypeError):
    """An argument is the wrong kind of object."""


class LimitError(InputError):
    """The input is past a stated limit."""


class ShortItemError(InputError):
    """An item has no position that can be counted. `ids` names all such items, if they have ids."""

    ids: Sequence[str] = ()


class ModelFileError(InputError):
    """A model file is truncated, damaged, foreign or too new.

    Examples
    --------
    >>> from ctxtree import InputError, ModelFileError
    >>> issubclass(ModelFileError, InputError)
    True
    """
