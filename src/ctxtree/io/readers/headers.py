"""What the header of a sequence says: its id, and its label, group and weight."""

import re
from functools import cache
from itertools import repeat

from ctxtree.data.open_values import open_value
from ctxtree.data.passages import are_bare
from ctxtree.io.names import composed, first_word, label_by_pattern
from ctxtree.io.readers.lineage_headers import lineage_in, lineage_of_field
from ctxtree.io.records import Record
from ctxtree.io.settings import ReadOptions

_END_OF_VALUE = re.compile(r"[;|\t]|(?<!\s)\s++\[?[\w.-]++=")  # a mark, or the next field
_NUMBER = re.compile(r"[-+]?[\d.]++([eE][-+]?\d++)?,?")
_LINEAGE_FIELDS = ("tax", "taxonomy", "lineage", "taxon")


def record_of(header: str, sequence: str, options: ReadOptions) -> Record:
    name = first_word(header)
    label = None
    if options.label_pattern:
        label = label_by_pattern(options.label_pattern, header)
    elif options.lineage:
        name, label = _lineage_in(header, name, options.label_field)
    elif options.label_field:
        label = header_field(header, options.label_field)
    group = header_field(header, str(options.groups)) if options.groups else None
    weight = header_field(header, str(options.weights)) if options.weights else None
    return Record(name, sequence, label, group, weight, is_molecule=True)


def records_of(headers: list[str], sequences: list[str], options: ReadOptions) -> list[Record]:
    """As `record_of` gives each, and sooner if no setting looks past the id."""
    if options.label_pattern or options.lineage or options.label_field or options.groups or options.weights:
        return list(map(record_of, headers, sequences, repeat(options)))
    names = headers if are_bare(headers) else map(first_word, headers)
    records = list(map(Record, names, sequences))
    for record in records:
        record.is_molecule = True  # as a keyword it would double the cost of a record
    return records


def header_field(header: str, name: str) -> str | None:
    """The value of `name=value` in a header.

    A value ends at its closing quote or bracket, at `;` or `|`, or at the next field. With none of those
    after it, a number is one word, and UniProt's organism is all the rest. Any other is an OpenValue.

    >>> header_field("P1 Ferredoxin OS=Homo sapiens OX=9606", "OS"), header_field("P1 kind=a or so", "kind")
    ('Homo sapiens', 'a')
    """
    found = _field_pattern(name, 0).search(header) or _field_pattern(name, re.IGNORECASE).search(header)
    if not found:
        return None
    rest = header[found.end() :]
    if rest.isalnum():  # the usual case, which must be quick
        return rest
    if rest.startswith(('"', "'")) and rest[0] in rest[1:]:
        return rest[1:].partition(rest[0])[0].strip() or None
    if "[" in header and header.endswith("[", 0, found.start()):
        return rest.partition("]")[0].strip() or None
    value = rest.strip()
    may_end = "=" in rest or ";" in rest or "|" in rest or "\t" in rest  # far quicker than the search
    if may_end and (end := _END_OF_VALUE.search(rest)):
        return rest[: end.start()].strip().rstrip(",") or None
    words = value.split(None, 1)
    if len(words) > 1 and name.upper() != "OS":
        if value[0].isalpha() or not _NUMBER.fullmatch(words[0]):
            return open_value(name, value)
        value = words[0]
    return value.rstrip(",") or None


@cache
def _field_pattern(name: str, flags: int) -> re.Pattern[str]:
    """It starts with the name, and looks behind only then, since plain text is searched for far sooner."""
    start = re.escape(composed(name)) + "="
    return re.compile(rf"{start}(?<![\w.-]{start})", flags)


def _lineage_in(header: str, name: str, field: str | None) -> tuple[str, str | None]:
    """The id, and the lineage: in a field (SINTAX, RDP), or wherever another database has it."""
    keys = (field,) if field else _LINEAGE_FIELDS
    for key in keys if "=" in header else ():
        if found := _field_pattern(key, re.IGNORECASE).search(header):
            rest = header[found.end() :]
            is_enclosed = rest[:1] in ('"', "'") or header[: found.start()].endswith("[")
            lineage = header_field(header, key) if is_enclosed else lineage_of_field(rest)
            return name.partition(f";{found[0]}")[0], lineage
    return (name, None) if field else lineage_in(header)
