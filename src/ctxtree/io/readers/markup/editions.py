"""The text of a TEI edition, without what its editors say about it."""

from xml.etree.ElementTree import Element

from defusedxml.ElementTree import fromstring

from ctxtree._support.wording import option
from ctxtree.errors import InputError
from ctxtree.io.readers.foreign import local_name, refusing
from ctxtree.io.source import Source

# No XML holds these characters.
_BREAK = "\0"  # at the edge of a block
_JOIN = "\1"  # where a line or a page ends within a word
_UNIT_START = "\2"
_UNIT_END = "\3"

_BLOCK_NAMES = """
    ab addrLine argument back body byline castItem cell closer dateline div div1 div2 div3 div4 div5 div6 div7
    docAuthor docDate docEdition docImprint docTitle entry epigraph figure front head item l label lb lg line
    list opener p postscript row salute signed sp speaker stage table text titlePart trailer u zone
"""
_APPARATUS_NAMES = """
    binaryObject certainty del desc facsimile figDesc fs fsdDecl fw gap index interp interpGrp linkGrp listApp
    listWit metamark note rt span spanGrp standOff teiHeader timeline wit witDetail
"""
_BLOCKS = frozenset(_BLOCK_NAMES.split())
_APPARATUS = frozenset(_APPARATUS_NAMES.split())
_GAPS = {"pb", "cb", "gb", "space", "pause"}  # these part words, but not paragraphs
_UNITS = {"w", "s"}  # words and sentences, which a corpus may set side by side with no space


def edition_blocks(source: Source) -> list[str]:
    content = source.content()
    with refusing(source, "TEI"):
        root = fromstring(content)
    if not local_name(root).lower().startswith("tei"):
        raise InputError(f"{source} is XML, but neither TEI nor XES; {option('format', 'text')} reads it raw")
    left_out = _APPARATUS
    if any(local_name(child) == "text" for child in root):
        left_out |= {"sourceDoc"}  # the same words again, as they lie on the page
    for element in root.iter():
        _mark(element, left_out)
    text = "".join(root.itertext()).replace(_UNIT_END + _UNIT_START, " ")
    parts = text.replace(_UNIT_START, "").replace(_UNIT_END, "").split(_JOIN)
    return "".join(part.strip().removesuffix("\N{SOFT HYPHEN}") for part in parts).split(_BREAK)


def _mark(element: Element, left_out: frozenset[str]) -> None:
    """Leave in an element only its share of the text, with marks at its edges."""
    name = local_name(element)
    if name in ("choice", "app", "rdgGrp"):
        _keep_one_reading(element)
    elif name in left_out:
        element.text = None
        del element[:]
    elif element.get("break") == "no":
        element.text = _JOIN + (element.text or "")
    elif name in _GAPS:
        element.text = " "
    elif name in _BLOCKS:
        element.text = _BREAK + (element.text or "")
        element.tail = _BREAK + (element.tail or "")
    elif name in _UNITS and element.get("join", "no") == "no":
        element.text = _UNIT_START + (element.text or "")
        element.tail = _UNIT_END + (element.tail or "")


def _keep_one_reading(element: Element) -> None:
    """The editor's, or else the first. Side by side, the alternatives would make words that nobody wrote."""
    edited = [child for child in element if local_name(child) in ("corr", "expan", "reg", "lem")]
    readings = [child for child in element if local_name(child) != "note"]
    element.text = None
    element[:] = (edited or readings)[:1]
    for kept in element:
        kept.tail = None
