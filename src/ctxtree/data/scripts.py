"""The scripts that put no spaces between words."""

import unicodedata

# By how Unicode's names of their letters begin: about how much of a word a letter is.
WORDS_A_LETTER = {"CJK": 1.0, "IDEOGRAPHIC": 1.0, "HIRAGANA": 0.5, "KATAKANA": 0.3} | dict.fromkeys(
    ["THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN"], 0.25
)


def is_unspaced(character: str) -> bool:
    """Whether it is a letter of such a script."""
    return character.isalpha() and unicodedata.name(character, "").startswith(tuple(WORDS_A_LETTER))
