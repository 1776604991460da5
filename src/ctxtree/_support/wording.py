"""Words for messages. They name Python's arguments to Python users, and flags to users of the shell."""

import re
import shlex
from collections.abc import Iterable, Mapping
from contextvars import ContextVar

# The command line sets this to the flag of each argument. It is None in Python.
flags: ContextVar[Mapping[str, str] | None] = ContextVar("flags", default=None)

_LONGEST_NAME = 60  # characters of a name that a message shows


def either(in_python: str, in_shell: str) -> str:
    return in_python if flags.get() is None else in_shell


def option(name: str, value: object = None) -> str:
    """A setting as the reader would type it: `format='text'`, or `--format text`."""
    flag = (flags.get() or {}).get(name, "--" + name.replace("_", "-"))
    if value is None:
        return either(f"{name}=", flag)
    return either(f"{name}={value!r}", flag if value is True else f"{flag} {shlex.quote(str(value))}")


def as_typed(phrase: str) -> str:
    """A phrase that may start with an argument's name, with its flag there instead in the shell."""
    return re.sub(r"^\w+", lambda name: (flags.get() or {}).get(name[0], name[0]), phrase)


def some(names: Iterable[str], limit: int = 3) -> str:
    """The first few names, for a message."""
    listed = list(names)
    more = f" and {len(listed) - limit:,} more" if len(listed) > limit else ""
    return ", ".join(repr(name[:_LONGEST_NAME]) for name in listed[:limit]) + more
