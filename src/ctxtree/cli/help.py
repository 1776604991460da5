"""Help that can be scanned: commands and options under headings, the common ones first."""

from typing import Any

from typer.core import TyperCommand, TyperGroup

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
COMMON = "Common options"
_RUNNING = dict.fromkeys(["skip_short", "seed", "threads", "scheduler", "quiet"], "Running")
_ORDER = [
    "Arguments",
    COMMON,
    "Classifier",
    "Report",
    "Reading files",
    "Labels",
    "Tables",
    "Symbols",
    "Kernel or model",
]


class Program(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for heading, summaries in COMMANDS.items():
            with formatter.section(heading):
                formatter.write_dl([(f"{name:<9}", summary) for name, summary in summaries.items()])


class Command(TyperCommand):
    """Its callback has `headings`, by the name of each parameter."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        headings = vars(self.callback)["headings"] | _RUNNING
        sections: dict[str, list[Any]] = {heading: [] for heading in _ORDER}
        for parameter in self.get_params(ctx):
            heading = (
                "Arguments"
                if parameter.param_type_name == "argument"
                else headings.get(parameter.name, "Running")
            )
            sections.setdefault(heading, []).append(parameter.get_help_record(ctx))
        sections["Running"] = sections.pop("Running")
        for heading in filter(sections.get, sections):
            with formatter.section(heading):
                formatter.write_dl(sections[heading])
