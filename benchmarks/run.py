"""Run every benchmark, peers included, and print the tables of docs/benchmarks.md.

A part is a function that takes the options and yields rows. Each runs in a process and an empty folder of its
own, so that its peak memory is its own. The peers that are programs must be on the PATH.
"""

import argparse
import importlib
import multiprocessing
import os
import re
import shutil
import sys
import tempfile
import traceback
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from common import SCOREBOARD_HEADINGS, UNLABELLED_HEADINGS, add_data_options, as_table, with_folders

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "benchmarks.md"

# Each table's headings, and the parts that fill it.
TABLES = {
    "scoreboard": (SCOREBOARD_HEADINGS, "scoreboard.scoreboard"),
    "unlabelled": (UNLABELLED_HEADINGS, "scoreboard.without_labels"),
    "homology": ("Mean ROC / ROC50 | All | Even rows | Odd rows | Without copies | Time", "scop.homology"),
    "relatives": (
        "Job | ctxtree | Peer",
        "relatives.genomes clustering.mammals relatives.proteins relatives.novels relatives.number",
    ),
    "extracts": ("Method | 3000 characters | 1500 characters", "clustering.short_extracts"),
    "confidence": (
        "Job | Result",
        "confidence.reads confidence.pages confidence.capitals confidence.coins confidence.rose",
    ),
    "decisions": (
        "Job | Result",
        "decisions.rejection decisions.verification decisions.lineages decisions.fungi "
        "decisions.scanning decisions.false_peaks",
    ),
    "events": (
        "Job | Result",
        "events.prediction hospital.noise anomalies.anomalies anomalies.alarms_for_attacks anomalies.faults "
        "events.streams",
    ),
    "changes": ("Job | Result", "drift.logs drift.changes"),
    "differences": ("Job | Result", "differences.differences"),
    "explanations": ("Job | Result", "explanations.splices explanations.motifs"),
    "kernel": (
        "Input and setting | ctxtree | Peer | Ratio",
        "kernel_speed.proteins kernel_speed.others likelihood_speed.news_texts",
    ),
    "kernel-costs": ("Cost | Result", "kernel_speed.memory kernel_speed.shared_items"),
    "kernel-accuracy": (
        "Input | Greatest error of log K | Of the cosine",
        "kernel_accuracy.grid kernel_accuracy.many_contexts kernel_accuracy.scop_entries",
    ),
    "prediction": ("Model | From pairs, nats a symbol | Sequential, bits a byte | Time", "prediction.book"),
    "models": ("Job | ctxtree | Peer", "ctw_speed.races ctw_speed.scaling ctw_speed.check_values"),
    "estimators": (
        "Model | Counts | Method | Time | Score | `mc_error_` | Every position of a tenth; of the book",
        "paper_speed.estimators",
    ),
    "sampling": ("Model | `mc_error_` | Largest error | Mean error", "paper_speed.sampling"),
    "reading": ("Job | Result", "reading.reading"),
    "whole-commands": ("Job | ctxtree | Peer | Ratio", "whole_commands.genomes whole_commands.reads"),
    "start-up": ("Job | ctxtree | Peer | Ratio", "commands.start_up"),
    "scale": (
        "Job | Result",
        "scale.store scale.threads scale.dask scale.search scale.train scale.linear scale.cluster "
        "scale.stream scale.embedding scale.interrupt",
    ),
}
# These draw pictures. Those of docs/methods/paper.md also print the values that it discusses.
PICTURES = {"paper": "paper_figures.figures paper_risks.risks", "front-page": "front_page.picture"}


def rows_of(part, options):
    module, function = part.split(".")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        return list(getattr(importlib.import_module(module), function)(options) or ())


def in_new_process(part, options):
    print(f"Running {part}", file=sys.stderr, flush=True)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(rows_of, part, options).result()


def table(name, options):
    headings, parts = TABLES[name]
    rows = [row for part in parts.split() for row in in_new_process(part, options)]
    return as_table(headings, rows)


def replace_in_page(name, text):
    pattern = rf"(<!-- {name} -->\n\n)(\|.*\n)*"
    page, n_found = re.subn(pattern, lambda found: found[1] + text, PAGE.read_text("utf-8"))
    if n_found != 1:
        raise LookupError(f"{PAGE.name} should have one place marked {name}")
    PAGE.write_text(page, "utf-8")


def parsed_options():
    names = [*TABLES, *PICTURES]
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_options(parser)
    parser.add_argument("--only", nargs="+", default=names, choices=names, help="run only these tables")
    parser.add_argument("--share", type=float, default=1, help="shrink the large collections to this share")
    parser.add_argument("--write", action="store_true", help="also replace the tables and pictures in docs")
    parser.set_defaults(jobs=[""])  # all those of the scoreboard
    options = with_folders(parser.parse_args())
    for name, program in ("relatives", "mash"), ("whole-commands", "kraken2"), ("start-up", "uv"):
        if name in options.only and not shutil.which(program):
            parser.error(f"the table {name} needs {program} on the PATH")
    for name in "relatives", "whole-commands", "changes":
        if name in options.only and not options.genomes.is_dir():
            parser.error(f"the table {name} needs the assemblies in {options.genomes}, or --genomes")
    return options


def main():
    options, failed = parsed_options(), []
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # users have bytecode
    with tempfile.TemporaryDirectory() as scratch:
        options.pictures = PAGE.parent / "images" if options.write else Path(scratch)
        for name in options.only:
            try:
                if name in PICTURES:
                    for part in PICTURES[name].split():
                        in_new_process(part, options)
                    continue
                text = table(name, options)
                print(f"## {name}\n\n{text}", flush=True)
                if options.write:
                    replace_in_page(name, text)
            except Exception:  # an hour of other tables should not be lost
                traceback.print_exc()
                failed.append(name)
    if failed:
        sys.exit(f"These tables failed: {' '.join(failed)}")


if __name__ == "__main__":
    main()
