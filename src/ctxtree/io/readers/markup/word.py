"""The body of a Word document, as it reads with every tracked change accepted."""

import zipfile
from typing import IO

from defusedxml.ElementTree import XMLParser, parse

# What was deleted or moved away; settings; a word's pronunciation; the copy of a drawing for old programs.
_LEFT_OUT = {"del", "moveFrom", "pPr", "rPr", "tcPrChange", "rt", "Fallback"}
_CHARACTERS = {"tab": " ", "ptab": " ", "br": " ", "cr": " ", "noBreakHyphen": "-"}
_MOST_DEPTH = 10_000  # Word's own files stay far below this, and each level takes memory


def word_paragraphs(file: IO[bytes]) -> list[str]:
    body = _Body()
    with zipfile.ZipFile(file) as archive, archive.open(_main_part(archive)) as part:
        parse(part, XMLParser(target=body))
    return body.paragraphs


def _main_part(archive: zipfile.ZipFile) -> str:
    with archive.open("_rels/.rels") as part:
        for relation in parse(part).getroot():
            if relation.get("Type", "").endswith("/officeDocument"):
                return str(relation.get("Target")).lstrip("/")
    raise ValueError("it names no main document")


class _Body:
    """Takes the parser's events. Text counts wherever it stands: in a control, a field or a text box."""

    def __init__(self) -> None:
        self.paragraphs: list[str] = []
        self._open: list[list[str]] = []  # the paragraphs of a text box lie within another
        self._depth = 0
        self._left_out_at: int | None = None  # the depth of the element that is being passed over
        self._in_text = False

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > _MOST_DEPTH:
            raise ValueError(f"its elements are nested past the limit of {_MOST_DEPTH:,}")
        if self._left_out_at is not None:
            return
        name = tag.rpartition("}")[2]
        if self._depth == 1 and name != "document":
            raise ValueError("it is not a Word document")
        if name == "t":
            self._in_text = True
        elif name == "p":
            self._open.append([])
        elif name in _LEFT_OUT:
            self._left_out_at = self._depth
        elif name in _CHARACTERS and self._open:
            self._open[-1].append(_CHARACTERS[name])
        elif name in ("vMerge", "hMerge") and "restart" not in attributes.values():
            self._left_out_at = self._depth - 2  # the cell of these settings, which another covers
        elif name == "altChunk":
            raise ValueError("some of its text is in an embedded file; open it in Word, and save it again")

    def end(self, tag: str) -> None:
        self._in_text = False
        if self._left_out_at is None:
            if tag.endswith("}p") and (pieces := self._open.pop()):
                self.paragraphs.append("".join(pieces))
        elif self._left_out_at == self._depth:
            self._left_out_at = None
        self._depth -= 1

    def data(self, text: str) -> None:
        if self._in_text and self._open:
            self._open[-1].append(text)

    def close(self) -> None:
        """The parser asks for this."""
