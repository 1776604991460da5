"""ctxtree sample"""

from typing import Annotated, Any

from typer import Option

from ctxtree._support.progress import log, task
from ctxtree._support.wording import some
from ctxtree.cli.fitted_model import load_model, symbol_finder
from ctxtree.cli.options.files import ModelFile, OutputOptions, Seed, text_option
from ctxtree.errors import InputError
from ctxtree.io.suffixes import format_by_suffix
from ctxtree.io.writing.tables import write_text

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
    as_fasta = out.output is not None and "fasta" in [
        format_by_suffix("_" + own) for own in out.output.suffixes
    ]
    if as_fasta and not alphabet.traits.molecular:
        raise InputError(f"FASTA is for the dna and protein alphabets, and this model's is {alphabet.kind}")
    if length is None and not alphabet.end:
        length = _USUAL_LENGTH
    before: Any = prefix
    if prefix is not None and isinstance(alphabet.join([]), list):
        before = list(map(symbol_finder(alphabet.known), map(str.strip, prefix.split(","))))
        if new := [name for name in before if name not in alphabet.code_of]:
            log.warning("The model has never seen these events of --prefix: %s", some(new))
    with task("Sampling"):
        drawn = model.sample(length, seed, n_samples=number, prefix=before)
    named = ((f"sample{place}", sequence) for place, sequence in enumerate(drawn, 1))
    if as_fasta:
        write_text((f">{name}\n{sequence}\n" for name, sequence in named), out.output)
    elif isinstance(drawn[0], list):
        rows = ([name, *event] for name, sequence in named for event in enumerate(sequence, 1))
        out.write(["id", "position", "event"], rows)
    elif isinstance(drawn[0], bytes):
        out.write(
            ["id", "sequence"], ([name, raw.decode("utf-8", "backslashreplace")] for name, raw in named)
        )
    else:
        out.write(["id", "sequence"], named)
