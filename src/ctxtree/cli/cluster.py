"""ctxtree cluster"""

from pathlib import Path
from typing import Annotated

from typer import Option

import ctxtree
from ctxtree.cli.metric_options import ComparisonOptions
from ctxtree.cli.options import InputOptions, Inputs, OutputOptions, SkipShort, check_outputs, text_option
from ctxtree.cli.report_options import ReportOptions
from ctxtree.errors import InputError
from ctxtree.io.newick import newick as newick_text
from ctxtree.io.tables import write_text
from ctxtree.progress import log


def command(
    inputs: Inputs,
    *,
    n_clusters: Annotated[
        int | None, Option("-k", "--clusters", metavar="N", help="The number of clusters. Default: chosen.")
    ] = None,
    threshold: Annotated[float | None, text_option("T", "Join clusters that are closer than this.")] = None,
    metric: Annotated[
        str, Option(metavar="NAME", help="centred, likelihood, kernel or bits.", show_default=False)
    ] = "auto",
    linkage: Annotated[
        str, Option(metavar="NAME", help="ward, average, complete or single.", show_default=False)
    ] = "auto",
    newick: Annotated[Path | None, text_option("FILE", "Write the dendrogram in Newick form.")] = None,
    drawing: ReportOptions,
    bootstrap: Annotated[
        int | None,
        Option(min=0, metavar="N", help="Replicates for the dendrogram's support. Default: by the size."),
    ] = None,
    out: OutputOptions,
    skip_short: SkipShort = False,
    reading: InputOptions,
    settings: ComparisonOptions,
) -> None:
    """Group sequences by similarity.

    Writes id and cluster. Clusters are numbered from 0 in order of first appearance. The defaults are the
    centred metric with Ward's linkage or, with --threshold, the likelihood metric with single linkage.
    """
    from sklearn.metrics import adjusted_rand_score

    from ctxtree.dataset import without_short

    check_outputs(out.output, newick, drawing.report)
    if bootstrap and not drawing.wanted:
        raise InputError("--bootstrap shows in a report: give --report FILE or --figures DIR too")
    data = reading.read(inputs)
    if metric == "auto":
        usual = "centred" if threshold is None else "likelihood"
        metric = settings.implied_metric("kernel", usual)
    arguments = settings.arguments(data, metric)
    clustering = ctxtree.SequenceClustering(
        n_clusters=n_clusters,
        threshold=threshold,
        metric=metric,
        linkage=linkage,
        random_state=settings.seed,
        n_jobs=settings.threads,
        **arguments,
    )
    fitted, kept = without_short(
        lambda part: clustering.fit(settings.items(part, arguments)), data, skip_short
    )
    if fitted is None:
        raise InputError("no record has a position to count")
    clustered = data[kept]
    if clustered.labels and None not in clustered.labels and len(set(clustered.labels)) > 1:
        agreement = adjusted_rand_score(clustered.labels, fitted.labels_)
        log.info("Agreement with the labels: adjusted Rand index %.3f", agreement)
    # Files come first, since a reader of standard output may stop early.
    if newick:
        write_text([newick_text(fitted.linkage_, clustered.ids)], newick)
    if drawing.wanted:
        from ctxtree.report import ClusteringReport

        items, replicates = settings.items(clustered, arguments), "auto" if bootstrap is None else bootstrap
        drawing.write(ClusteringReport(fitted, items, labels=clustered.labels, bootstrap=replicates))
    cluster_of = dict(zip(clustered.ids, fitted.labels_, strict=True))
    out.write(["id", "cluster"], ((name, cluster_of.get(name)) for name in data.ids))
