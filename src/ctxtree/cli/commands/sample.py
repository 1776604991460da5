"""ctxtree sample"""

import csv
from collections.abc import Hashable, Sequence
from typing import Annotated

from typer import Option

from ctxtree._support.progress import task
from ctxtree._support.wording import some
from ctxtree.cli.fitted_model import load_model, symbol_finder
from ctxtree.cli.options.files import ModelFile, OutputOptions, Seed, text_option
from ctxtree.data.alphabet import Alphabet, Special
from ctxtree.errors import InputError
from ctxtree.io.writing.forms import named_form
from ctxtree.io.writing.tables import write_text

COMMON_OPTIONS = ("seed",)
_USUAL_LENGTH = 100


def command(
    model_file: ModelFile,
    out: OutputOptions,
    length: Annotated[
        int | None,
        Option(
            "--length",
            "-l",
            metavar="N",
            show_default=False,
            help=f"Symbols in each. Default: until it ends, if the model has ends, else {_USUAL_LENGTH}.",
        ),
    ] = None,
    number: Annotated[int, Option("--number", "-n", metavar="N", help="How many sequences.")] = 1,
    prefix: Annotated[
        str | None,
        text_option("TEXT", "What has come before; tokens are parted by commas, and words by spaces."),
    ] = None,
    seed: Seed = 0,
) -> None:
    """Draw sequences from a model from `ctxtree fit`.

    Writes id and sequence; or id, position and event where symbols are tokens; or FASTA if -o is named so.

    \b
    Example:
      ctxtree sample genome.model -n 10 --length 200 -o random.fasta
    """
    model = load_model(model_file)
    alphabet = model.alphabet_
    as_fasta = named_form(out.output) == "fasta"
    if as_fasta and not alphabet.traits.molecular:
        raise InputError(f"FASTA is for the dna and protein alphabets, and this model's is {alphabet.kind}")
    if length is None and not alphabet.end:
        length = _USUAL_LENGTH
    before = None if prefix is None else _as_sequence(prefix, alphabet)
    with task("Sampling"):
        drawn = model.sample(length, seed, n_samples=number, prefix=before)

    named = ((f"sample{place}", sequence) for place, sequence in enumerate(drawn, 1))
    if as_fasta:
        write_text((f">{name}\n{sequence}\n" for name, sequence in named), out.output)
    elif isinstance(drawn[0], list):
        rows = ([name, *event] for name, sequence in named for event in enumerate(sequence, 1))
        out.write(["id", "position", "event"], rows)
    elif isinstance(drawn[0], bytes):
        rows = ([name, sequence.decode("utf-8", "backslashreplace")] for name, sequence in named)
        out.write(["id", "sequence"], rows)
    else:
        out.write(["id", "sequence"], named)


def _as_sequence(prefix: str, alphabet: Alphabet) -> Sequence[Hashable]:
    """The text itself, or the tokens that it lists."""
    has_tokens = isinstance(alphabet.join([]), list)
    if not has_tokens:
        return prefix
    symbol_named = symbol_finder(alphabet.known)
    names = next(csv.reader([" ".join(prefix.splitlines())], skipinitialspace=True))
    tokens = [symbol_named(name.strip()) for name in names]
    unseen = [
        str(token) for token in tokens if token not in alphabet.code_of and token != str(Special.UNSEEN)
    ]
    if unseen:
        raise InputError(
            f"the model has never seen {some(unseen)} of --prefix; its events are "
            f"{some(map(str, alphabet.known))}. Write {Special.UNSEEN} for one that is really new, "
            "and put a name that has a comma in double quotes"
        )
    return tokens
