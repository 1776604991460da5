"""Help that can be scanned: `--help` shows the common options, and `--help-all` every one."""

from collections.abc import Collection, Mapping
from itertools import takewhile
from typing import TYPE_CHECKING, Annotated, ClassVar

import typer
from typer.core import TyperCommand, TyperGroup

if TYPE_CHECKING:
    from typer._click import Context, HelpFormatter

# Listed here so that help imports no command.
COMMANDS = {
    "Start here": {"demo": "Cluster files of Python's standard library, to see ctxtree at work."},
    "Classify": {
        "train": "Train a classifier or a regressor on labelled sequences.",
        "predict": "Label sequences with a trained classifier.",
        "evaluate": "Measure a classifier, on a test set or by cross-validation.",
        "explain": "Show the contexts and positions behind a decision.",
        "scan": "Slide a classifier along a genome, or score variants.",
        "verify": "Ask whether texts share an author.",
    },
    "Compare": {
        "diff": "Say whether two sets of sequences differ, and where.",
        "cluster": "Group sequences by similarity.",
        "matrix": "Write the distances or similarities between all sequences.",
        "index": "Index a database for search.",
        "search": "Find the nearest sequences to each query.",
    },
    "Follow events": {
        "next": "Predict the next event, or the rest, of running cases.",
        "anomalies": "Find unusual sequences, at a stated rate of false alarms.",
        "segment": "Find where a sequence or a process changes.",
    },
    "Model": {
        "fit": "Fit a context-tree model to sequences.",
        "score": "Give the probability of sequences under a model.",
        "tree": "Show the tree of a model.",
        "sample": "Draw new sequences from a model.",
    },
}
COMMAND_NAMES = [name for summaries in COMMANDS.values() for name in summaries]

COMMON = "Common options"
RUNNING = "Running"
_ARGUMENTS = "Arguments"
_READING = "Reading files"
# Other headings follow these as they come, and RUNNING is last.
_FIRST_HEADINGS = [
    _ARGUMENTS,
    COMMON,
    "Classifier",
    "Report",
    _READING,
    "Labels",
    "Tables",
    "Symbols",
    "Kernel or model",
]
_RUNNING_OPTIONS = ("skip_short", "seed", "threads", "scheduler", "quiet", "help_all", "help")

# What `--help` shows besides a command's common options, if the command has it, and under which heading.
_IN_SHORT_HELP = {
    "method": COMMON,
    "report": COMMON,
    "format": _READING,
    "text_column": _READING,
    "case_column": _READING,
    "event_column": _READING,
    "time_column": _READING,
    "state_columns": _READING,
    "threads": RUNNING,
    "quiet": RUNNING,
    "help_all": RUNNING,
    "help": RUNNING,
}
# Genomes do not come in tables, and an author's texts do not come in event logs.
_OF_EVENTS = ("case_column", "event_column", "time_column", "state_columns")
_SELDOM_NEEDED = {"scan": ("text_column", *_OF_EVENTS), "verify": _OF_EVENTS}
# Users carry these from one command to the next. Typer would suggest some option that is spelled alike.
_OF_OTHER_COMMANDS = {
    *("--labels", "--label-field", "--label-pattern", "--file-labels", "--groups", "--weights"),
    *("--seed", "--threads", "--start", "--end", "--no-end"),
}
_WANTS_ALL = "ctxtree.help_all"  # a key of the context's `meta`


def _show_all(context: typer.Context, asked: bool) -> None:
    if asked:
        context.meta[_WANTS_ALL] = True
        typer.echo(context.get_help())
        raise typer.Exit


HelpAll = Annotated[
    bool, typer.Option("--help-all", callback=_show_all, is_eager=True, help="Show every option and exit.")
]


class Program(TyperGroup):
    def format_commands(self, ctx: "Context", formatter: "HelpFormatter") -> None:
        width = max(map(len, COMMAND_NAMES))
        for heading, summaries in COMMANDS.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), summary) for name, summary in summaries.items()])


class _Command(TyperCommand):
    headings: ClassVar[Mapping[str, str]]  # by the name of each parameter

    def parse_args(self, ctx: "Context", args: list[str]) -> list[str]:
        offered = {flag for parameter in self.params for flag in (*parameter.opts, *parameter.secondary_opts)}
        for word in takewhile("--".__ne__, args):
            flag = word.partition("=")[0]
            if flag in _OF_OTHER_COMMANDS and flag not in offered:
                ctx.fail(f"{flag} would have no effect in `{self.name}`; leave it out")
        return super().parse_args(ctx, args)

    def format_options(self, ctx: "Context", formatter: "HelpFormatter") -> None:
        heading_of = self.headings if ctx.meta.get(_WANTS_ALL) else self._short_headings()
        sections: dict[str, list[tuple[str, str]]] = {heading: [] for heading in _FIRST_HEADINGS}
        n_left_out = 0
        for parameter in self.get_params(ctx):
            row = parameter.get_help_record(ctx)
            if row is None:
                continue
            if parameter.param_type_name == "argument":  # Typer would add its type in Python to its name
                sections[_ARGUMENTS].append((parameter.metavar or row[0], row[1]))
            elif parameter.name in heading_of:
                sections.setdefault(heading_of[parameter.name], []).append(row)
            else:
                n_left_out += 1

        for heading in sorted(sections, key=lambda heading: heading == RUNNING):
            if sections[heading]:
                with formatter.section(heading):
                    formatter.write_dl(sections[heading])
        if n_left_out:
            formatter.write_paragraph()
            formatter.write_text(f"`{ctx.command_path} --help-all` shows the rest of the options.")

    def _short_headings(self) -> dict[str, str]:
        seldom_needed = _SELDOM_NEEDED.get(self.name or "", ())
        shared = {name: heading for name, heading in _IN_SHORT_HELP.items() if name not in seldom_needed}
        return shared | {name: COMMON for name, heading in self.headings.items() if heading == COMMON}


def command_class(headings: Mapping[str, str], common: Collection[str]) -> type[TyperCommand]:
    """A command whose help shows each parameter under its heading, unless it is one of the `common`."""
    placed = {**headings, **dict.fromkeys(_RUNNING_OPTIONS, RUNNING), **dict.fromkeys(common, COMMON)}

    class Command(_Command):
        headings = placed

    return Command
