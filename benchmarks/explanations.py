"""Does a rolling profile find where two books are spliced, and does `explain` find a planted motif?"""

from itertools import combinations

import numpy as np

from ctxtree import SequenceClassifier
from ctxtree.explanation.explanation import explain
from ctxtree.explanation.profile import rolling_profile
from ctxtree.report import ProfileReport

AUTHORS = ["Conrad", "Doyle", "Swift", "Voltaire", "Woolf"]
TRAINING, CHUNK, UNSEEN = 60_000, 2000, 100_000  # the spliced passages start at UNSEEN
MOTIFS = [("ACGT", "TGACGTCATC", 100), ("ACDEFGHIKLMNPQRSTVWY", "WHKCM", 150)]


def splices(options):
    folder = options.data / "vert_books"
    # Editions wrap their lines differently, which would give a book away.
    books = {a: " ".join(next(folder.glob(f"{a.lower()}_*")).read_text("utf-8").split()) for a in AUTHORS}
    starts = range(0, TRAINING, CHUNK)
    chunks = [books[author][start : start + CHUNK] for author in AUTHORS for start in starts]
    classifier = SequenceClassifier().fit(chunks, np.repeat(AUTHORS, len(starts)))
    errors, clean = [], 0
    for first, second in combinations(AUTHORS, 2):
        text = books[first][UNSEEN:][:17_300] + books[second][UNSEEN:][:22_700]
        (profile,) = rolling_profile(classifier, [text])
        errors.append(min(abs(segment.start - 17_300) for segment in profile.segments))
        clean += [segment.label for segment in profile.segments] == [first, second]
    yield f"Of {len(errors)} spliced texts, those with exactly the two right segments", str(clean)
    yield (
        "The error in the place of the join: median; greatest",
        f"{np.median(errors):.0f}; {max(errors)} characters",
    )
    parts = {"Doyle": 22_000, "Swift": 14_000, "Woolf": 24_000}
    text = "".join(books[author][UNSEEN:][:length] for author, length in parts.items())
    figure = ProfileReport(rolling_profile(classifier, [text])).figures()["profile_1"]
    figure.axes[0].set_title(
        "Who wrote what? Three novels, spliced at characters 22,000 and 36,000", loc="left", size=11
    )
    figure.savefig(options.pictures / "profile.png", dpi=130)


def motifs(_):
    rng = np.random.default_rng(0)

    def drawn(letters, motif, length):
        text, at = "".join(rng.choice(list(letters), length)), rng.integers(length - len(motif))
        return text[:at] + motif + text[at + len(motif) :]

    for letters, motif, length in MOTIFS:
        X = [drawn(letters, motif * (number % 2), length) for number in range(200)]
        tests = [drawn(letters, motif, length) for _ in range(20)]
        for method in ("auto", "svm", "generative"):
            classifier = SequenceClassifier(method=method).fit(X, np.arange(200) % 2)
            found = [own.contexts[0].context for own in explain(classifier, tests, label=1)]
            size = len(motif) // 2 + 1
            halves = [motif[at : at + size] for at in range(len(motif) - size + 1)]
            most = sum(any(half in context for half in halves) for context in found)
            whole = sum(motif in context for context in found)
            job = f"`{motif}` in {length} symbols, `{method}`: the first context holds over half; all"
            yield job, f"{most}; {whole} of {len(tests)}"
