"""ctxtree tree"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import ctxtree
from ctxtree._support.checks import check_choice
from ctxtree.cli.fitted_model import load_model
from ctxtree.cli.options.files import ModelFile, text_option
from ctxtree.cli.options.reports import FIGURE_FORMATS
from ctxtree.errors import InputError
from ctxtree.io.writing.atomic import replacing
from ctxtree.io.writing.tables import write_text

if TYPE_CHECKING:
    from ctxtree.models.base import TreeModel

_FORMATS = ("text", "dot", *FIGURE_FORMATS)
_OTHER_PICTURES = ("jpg", "jpeg", "gif", "tif", "tiff", "eps", "html")
_DOTS_AN_INCH = 120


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
    form = check_choice("--format", format, _FORMATS) if format else _format_by_suffix(output)
    is_file = output is not None and str(output) != "-"
    if form in FIGURE_FORMATS and (not is_file or top not in (None, 1)):
        raise InputError("a figure shows one tree, and needs a file: give -o FILE, without --top")
    model = load_model(model_file, ctxtree.CovariateTree)
    if isinstance(model, ctxtree.CovariateTree):
        if form != "text" or top is not None or prune is not None:
            raise InputError("a tree with covariates is drawn as text alone, without --top or --prune")
        write_text([model.to_text(max_nodes), "\n"], output)
        return

    trees = _chosen_trees(model, top, prune)
    if output is not None and form in FIGURE_FORMATS:
        figure = trees[0].to_figure(max_nodes=max_nodes)
        with replacing(output) as draft:
            figure.savefig(draft, format=form, dpi=_DOTS_AN_INCH)
        return
    if form == "dot":
        texts = [tree.to_dot(max_nodes=max_nodes) for tree in trees]
    else:
        texts = [tree.to_text(max_nodes=max_nodes) for tree in trees]
    write_text(["\n\n".join(texts), "\n"], output)


def _format_by_suffix(output: Path | None) -> str:
    suffix = "" if output is None else output.suffix.lower().removeprefix(".")
    if suffix in _OTHER_PICTURES:
        raise InputError(f"a tree cannot be written as .{suffix}; use .png, .svg, .pdf, .dot or .txt")
    if suffix == "gv":
        return "dot"
    return suffix if suffix in _FORMATS else "text"


def _chosen_trees(model: "TreeModel", top: int | None, prune: str | None) -> list["ctxtree.Tree"]:
    if top is None and prune is None:
        return [model.tree_]
    if not isinstance(model, ctxtree.CTW):
        raise InputError(
            f"--top and --prune need a model fitted with --model ctw, not a {type(model).__name__}"
        )
    if prune is None:
        assert top is not None
        return model.top_trees(top)
    if top is not None:
        raise InputError("give only one of --top and --prune")
    return [model.pruned_tree(prune.lower())]
