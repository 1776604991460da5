"""The encoding of bytes for which none was named."""

import codecs
import logging

# In chardet's spelling. Programs no longer save in these, but a text with few accents may fit one by chance.
# What they call Latin-1 is Windows-1252, which adds quotes and dashes.
_DISUSED = """
    cp273 cp424 cp437 cp500 cp720 cp737 cp775 cp850 cp852 ibm855 cp856 cp857 cp858 cp860 cp861 cp862
    cp863 cp864 cp865 cp869 cp875 cp1006 cp1026 cp1125 cp1140 hp-roman8 johab koi8-t kz1048 ptcp154
    iso-8859-1 iso8859-3 iso8859-4 iso8859-10 iso8859-13 iso8859-14 iso8859-15 iso8859-16
    macgreek maciceland maclatin2 macturkish
"""

# Beautiful Soup logs that a file is not text. The refusal says so, with the file's name.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def encoding_of(content: bytes) -> str:
    """That of a byte-order mark; else UTF-8 if it is valid; else the one declared; else the likeliest."""
    if content.isascii():  # the call would say the same, after a tenth of a second of imports
        return "utf-8"
    from bs4 import UnicodeDammit

    found = UnicodeDammit(content, user_encodings=["utf-8"], is_html=True, exclude_encodings=_DISUSED.split())
    return codecs.lookup(found.original_encoding or "utf-8").name
