"""ctxtree tree"""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ctxtree._support.checks import check_choice
from ctxtree.cli.fitted_model import load_model
from ctxtree.cli.options.files import ModelFile, text_option
from ctxtree.errors import InputError
from ctxtree.io.writing.atomic import replacing
from ctxtree.io.writing.tables import write_text

_FIGURES = ("png", "svg", "pdf")
_FORMATS = ("text", "dot", *_FIGURES)


def command(
    model_file: ModelFile,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write here instead of to standard output."),
    ] = None,
    format: Annotated[
        str | None,
        text_option("NAME", "text, dot, png, svg or pdf. Default: by the output's suffix, else text."),
    ] = None,
    max_nodes: Annotated[int, Option(metavar="N", help="Show the N most visited contexts.")] = 60,
    top: Annotated[int | None, text_option("K", "ctw: the K most probable trees.")] = None,
    prune: Annotated[str | None, text_option("bic|aic", "ctw: the best tree by this criterion.")] = None,
) -> None:
    """Show the tree of a model from `ctxtree fit`, with counts and probabilities.

    Contexts are in time order, so a child adds an older symbol on the left.

    \b
    Example:
      ctxtree tree genome.model -o tree.png
    """
    suffix = "" if output is None else output.suffix.lower().lstrip(".").replace("gv", "dot")
    if format is None and suffix in ("jpg", "jpeg", "gif", "tif", "tiff", "eps", "html"):
        raise InputError(f"a tree cannot be written as .{suffix}; use .png, .svg, .pdf, .dot or .txt")
    form = check_choice("--format", format or (suffix if suffix in _FORMATS else "text"), _FORMATS)
    if form in _FIGURES and (output is None or str(output) == "-" or top not in (None, 1)):
        raise InputError("a figure shows one tree, and needs a file: give -o FILE, without --top")
    if hasattr(model := load_model(model_file, "CovariateTree"), "variables_"):
        if form != "text" or top or prune:
            raise InputError("a tree with covariates is drawn as text alone")
        return write_text([model.to_text(max_nodes), "\n"], output)
    trees = _chosen_trees(model, top, prune)
    if output is not None and form in _FIGURES:
        figure = trees[0].to_figure(max_nodes=max_nodes)
        with replacing(output) as draft:
            figure.savefig(draft, format=form, dpi=120)
    else:
        texts = ((tree.to_dot if form == "dot" else tree.to_text)(max_nodes=max_nodes) for tree in trees)
        write_text(["\n\n".join(texts), "\n"], output)


def _chosen_trees(model: Any, top: int | None, prune: str | None) -> list[Any]:
    if top is None and prune is None:
        return [model.tree_]
    if not hasattr(model, "top_trees"):
        raise InputError(
            f"--top and --prune need a model fitted with --model ctw, not a {type(model).__name__}"
        )
    if top is not None and prune is not None:
        raise InputError("give only one of --top and --prune")
    return list(model.top_trees(top)) if prune is None else [model.pruned_tree(prune.lower())]
