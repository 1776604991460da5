"""The text that a browser shows of an HTML page."""

from html.parser import HTMLParser

_BLOCK_NAMES = """
    address article aside blockquote body br button caption center dd details dialog dir div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li listing main menu nav ol
    optgroup option p pre search section select summary table td text textarea th tr ul xmp
"""
_BLOCKS = frozenset(_BLOCK_NAMES.split())
_UNSHOWN = {"title", "script", "style", "template", "noscript", "datalist", "desc", "metadata", "annotation"}
# How a word is pronounced, set above it. Their end tags may be left out.
_GLOSSES = {"rt", "rp"}
_GLOSS_ENDS = {"rt", "rp", "rb", "ruby"}


def page_blocks(page: str) -> list[str]:
    parser = _Page()
    page = page.replace("<![", "<! [")  # a comment, as in browsers, where the parser may refuse it
    # A last tag brings out the last text. `close` would too, but at a tag or comment that never ends it
    # starts again from each later "<", in quadratic time.
    parser.feed(page + "<br>")
    parser.handle_endtag("body")
    return parser.blocks


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.blocks: list[str] = []
        self._pieces: list[str] = []
        self._unshown: list[str] = []  # the outermost such element, and those of its name within it
        self._in_gloss = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._at_edge(tag)
        if tag in _GLOSSES:
            self._in_gloss = True
        elif tag in _UNSHOWN and (not self._unshown or tag == self._unshown[0]):
            self._unshown.append(tag)

    def handle_endtag(self, tag: str) -> None:
        self._at_edge(tag)
        if self._unshown and tag == self._unshown[0]:
            self._unshown.pop()

    def handle_data(self, data: str) -> None:
        if not self._unshown and not self._in_gloss:
            self._pieces.append(data)

    def _at_edge(self, tag: str) -> None:
        if tag in _BLOCKS:
            self.blocks.append("".join(self._pieces))
            self._pieces = []
        if tag in _BLOCKS or tag in _GLOSS_ENDS:
            self._in_gloss = False
