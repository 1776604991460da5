"""ctxtree diff"""

import math
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import ctxtree
from ctxtree._support.checks import check_integer
from ctxtree._support.progress import log
from ctxtree.cli.options.estimators import AlphabetOptions, ThreadOptions, refuse_given, typed
from ctxtree.cli.options.files import OutputOptions, Seed, UnlabelledInputOptions, text_option
from ctxtree.cli.options.reports import ReportOptions
from ctxtree.cli.terminal import say
from ctxtree.errors import InputError

if TYPE_CHECKING:
    from ctxtree.events.differences.changes import Change
    from ctxtree.events.differences.comparison import Difference

COMMON_OPTIONS = ("top", "report")
_FIGURES = ("rate_a", "rate_b", "count_a", "total_a", "count_b", "total_b", "score", "p_value")


def command(
    side_a: Annotated[str, Argument(metavar="A", help="A file or folder of sequences.")],
    side_b: Annotated[str, Argument(metavar="B", help="Another, of the same kind.")],
    *,
    top: Annotated[int, Option(metavar="N", help="The most changes to write; 0 writes all.")] = 50,
    depth: Annotated[str, Option(metavar="N", help="The longest context, or auto.")] = "auto",
    end: Annotated[
        bool | None,
        Option("--end/--no-end", show_default=False, help="Count where sequences end. Default: for events."),
    ] = None,
    both_strands: Annotated[
        bool | None,
        Option(
            "--both-strands/--one-strand",
            show_default=False,
            help="Count DNA's reverse complement too. Default: unless the sequences favour one strand.",
        ),
    ] = None,
    groups: Annotated[
        str | None,
        text_option("NAME", "A field, column or table of groups, whose records are not independent."),
    ] = None,
    weights: Annotated[
        str | None, text_option("NAME", "A field, column or table of how much each record counts.")
    ] = None,
    seed: Seed = 0,
    drawing: ReportOptions,
    out: OutputOptions,
    reading: UnlabelledInputOptions,
    symbols: AlphabetOptions,
    running: ThreadOptions,
) -> None:
    """Say whether two sets of sequences differ, and where.

    The p-value goes to standard error, even with -q. Writes a row for each symbol whose rate after a context
    changed, the most changed first: context, symbol, rate_a, rate_b, and the counts behind them. There are
    no rows if nothing differs.

    \b
    Example:
      ctxtree diff before.xes after.xes --report changes.html
    """
    from ctxtree.events.differences.changes import ANYWHERE, phrase

    refuse_given({"covariates": bool(reading.covariates)}, "diff")
    check_integer("top", top)
    if side_a == side_b == "-":
        raise InputError("only one of A and B can be standard input")
    a, b = (
        ctxtree.read([side], groups=groups, weights=weights, **reading.arguments())
        for side in (side_a, side_b)
    )
    found = ctxtree.diff(
        a,
        b,
        typed(depth),
        alphabet=symbols.alphabet if symbols.symbols is None else symbols.alphabet_for(a),
        end="auto" if end is None else end,
        both_strands="auto" if both_strands is None else both_strands,
        random_state=seed,
        n_jobs=running.threads,
    )
    _tell(found, top)
    if drawing.wanted:
        drawing.write(ctxtree.report.DifferenceReport(found, names=(side_a, side_b)))
    rows = (
        [
            phrase(change.context, found.alphabet) or ANYWHERE,
            phrase([change.symbol], found.alphabet),
            *(_figure(change, name) for name in _FIGURES),
            found.p_value,
        ]
        for change in found.contexts[: top or None]
    )
    out.write(["context", "symbol", *_FIGURES, "overall_p_value"], rows)


def _figure(change: "Change", name: str) -> object:
    value = getattr(change, name)
    is_count = name.startswith(("count", "total")) and math.isclose(value, round(value))
    return round(value) if is_count else value


def _tell(found: "Difference", top: int) -> None:
    say(found.verdict())  # it is the answer, so -q does not hide it
    n_a, n_b = found.n_units
    method = f"Permuted {found.permuted}: {n_a:,} in A and {n_b:,} in B"
    if found.rotated:
        method = "The sequences may change along their length, so they were rotated, not permuted"
    log.info(f"{method}. Log Bayes factor at depth {found.depth}: {found.log_bayes_factor:,.1f}")
    if 0 < top < len(found.contexts):
        log.info(f"These are the first {top:,} of {len(found.contexts):,} changes; --top 0 writes all")
