"""Reading: how its time grows with the input, and what small, awkward files cost."""

import io
import json
import logging
import multiprocessing
import random
import resource
import time
import zipfile
from contextlib import suppress
from pathlib import Path

from common import duration, peak_gb

import ctxtree

MOST_GROWTH = 15  # of the time, for ten times the input
MOST_SECONDS = 5
MOST_BYTES = 10**9
N_RECORDS = 1000
LOG = {"case_column": "case", "event_column": "event", "time_column": "time"}
COMMENTS = "<!-- a comment -->\n" * 24


def reading(options):
    yield from growth(options)
    yield from small_files(options)


def growth(_options):
    """By CPU time, and the least of some runs, since these are short."""
    logging.disable(logging.WARNING)
    small = list(_ordinary_files(N_RECORDS))
    for (path, settings), (large, _) in zip(small, _ordinary_files(10 * N_RECORDS), strict=True):
        times = [min(_cpu_time(each, settings) for _ in range(3)) for each in (path, large)]
        ratio = times[1] / times[0]
        verdict = "" if ratio <= MOST_GROWTH else f", past {MOST_GROWTH}"
        yield f"Ten times as much of {path.name}", f"{ratio:.1f} times as long{verdict}"


def small_files(_options):
    context = multiprocessing.get_context("forkserver")  # a spawned process would report this one's peak
    for job, name, content in _awkward_files():
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        results = context.SimpleQueue()
        process = context.Process(target=_read_under_caps, args=(name, results))
        process.start()
        process.join()
        yield job, f"failed, or past {MOST_SECONDS} s or 1 GB" if results.empty() else results.get()


def _cpu_time(path, settings):
    start = time.process_time()
    ctxtree.read(path, **settings)
    return time.process_time() - start


def _read_under_caps(name, results):
    logging.disable(logging.WARNING)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    outcome = "refused"
    with suppress(ctxtree.InputError):
        ctxtree.read(name)
        outcome = "read"
    results.put(f"{outcome} in {duration(time.process_time())} and {peak_gb():.2f} GB")


def _ordinary_files(n):
    """For each reader, a file of n records, and the settings that it needs."""
    import pandas as pd
    from Bio import SeqIO
    from Bio.Seq import Seq
    from Bio.SeqRecord import SeqRecord

    folder = Path(str(n))
    folder.mkdir()
    draw = random.Random(0).choices
    texts = [" ".join(draw(["the", "café", "was", "open", "until", "très", "late"], k=20)) for _ in range(n)]
    bases = ["".join(draw("ACGT", k=100)) for _ in range(n)]
    table = pd.DataFrame({"text": texts, "label": draw("ab", k=n)})
    log = pd.DataFrame({"case": [at // 5 for at in range(n)], "event": draw("abc", k=n), "time": range(n)})

    def each(layout, values=texts):
        return "".join(layout.format(value, at=at) for at, value in enumerate(values))

    contents = {
        "a.fasta": each(">s{at}\n{}\n", bases),
        "a.fastq": each("@s{at}\n{0}\n+\n{0}\n", bases),
        "a.txt": each("{}\n"),
        "a.lines": each("{}\n"),
        "fasttext.txt": each("__label__a {}\n"),
        "a.html": each("<p>{}</p>"),
        "a.tei": "<TEI><text>" + each("<p>{}</p>") + "</text></TEI>",
        "a.docx": _docx(each("<w:p><w:r><w:t>{}</w:t></w:r></w:p>")),
        "a.jsonl": table.to_json(orient="records", lines=True),
        "a.json": json.dumps(table.to_dict("records"), indent=1),
        "a.csv": table.to_csv(index=False),
        "cp1252.csv": table.to_csv(index=False).encode("cp1252"),
        "utf-16.tsv": table.to_csv(index=False, sep="\t").encode("utf-16"),
        "a.parquet": table.to_parquet(),
        "a.xes": _xes([""] * n),
        "log.csv": log.to_csv(index=False),
        "log.jsonl": log.to_json(orient="records", lines=True),
    }
    for name, content in contents.items():
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        yield folder / name, LOG if name.startswith("log") else {}
    (folder / "a.bytes").write_text(each("{}\n"), "utf-8")
    yield folder / "a.bytes", {"format": "bytes"}
    table.to_excel(folder / "a.xlsx", index=False)
    yield folder / "a.xlsx", {}
    # Biopython is slower, so these have fewer records.
    records = [
        SeqRecord(Seq(text), f"s{at}", f"s{at}", "", annotations={"molecule_type": "DNA"})
        for at, text in enumerate(bases[: n // 5])
    ]
    for name in "genbank", "embl", "phylip", "nexus", "clustal", "stockholm", "pir":
        SeqIO.write(records, folder / f"a.{name}", name)
        yield folder / f"a.{name}", {}


def _awkward_files():
    yield "Markdown that starts with 24 comments", "a.md", COMMENTS + "words"
    yield "XML that starts with 24 comments", "a.xml", COMMENTS + "<TEI><text>words</text></TEI>"
    yield "`***` and 20,000 blank lines", "a.txt", "***" + "\n" * 20_000 + "words"
    yield "HTML with 6000 sibling blocks", "a.html", "<p>words</p>" * 6000
    yield "HTML nested 50,000 deep", "a.html", "<div>words" * 50_000
    yield "HTML with 50,000 tags that never end", "a.html", "words" + "<a " * 50_000
    yield "TEI nested 50,000 deep", "a.tei", "<TEI>" + "<div>a" * 50_000 + "</div>" * 50_000 + "</TEI>"
    keys = [f'<string key="k{at}" value="v"/>' for at in range(10_000)]
    yield "XES with 10,000 distinct keys", "a.xes", _xes(keys)
    row = "<w:tr><w:tc><w:tcPr>{}</w:tcPr><w:p><w:r><w:t>words</w:t></w:r></w:p></w:tc></w:tr>"
    merged = row.format('<w:vMerge w:val="restart"/>') + row.format("<w:vMerge/>") * 5000
    yield "docx with 5000 merged rows", "a.docx", _docx(f"<w:tbl>{merged}</w:tbl>")
    wide = row.format('<w:gridSpan w:val="2000000000"/>')
    yield "docx with a huge `gridSpan`", "a.docx", _docx(f"<w:tbl>{wide}</w:tbl>")
    yield "docx that unpacks to 8 MB of empty paragraphs", "a.docx", _docx("<w:p/>" * 1_350_000)
    yield "docx that unpacks to 60 MB", "a.docx", _docx("<w:p/>" * 10**7)
    yield "xlsx with a styled cell at XFD1048576", "a.xlsx", _far_cell()
    for column in "text", "unused":
        yield f"Parquet with one large dictionary value, in `{column}`", "a.parquet", _large_value(column)


def _xes(attributes):
    """A case of one event for each further attribute."""
    trace = '<trace><event><string key="concept:name" value="a"/>{}</event></trace>'
    return '<log xes.version="1.0">' + "".join(map(trace.format, attributes)) + "</log>"


def _docx(body):
    import docx

    empty = io.BytesIO()
    docx.Document().save(empty)
    content = io.BytesIO()
    with zipfile.ZipFile(empty) as parts, zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in parts.namelist():
            part = parts.read(name)
            if name == "word/document.xml":
                part = part.replace(b"<w:body>", b"<w:body>" + body.encode())
            archive.writestr(name, part if "styles" not in name else "<styles/>")
    return content.getvalue()


def _far_cell():
    import openpyxl

    book = openpyxl.Workbook()
    book.active.append(["text"])
    book.active.append(["words"])
    book.active["XFD1048576"].font = openpyxl.styles.Font(bold=True)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def _large_value(column):
    """A megabyte, stored once, in each of 20,000 rows."""
    import pyarrow as arrow
    from pyarrow import parquet

    n_rows = 20_000
    columns = {"text": ["words"] * n_rows}
    columns[column] = arrow.DictionaryArray.from_arrays(arrow.array([0] * n_rows, "int32"), ["a" * 10**6])
    content = io.BytesIO()
    parquet.write_table(
        arrow.table(columns), content, compression="zstd", store_schema=False, write_statistics=False
    )
    return content.getvalue()
