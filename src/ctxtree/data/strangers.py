"""Records of another kind than a model's. Each is judged alone, so no verdict depends on a batch."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from ctxtree._support.arrays import Flags, Indices
from ctxtree._support.progress import log
from ctxtree._support.types import Sequences
from ctxtree._support.wording import either, option
from ctxtree.data.alphabet import BREAK, STRAY_SHARE, Alphabet, Encoded, is_character
from ctxtree.data.event_lists import EVENT_SEPARATOR
from ctxtree.data.kinds import GAPS
from ctxtree.data.sequences import Items, Plain, gather
from ctxtree.errors import InputError

_BASES_IN_DNA = 0.9  # the least share of its letters
_FEWEST_BASES = 16  # Of peptides so long, fewer than one in ten million is spelled like DNA.
# Few words are so long, and fewer still lack B, J, O, U and Z. Proteins are seldom in lower case.
_SPELLED_PROTEIN = re.compile(r"[AC-IK-NP-TV-Y*.-]{25,}|[ac-ik-np-tv-y*.-]{60,}")
_FEWEST_RESIDUES = 8  # kinds of them, which a drawn-out shout does not have
_ONLY_LETTERS = re.compile(rf"[A-Za-z*.-]{{{_FEWEST_BASES},}}")
_JUDGED_LETTERS = 5000  # of a long sequence, from its start

# An alphabet is that of a script if it is larger than letters and digits, or has a space and small letters.
_MOST_CODES = 40
_FEWEST_SMALL_LETTERS = 10
_UNSEEN_IN_MOLECULE = 0.1  # past this share of unseen letters, a model was not trained on such molecules

# An item is reported if more than this share of it is unseen. New texts are full of new words.
_UNSEEN_SYMBOLS = 0.5
_UNSEEN_TOKENS = 0.9
_MOST_NAMED = 3

_NAMES = {"dna": "DNA", "protein": "proteins", "text": "texts", "events": "events"}


def encoded_for_model(alphabet: Alphabet, X: Sequences, argument: str = "X") -> Encoded:
    """A record of another kind is refused. What is encoded already has been looked at, or is ours."""
    if isinstance(X, Encoded):
        return alphabet.encode(X, argument)
    items, causes = with_strangers(alphabet, gather(X, argument))
    if causes:
        first = min(causes)
        others = f" (and {len(causes) - 1:,} more)" if len(causes) > 1 else ""
        raise InputError(f"{items.name(first)}{others} {causes[first]}")
    return items


def with_strangers(alphabet: Alphabet, written: Items) -> tuple[Encoded, dict[int, str]]:
    """The items as codes; and for each of another kind, by its number, the cause and the way out."""
    items, strays = alphabet.encode_with_strays(written)
    if alphabet.traits.molecular:
        found = dict(_unlike_molecules(items, written))
    else:
        found = dict(_unlike_symbols(items, written))
    model = f"the model is of {_NAMES[alphabet.domain]}"
    for sequence, (position, symbol) in strays.items():
        cause = f"has {symbol!r} at position {position + 1}, which is not in the model's alphabet"
        if alphabet.traits.molecular:
            cause += f": {model}"
        found.setdefault(sequence, f"{cause}; correct it, or use a model of its kind")
    causes = _by_item(found, items)
    if alphabet.traits.learned:
        _warn_of_unseen(items, list(causes))
    return items, causes


def _by_item(of_sequences: dict[int, str], items: Encoded) -> dict[int, str]:
    """An item is a stranger if most of it is, so that one odd contig does not condemn a genome."""
    if not of_sequences:
        return {}
    sequences = np.array(sorted(of_sequences))
    owners = np.searchsorted(items.item_bounds, sequences, side="right") - 1
    sizes = np.bincount(owners, np.diff(items.sequence_bounds)[sequences], len(items))
    is_stranger = 2 * sizes >= items.lengths
    if not items.alphabet.traits.molecular:
        is_stranger[:] = True
    pairs = zip(owners.tolist(), sequences.tolist(), strict=True)
    return {owner: of_sequences[sequence] for owner, sequence in pairs if is_stranger[owner]}


def _unlike_molecules(items: Encoded, written: Items) -> Iterator[tuple[int, str]]:
    """The codes point to a few suspects, whose letters are then counted."""
    alphabet = items.alphabet
    lengths = np.diff(items.sequence_bounds)
    n_breaks = _counts(items.codes == BREAK, items.sequence_bounds)
    is_suspect = n_breaks > np.maximum(STRAY_SHARE * lengths, 1)
    if alphabet.domain == "protein":
        could_be_base = items.codes < 0
        for base in "ACGTN":
            could_be_base |= items.codes == alphabet.code_of[base]
        is_suspect |= _counts(could_be_base, items.sequence_bounds) >= _BASES_IN_DNA * lengths
    cause_of = _unlike_protein if alphabet.domain == "protein" else _unlike_dna
    for number in np.flatnonzero(is_suspect).tolist():
        text = _as_text(written.sequences[number][:_JUDGED_LETTERS]).upper()
        # A read of Ns is of every kind.
        if text.strip("NX") and (cause := cause_of(text)):
            yield number, cause


def _as_text(sequence: Plain) -> str:
    if isinstance(sequence, bytes):
        return sequence.decode("latin-1")
    if isinstance(sequence, str):
        return sequence
    return "".join(str(token) if is_character(token) else "?" for token in sequence)


def _unlike_dna(text: str) -> str | None:
    """Most amino acids are ambiguity codes too, but no DNA is mostly those."""
    n_letters = len(text) - _count("NX*" + GAPS, text)
    n_ambiguous = _count("RYSWKMBDHV", text)
    if n_ambiguous > 1 and 2 * _count("ACGTU", text) < n_letters and _count("EFIJLOPQZ", text) <= 1:
        return "looks like a protein, but the model is of DNA; use a model of its kind"
    return None


def _unlike_protein(text: str) -> str | None:
    if is_dna(text):
        return "looks like DNA, but the model is of proteins; translate it, or use a model of DNA"
    if " " in text.strip() and _count("BJOUZ ", text) > 1 + STRAY_SHARE * len(text):
        return "looks like text, but the model is of proteins; use a model of its kind"
    return None


def is_dna(text: str) -> bool:
    """Of upper case. GATTACA could be a peptide, and a run of GA could be silk."""
    counts = [text.count("A"), text.count("C"), text.count("G"), _count("TU", text)]
    n_bases = sum(counts)
    return all(counts) and n_bases >= _FEWEST_BASES and (n_bases == len(text) or is_mostly_bases(text))


def is_mostly_bases(text: str) -> bool:
    """Of upper case."""
    n_letters = len(text) - _count("NX*" + GAPS, text)
    return _count("ACGTU", text) >= _BASES_IN_DNA * n_letters


def _count(letters: str, text: str) -> int:
    return sum(map(text.count, letters))


def _unlike_symbols(items: Encoded, written: Items) -> Iterator[tuple[int, str]]:
    """For a model of texts or events. Bytes and letters do not show what a model was trained on."""
    alphabet = items.alphabet
    if alphabet.kind in ("bytes", "letters"):
        return
    for number, sequence in enumerate(written.sequences):
        if isinstance(sequence, str):
            cause = _unlike_string(sequence, alphabet)
        elif isinstance(sequence, list) and not alphabet.traits.of_tokens:
            cause = _unlike_list(sequence)
        else:
            continue
        if cause:
            yield number, cause


def _unlike_string(text: str, alphabet: Alphabet) -> str | None:
    if _ONLY_LETTERS.fullmatch(text) and (molecule := _molecule_in(text[:_JUDGED_LETTERS], alphabet)):
        model = "texts" if alphabet.kind == "words" else _NAMES[alphabet.domain]
        return f"looks like {molecule}, but the model is of {model}; use a model of its kind"
    if alphabet.kind not in ("tokens", "list") or not text:
        return None
    separators = {" ", *EVENT_SEPARATOR.findall(text)} & set(text)
    if alphabet.has_only_characters and separators <= alphabet.code_of.keys():
        return None
    way = either("give a list of them, or read it with separator=", f"split it with {option('separator')}")
    return f"is a string, but the model is of tokens; {way}"


def _unlike_list(tokens: Plain) -> str | None:
    if 2 * sum(map(is_character, tokens)) < len(tokens):
        return "is a list of tokens, but the model reads characters; give a string, as in training"
    return None


def _molecule_in(text: str, alphabet: Alphabet) -> str | None:
    """None too if these could be the states or the characters that the model was trained on."""
    if is_dna(text.upper()):
        molecule = "DNA"
    elif _SPELLED_PROTEIN.fullmatch(text) and len(set(text)) >= _FEWEST_RESIDUES:
        molecule = "a protein"
    else:
        return None
    if alphabet.kind in ("words", "events"):
        return None if text in alphabet.code_of else molecule
    n_unseen = sum(count for letter, count in Counter(text).items() if letter not in alphabet.code_of)
    return molecule if n_unseen > _UNSEEN_IN_MOLECULE * len(text) or _is_of_script(alphabet) else None


def _is_of_script(alphabet: Alphabet) -> bool:
    if alphabet.traits.of_tokens:
        return False
    if len(alphabet.known) > _MOST_CODES:
        return True
    n_small = sum(str(symbol).islower() for symbol in alphabet.known)
    return " " in alphabet.code_of and n_small >= _FEWEST_SMALL_LETTERS


def _counts(marked: Flags, bounds: Indices) -> Indices:
    """How many are marked between each two bounds."""
    return np.diff(np.searchsorted(np.flatnonzero(marked), bounds))


def _warn_of_unseen(items: Encoded, strangers: list[int]) -> None:
    """Such an item is of the model's kind, and its surprise may be just what the user is looking for."""
    share = _UNSEEN_TOKENS if items.alphabet.traits.of_tokens else _UNSEEN_SYMBOLS
    n_unseen = _counts(items.codes == len(items.alphabet.known), items.sequence_bounds[items.item_bounds])
    is_odd = n_unseen > share * items.lengths
    is_odd[strangers] = False
    odd = np.flatnonzero(is_odd)
    if len(odd) == 0:
        return
    names = ", ".join(items.name(item) for item in odd[:_MOST_NAMED].tolist())
    if len(odd) > _MOST_NAMED:
        names += f" and {len(odd) - _MOST_NAMED:,} more"
    log.warning("These are mostly symbols that training never saw: %s", names)
