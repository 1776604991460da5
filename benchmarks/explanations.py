"""Does a rolling profile find where two books are spliced, and does `explain` find a planted motif?

With --picture FILE, also draws the profile that the README shows.
"""

from itertools import combinations
from pathlib import Path

import numpy as np
from common import parser

from ctxtree import SequenceClassifier
from ctxtree.inspection.explanation import explain
from ctxtree.inspection.profile import rolling_profile
from ctxtree.report import ProfileReport

AUTHORS = ["Conrad", "Doyle", "Swift", "Voltaire", "Woolf"]
TRAINING, CHUNK, UNSEEN = 60_000, 2000, 100_000  # the spliced passages start at UNSEEN
MOTIFS = [("ACGT", "TGACGTCATC", 100), ("ACDEFGHIKLMNPQRSTVWY", "WHKCM", 150)]


def splices(data, picture):
    folder = data / "vert_books"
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
    print(
        f"{len(errors)} splices, windows of {profile.stops[0]}: exactly the two authors in {clean}; "
        f"the join is off by {np.median(errors):.0f} characters in the median, {max(errors)} at most",
        flush=True,
    )
    if picture:
        parts = {"Doyle": 22_000, "Swift": 14_000, "Woolf": 24_000}
        text = "".join(books[author][UNSEEN:][:length] for author, length in parts.items())
        figure = ProfileReport(rolling_profile(classifier, [text])).figures()["profile_1"]
        figure.axes[0].set_title(
            "Who wrote what? Three novels, spliced at characters 22,000 and 36,000", loc="left", size=11
        )
        figure.savefig(picture, dpi=130)


def motifs():
    rng = np.random.default_rng(0)

    def drawn(letters, motif, length):
        text, at = "".join(rng.choice(list(letters), length)), rng.integers(length - len(motif))
        return text[:at] + motif + text[at + len(motif) :]

    for letters, motif, length in MOTIFS:
        X = [drawn(letters, motif * (number % 2), length) for number in range(200)]
        tests = [drawn(letters, motif, length) for _ in range(20)]
        for method in ("svm", "generative"):
            classifier = SequenceClassifier(method=method).fit(X, np.arange(200) % 2)
            found = [own.contexts[0].context for own in explain(classifier, tests, label=1)]
            size = len(motif) // 2 + 1
            halves = [motif[at : at + size] for at in range(len(motif) - size + 1)]
            most = sum(any(half in context for half in halves) for context in found)
            print(
                f"{motif}, {method}: the first context has over half of the motif in {most} of {len(tests)}, "
                f"and all of it in {sum(motif in context for context in found)}",
                flush=True,
            )


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--picture", type=Path)
    arguments = options.parse_args()
    splices(arguments.data, arguments.picture)
    motifs()
