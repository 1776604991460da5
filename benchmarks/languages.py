"""The Universal Declaration of Human Rights, as a job of naming languages."""

import gzip
import json


def split(data):
    """Texts and labels: the preamble and articles 1 to 20, then articles 21 to 30."""
    with gzip.open(data / "udhr" / "udhr.jsonl.gz", "rt", encoding="utf-8") as file:
        rows = [row for row in map(json.loads, file) if row["label"] != "und"]
    train = [
        (text, row["label"]) for row in rows for text in (row["preamble"], *row["articles"][:20]) if text
    ]
    test = [(text, row["label"]) for row in rows for text in row["articles"][20:] if text]
    return [list(column) for part in (train, test) for column in zip(*part, strict=True)]
