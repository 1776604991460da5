"""ctxtree cluster"""

from pathlib import Path
from typing import Annotated

from typer import Option

import ctxtree
from ctxtree._support.arrays import Indices
from ctxtree._support.progress import log
from ctxtree.cli.options.files import InputOptions, Inputs, OutputOptions, SkipShort, text_option
from ctxtree.cli.options.metrics import ClusterMetric, ComparisonOptions
from ctxtree.cli.options.reports import ReportOptions
from ctxtree.data.dataset import Dataset
from ctxtree.data.label_sets import as_text
from ctxtree.data.short_items import require_usable
from ctxtree.errors import InputError
from ctxtree.io.writing.newick import refuse_large_joining
from ctxtree.io.writing.tables import write_text

COMMON_OPTIONS = ("per_file", "report", "alphabet")


def command(
    inputs: Inputs,
    *,
    n_clusters: Annotated[
        int | None, Option("-k", "--clusters", metavar="N", help="The number of clusters. Default: chosen.")
    ] = None,
    threshold: Annotated[float | None, text_option("T", "Join clusters that are closer than this.")] = None,
    metric: ClusterMetric = "auto",
    linkage: Annotated[
        str, Option(metavar="NAME", help="ward, average, complete or single.", show_default=False)
    ] = "auto",
    newick: Annotated[Path | None, text_option("FILE", "Write the dendrogram in Newick form.")] = None,
    neighbour_joining: Annotated[
        bool, Option("--neighbour-joining", "--nj", help="Make --newick the neighbour-joining tree.")
    ] = False,
    drawing: ReportOptions,
    bootstrap: Annotated[
        int | None,
        Option(min=0, metavar="N", help="Replicates for the dendrogram's support. Default: by the size."),
    ] = None,
    out: OutputOptions,
    skip_short: SkipShort = False,
    reading: InputOptions,
    options: ComparisonOptions,
) -> None:
    """Group sequences by similarity.

    Writes id and cluster. Clusters are numbered from 0 in order of first appearance. The metric follows the
    kind and length of the sequences, and a note says which it is. With --threshold the default is the
    likelihood metric with single linkage.

    \b
    Example:
      ctxtree cluster books/ -k 8 --report clusters.html
    """
    from ctxtree.distances.choice import Purpose

    if bootstrap and not drawing.wanted:
        raise InputError("--bootstrap shows in a report: give --report FILE or --figures DIR too")
    if neighbour_joining and not newick:
        raise InputError("--neighbour-joining is a kind of tree for --newick FILE: give that too")
    given = options.for_auto(threshold=threshold is not None)
    data = options.read(reading, inputs, metric, given, Purpose.CLUSTERING)
    if neighbour_joining:
        refuse_large_joining(len(data))
    metric = options.metric(metric, [data], given, Purpose.CLUSTERING)
    settings = options.for_metric(metric, data, Purpose.CLUSTERING)
    clustering = ctxtree.SequenceClustering(
        n_clusters=n_clusters,
        threshold=threshold,
        metric=metric,
        linkage=linkage,
        model=settings.model,
        kernel=settings.kernel,
        random_state=settings.random_state,
        n_jobs=settings.n_jobs,
        **settings.symbols,
    )
    fitted, kept = require_usable(clustering.fit, data, skip_short)
    clustered = data[kept]
    _note_agreement(clustered, fitted.labels_)
    # Files come first, since a reader of standard output may stop early.
    if newick:
        write_text([fitted.to_newick(clustered.ids, neighbour_joining=neighbour_joining)], newick)
    if drawing.wanted:
        replicates = "auto" if bootstrap is None else bootstrap
        drawing.write(ctxtree.report.ClusteringReport(fitted, clustered, bootstrap=replicates))
    cluster_of = dict(zip(clustered.ids, fitted.labels_, strict=True))
    out.write(["id", "cluster"], ((name, cluster_of.get(name)) for name in data.ids))


def _note_agreement(data: Dataset, clusters: Indices) -> None:
    from ctxtree.cluster.agreement import agreement

    index = agreement(as_text(data.labels), clusters)
    if index is not None:
        log.info("Agreement with the labels: adjusted Rand index %.3f", index)
