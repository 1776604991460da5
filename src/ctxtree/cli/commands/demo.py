"""ctxtree demo"""

import sysconfig
from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Option

import ctxtree
from ctxtree._support.progress import log
from ctxtree.data.dataset import Dataset, required_labels
from ctxtree.errors import InputError
from ctxtree.io.writing.atomic import check_writable
from ctxtree.io.writing.tables import write_table, write_text

# Packages that even a minimal installation has.
_PACKAGES = ("asyncio", "email", "encodings", "multiprocessing", "unittest", "xml")
_FILES_EACH = 8
_CHARACTERS_EACH = 20_000
_REPLICATES = 20


def command(
    folder: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="Also write the results to this folder.")
    ] = None,
) -> None:
    """Cluster files of Python's standard library, and show how well the clusters match their packages.

    \b
    Example:
      ctxtree demo -o results/
    """
    from sklearn.metrics import adjusted_rand_score

    if folder:
        for name in ("clusters.tsv", "tree.nwk", "report.html"):
            check_writable(folder / name)
    data = _library_files()
    packages = required_labels(data)
    names = sorted(set(packages))
    log.info("The first run compiles ctxtree's loops, and takes longer than later ones.")
    clustering = ctxtree.SequenceClustering(n_clusters=len(names))
    clusters = clustering.fit(data).labels_.tolist()
    if folder:
        rows = zip(data.ids, clusters, packages, strict=True)
        write_table(["id", "cluster", "package"], rows, folder / "clusters.tsv")
        write_text([clustering.to_newick(data.ids)], folder / "tree.nwk")
        ctxtree.report.ClusteringReport(clustering, data, bootstrap=_REPLICATES).save(folder / "report.html")
        log.info("Wrote clusters.tsv, tree.nwk and report.html to %s", folder)

    tally = Counter(zip(packages, clusters, strict=True))
    print(f"{len(data)} source files of Python's standard library, clustered by their text alone:\n")
    print(f"{'package / cluster':<18}" + "".join(f"{cluster:>4}" for cluster in range(len(names))))
    for name in names:
        print(f"{name:<18}" + "".join(f"{tally[name, cluster] or '.':>4}" for cluster in range(len(names))))
    print(f"\nAdjusted Rand index: {adjusted_rand_score(packages, clusters):.2f} (1 is perfect, 0 is chance)")
    print("\nTry your own files:  ctxtree cluster FOLDER_OR_FASTA")


def _library_files() -> Dataset:
    """The start of each of the largest files of a few packages."""
    library = Path(sysconfig.get_path("stdlib"))
    paths = []
    for package in _PACKAGES:
        files = (
            path
            for path in (library / package).rglob("*.py")
            if "test" not in path.relative_to(library).parts
        )
        largest = sorted(files, key=lambda path: (-path.stat().st_size, path))[:_FILES_EACH]
        paths += sorted(largest)
    if not paths:
        raise InputError(f"this Python has no source files in {library}; try `ctxtree cluster` on your own")
    ids = [path.relative_to(library).as_posix() for path in paths]
    texts = [path.read_text(encoding="utf-8")[:_CHARACTERS_EACH] for path in paths]
    return Dataset(ids, texts, [name.partition("/")[0] for name in ids])
