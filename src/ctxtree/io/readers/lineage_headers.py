"""Where the reference databases put the lineage in a header."""

import re

from ctxtree.io.names import RANK_NAMES, first_word

_FIRST_PREFIX = re.compile(r"(?<![^\s|;#])(?:sk|[a-z]|D_0)__")
# Further fields, as GTDB, UNITE and USEARCH add them; Greengenes' cluster; and DADA2's genome of GTDB.
_AFTER_LINEAGE = re.compile(r"[\t|]|[ ;]\[?[\w.-]++=|; ?otu_\d++$|\((?:RS_|GB_)?GC[AF]_[\d.]++\);?$")
_SIGN_OF_MORE = re.compile(r"[\t|=(]")
_ACCESSION = re.compile(r"[A-Z]{1,6}_?\d{5}")
_PR2_GENE = re.compile(r"\d+S_rRNA")
_PR2_FIRST_RANK = 4  # after the accession, the gene, the organelle and the strain
_FEWEST_COMMAS = 4  # of BOLD's ranks. A description may have a few.


def lineage_in(header: str) -> tuple[str, str | None]:
    """The id and the lineage of a header that names no field for it. The id is empty if there is none.

    >>> lineage_in("AB1|SH1.10FU|refs|k__Fungi;p__Ascomycota")
    ('AB1|SH1.10FU|refs', 'k__Fungi;p__Ascomycota')
    """
    fields = header.split("|")
    if len(fields) > _PR2_FIRST_RANK + 1 and _PR2_GENE.fullmatch(fields[1]):
        return first_word(fields[0]), ";".join(fields[_PR2_FIRST_RANK:])
    if ";" in header:
        start = _start_of_lineage(header)
        return first_word(header[:start]).rstrip("|;#"), _up_to_fields(header[start:])
    if len(fields) > 1 and fields[-1].count(",") >= _FEWEST_COMMAS:
        return first_word(fields[0]), fields[-1].replace(",", ";")
    name = first_word(header)
    if "/" not in header:
        return name, None
    description = header[len(name) :].strip()
    return (name, description) if description else ("", header)


def lineage_of_field(rest: str) -> str | None:
    """From what follows `tax=` or `Lineage=`, where no quote or bracket encloses it."""
    if rest[1:2] == ":" and "," in rest.partition(";")[0]:  # SINTAX, whose ranks may have spaces
        rest = rest.partition(";")[0]
    if rest.startswith("Root;rootrank;"):
        return _from_pairs(rest)
    return _up_to_fields(rest)


def _start_of_lineage(header: str) -> int:
    lead, second, *lower = header.split(";", 2)
    prefix = _FIRST_PREFIX.search(header) if "__" in header else None
    if prefix and (prefix.start() < len(lead) or _follows_description(header, prefix.start())):
        return prefix.start()
    if "\t" in header:  # a description before the tab may have a semicolon
        return header.index(max(header.split("\t"), key=lambda part: part.count(";")))
    if "###" in lead:  # MIDORI, for BLAST
        return lead.index("###") + len("###")
    start = lead.rfind("|") + 1
    if " " in lead[start:].rstrip():
        return lead.index(" ", start) + 1
    if lower and _is_id(lead, second.strip()):
        return len(lead) + 1
    return start


def _follows_description(header: str, start: int) -> bool:
    """As in Greengenes, where the description may have a semicolon."""
    return header[start - 1] == " " and not header[:start].rstrip().endswith(";")


def _is_id(first: str, second: str) -> bool:
    """Whether the first of a header's parts is an accession. Some databases number all their taxa."""
    if "|" in first:
        return bool(_FIRST_PREFIX.match(second))
    if not any(map(str.isdigit, first)):
        return False
    return bool(_ACCESSION.match(first) or _FIRST_PREFIX.match(second)) or not second[-1:].isdigit()


def _up_to_fields(text: str) -> str | None:
    if _SIGN_OF_MORE.search(text) or "otu_" in text:  # far quicker to rule out than to find
        text = _AFTER_LINEAGE.split(text, 1)[0]
    return text.strip() or None


def _from_pairs(lineage: str) -> str:
    """RDP follows each taxon with its rank, and only some lineages have subclasses or suborders."""
    parts = [part.strip('" ') for part in lineage.split(";")]
    taxon_at = dict(zip(parts[1::2], parts[::2], strict=False))
    top = taxon_at.get("domain") or taxon_at.get("kingdom", "")
    lower = RANK_NAMES[RANK_NAMES.index("phylum") :]
    return ";".join([top, *(taxon_at.get(rank, "") for rank in lower)]).rstrip(";")
