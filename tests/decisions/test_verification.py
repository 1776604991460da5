import numpy as np
import pytest

from ctxtree import InputError, SequenceSet, verify

WORDS = [a + b for a in "bcdfghklmn" for b in ("a", "e", "o", "ut")]


def text(author, length, seed=0):
    rates = np.random.default_rng(author).dirichlet([12] * len(WORDS))
    return " ".join(np.random.default_rng([author, seed]).choice(WORDS, length, p=rates))


@pytest.fixture(scope="module")
def impostors():
    return [text(author, 400 + 40 * author) for author in range(1, 40)]


def test_one_author_stands_out_and_others_do_not_at_any_length(impostors):
    same = [text(0, length, 2) for length in (600, 9000)]
    others = [text(author, 9000 if author % 2 else 500) for author in range(50, 80)]
    verdicts = verify([text(0, 3000), text(0, 900, 1)], same + others, impostors)
    assert [verdict.p_value for verdict in verdicts[:2]] == [1 / 40] * 2
    assert min(verdict.score for verdict in verdicts[:2]) > max(verdict.score for verdict in verdicts[2:])
    assert np.mean([verdict.p_value < 0.05 for verdict in verdicts[2:]]) <= 0.1


def test_warnings(impostors, caplog):
    known = text(0, 900)
    verdicts = verify([known], [known, impostors[0]], [*impostors[:9], known[300:-300]])
    for warning in (
        "With only 9 impostors",
        "among the known texts",
        "among the impostors",
        "are known texts too",
    ):
        assert warning in caplog.text
    assert len(verdicts[1].impostor_ids) == 8
    with pytest.raises(InputError, match="at least 3 distinct impostors"):
        verify([known], [text(1, 50)], impostors[2:3] * 5)


def test_the_command(run, write, impostors, tmp_path):
    others, page = write("others.lines", "\n".join(impostors)), tmp_path / "page.html"
    done = run(
        "verify",
        write("known.txt", text(0, 3000)),
        write("<q>.txt", text(0, 900, 1)),
        "--impostors",
        others,
        "--report",
        page,
    )
    assert (done.records[0]["id"], done.records[0]["p_value"]) == ("<q>.txt", "0.025")
    assert "&lt;q&gt;.txt" in page.read_text(encoding="utf-8")


def test_the_p_value_is_the_larger_of_the_two_shares(impostors):
    verdicts = verify([text(0, 3000)], [text(author, 500) for author in range(50, 62)], impostors)
    differences = []
    for verdict in verdicts:
        near_known = np.sum(verdict.to_known >= verdict.likeness)
        near_questioned = np.sum(verdict.to_questioned >= verdict.likeness)
        assert verdict.p_value == (1 + max(near_known, near_questioned)) / 40
        differences.append(near_known - near_questioned)
    assert min(differences) < 0 < max(differences)  # each side decides some


def test_the_nearest_impostor_is_the_one_most_like_the_questioned_text(impostors):
    verdicts = verify([text(0, 3000)], [text(author, 3000, 1) for author in (30, 35)], impostors)
    assert [verdict.nearest_impostor for verdict in verdicts] == ["29", "34"]


def test_a_text_in_parts_is_read_straight_through(impostors):
    whole = text(0, 900, 1)
    cut = next(at for at in range(1000, 1100) if " " not in whole[at - 1 : at + 1])
    one, parted = verify([text(0, 3000)], [whole, SequenceSet([whole[:cut], whole[cut:]])], impostors)
    assert parted.score == one.score


def test_covariates_are_refused(run, write):
    path = write("known.txt", text(0, 50))
    assert (
        "--covariates does not apply"
        in run("verify", path, path, "--impostors", path, "--covariates", "a").err
    )
