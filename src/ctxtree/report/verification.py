"""The report of a verification."""

from collections.abc import Iterable

from matplotlib.figure import Figure

from ctxtree.decisions.verification import Verdict
from ctxtree.report.base import Report, listed
from ctxtree.report.style import FAINT, INK, RULE, colour, literal, name_axes, new_axes, shortened

_LONGEST_NAME = 24


class VerificationReport(Report):
    """A page and figures that show each questioned text among the impostors.

    Parameters
    ----------
    verdicts : list of Verdict
        The result of `ctxtree.verify`. The first 100 are shown.

    Examples
    --------
    >>> from ctxtree import verify
    >>> from ctxtree.report import VerificationReport
    >>> others = [f"it was {'very ' * n}good, and {'so ' * (n % 3)}it is" for n in range(25)]
    >>> list(VerificationReport(verify(["upon the whole"], ["upon my soul"], others)).figures())
    ['impostors_1']
    """

    _template = "verification.html"

    def __init__(self, verdicts: Iterable[Verdict]) -> None:
        self._verdicts = listed(verdicts, Verdict, "verify")

    def figures(self) -> dict[str, Figure]:
        """Draw the figures afresh, to show or restyle.

        Returns
        -------
        dict of str to Figure
            Matplotlib figures, named "impostors_1", "impostors_2" and so on.
        """
        return {f"impostors_{number}": _among(verdict) for number, verdict in enumerate(self._verdicts, 1)}

    def _contents(self, figures: dict[str, Figure]) -> dict[str, object]:
        return {"verdicts": self._verdicts}


def _among(verdict: Verdict) -> Figure:
    figure, axes = new_axes(6.5, 4.6)
    axes.scatter(verdict.to_known, verdict.to_questioned, s=22, c=colour(0), alpha=0.6, linewidths=0)
    axes.axvline(verdict.likeness, color=RULE, linestyle=":", zorder=0)
    axes.axhline(verdict.likeness, color=RULE, linestyle=":", zorder=0)
    axes.scatter([verdict.likeness], [verdict.likeness], s=130, c=colour(5), marker="*")
    # The impostors that are nearest to each side are named, and so is the text.
    marks = [
        (verdict.impostor_ids[at], verdict.to_known[at], verdict.to_questioned[at], FAINT)
        for at in {verdict.to_known.argmax(), verdict.to_questioned.argmax()}
    ]
    for name, across, up, ink in [*sorted(marks), (verdict.id, verdict.likeness, verdict.likeness, INK)]:
        axes.annotate(
            shortened(name, _LONGEST_NAME),
            (across, up),
            xytext=(0, 7),
            textcoords="offset points",
            size=8,
            color=ink,
            ha="center",
            **literal([name]),
        )
    axes.margins(0.12)
    name_axes(axes, "likeness to the known texts", "likeness to the questioned text")
    return figure
