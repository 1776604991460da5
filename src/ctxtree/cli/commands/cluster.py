"""ctxtree cluster"""

from contextlib import nullcontext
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
from ctxtree.io.writing.tables import write_text

COMMON_OPTIONS = ("per_file", "report", "alphabet")


def command(
    inputs: Inputs,
    *,
    n_clusters: Annotated[
        int | None, Option("-k", "--clusters", metavar="N", help="The number of clusters. Default: chosen.")
    ] = None,
    threshold: Annotated[
        float | None, text_option("T", "A distance: 0.03 on amplicons gives 97% OTUs.")
    ] = None,
    metric: ClusterMetric = "auto",
    linkage: Annotated[
        str, Option(metavar="NAME", help="ward, average, complete or single.", show_default=False)
    ] = "auto",
    representatives: Annotated[
        Path | None, text_option("FILE", "Write one record for each cluster, in the input's format.")
    ] = None,
    newick: Annotated[Path | None, text_option("FILE", "Write the dendrogram in Newick form.")] = None,
    neighbour_joining: Annotated[
        bool, Option("--neighbour-joining", "--nj", help="Write and draw the neighbour-joining tree.")
    ] = False,
    drawing: ReportOptions,
    bootstrap: Annotated[
        int | None,
        Option(min=0, metavar="N", help="Replicates for the tree's support. Default: by the size."),
    ] = None,
    out: OutputOptions,
    skip_short: SkipShort = False,
    reading: InputOptions,
    options: ComparisonOptions,
) -> None:
    """Group sequences by similarity.

    Writes id and cluster. Clusters are numbered from 0 in order of first appearance. The metric follows the
    kind and length of the sequences, and a note says which it is. Proteins and genes are sorted into
    families. --threshold is on the scale of the metric.

    \b
    Example:
      ctxtree cluster books/ -k 8 --report clusters.html
      ctxtree cluster amplicons.fasta --threshold 0.03 --representatives otus.fasta
    """
    from ctxtree.cluster.fitting import with_abundances
    from ctxtree.cluster.phylogeny import refuse_large_joining
    from ctxtree.distances.choice import Purpose
    from ctxtree.io.writing.records import RecordWriter, readable_twice

    if (bootstrap or neighbour_joining) and not (newick or drawing.wanted):
        flag = "--bootstrap" if bootstrap else "--neighbour-joining"
        raise InputError(f"{flag} is for a tree: give --newick FILE, --report FILE or --figures DIR too")
    given = options.for_auto(threshold=threshold is not None)
    with readable_twice(inputs) if representatives else nullcontext(inputs) as paths:
        writer = RecordWriter(paths, representatives, reading.arguments()) if representatives else None
        data = options.read(reading, paths, metric, given, Purpose.CLUSTERING)
        data = with_abundances(data, paths, reading.arguments())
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
        # Files come first, since a reader of standard output may stop early.
        if writer:
            writer.write(data, kept[fitted.representatives_])
    clustered = data[kept]
    _note_agreement(clustered, fitted.labels_)
    replicates = "auto" if bootstrap is None else bootstrap
    _write_tree(fitted, clustered, newick, drawing, neighbour_joining, replicates)
    cluster_of = dict(zip(clustered.ids, fitted.labels_, strict=True))
    out.write(["id", "cluster"], ((name, cluster_of.get(name)) for name in data.ids))


def _write_tree(
    fitted: "ctxtree.SequenceClustering",
    data: Dataset,
    newick: Path | None,
    drawing: ReportOptions,
    neighbour_joining: bool,
    replicates: int | str,
) -> None:
    """The file has the very tree that the page draws."""
    if drawing.wanted:
        report = ctxtree.report.ClusteringReport(
            fitted, data, bootstrap=replicates, neighbour_joining=neighbour_joining
        )
        if newick:
            write_text([report.tree.newick(data.ids)], newick)
        drawing.write(report)
    elif newick:
        text = fitted.to_newick(data.ids, neighbour_joining=neighbour_joining, bootstrap=replicates)
        write_text([text], newick)


def _note_agreement(data: Dataset, clusters: Indices) -> None:
    from ctxtree.cluster.agreement import agreement

    index = agreement(as_text(data.labels), clusters)
    if index is not None:
        log.info("Agreement with the labels: adjusted Rand index %.3f", index)
