import json
import math
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.complete_trees import every_tree
from reference.counting import MARKER
from reference.kernel import item_counts, leaf_function

from ctxtree import ContextTreeKernel, Dataset, InputError, diff
from ctxtree.counting.windows import windows_of
from ctxtree.data.alphabet import Special
from ctxtree.data.settling import fit_alphabet
from ctxtree.events.differences.changes import changes_between
from ctxtree.events.differences.evidence import DifferenceModel, Workspace, log_bayes_factor, pool
from ctxtree.events.differences.units import Units
from ctxtree.report import DifferenceReport

sides = st.lists(st.text("ab", min_size=1, max_size=8), min_size=1, max_size=4)


def cases(n, seed, skipping=0.0):
    """A few cases loop many times, so that their events are far from independent."""
    random = np.random.default_rng(seed)
    return [
        [
            "take order",
            *([] if random.random() < skipping else ["check stock"]),
            "pack",
            *random.choice(
                ["call", "mail"], random.choice([1, 2, 30]), p=random.dirichlet([0.3, 0.3])
            ).tolist(),
            "ship",
        ]
        for _ in range(n)
    ]


def bases(length, seed, p=None):
    return "".join(np.random.default_rng(seed).choice(list("ACGT"), length, p=p))


def opposite(sequence):
    return sequence[::-1].translate(str.maketrans("ACGT", "TGCA"))


def steps(found):
    return [(*change.context, change.symbol) for change in found.contexts]


def units_of(a, b, depth):
    windows = windows_of(fit_alphabet([*a, *b], list("ab")), depth, "pad")
    n_items = len(a) + len(b)
    return Units.of(windows, np.repeat(np.arange(n_items), np.diff(windows.item_bounds)), n_items)


@settings(max_examples=25, deadline=None)
@given(sides, sides, st.integers(0, 2), st.sampled_from([1, 3, 1.5, 5000.5]))
def test_the_factor_and_the_posterior_match_enumeration(a, b, depth, weight):
    weighted = Dataset(list(map(str, range(len(a)))), a, weights=[weight] * len(a))
    found = diff(weighted, b, depth, alphabet=list("ab"), end=False, n_jobs=1)
    evidence = leaf_function([(1, dict.fromkeys("ab", found.pseudocount))])
    in_a = item_counts(a, depth, "pad")
    in_b = item_counts(b, depth, "pad")

    def kept_and_changed(leaf):
        counts_a = Counter({symbol: weight * count for symbol, count in in_a.get(leaf, {}).items()})
        counts_b = in_b.get(leaf, Counter())
        return evidence(counts_a + counts_b), evidence(counts_a) * evidence(counts_b)

    same = either = 0
    changed = Counter()
    for prior, leaves in every_tree("ab", depth, 0.5, padded=True):
        terms = {leaf: kept_and_changed(leaf) for leaf in leaves}
        joint = prior * math.prod(0.95 * kept + 0.05 * apart for kept, apart in terms.values())
        same += prior * math.prod(kept for kept, _ in terms.values())
        either += joint
        for leaf, (kept, apart) in terms.items():
            changed[leaf] += joint * 0.05 * apart / (0.95 * kept + 0.05 * apart)
    assert found.log_bayes_factor == pytest.approx(math.log(either / same), abs=1e-7)
    for leaf in {*in_a, *in_b}:
        context = tuple(Special.START if symbol == MARKER else symbol for symbol in leaf)
        expected = float(changed[leaf] / either)
        if expected > 0.011:
            assert found.posterior[context] == pytest.approx(expected, abs=1e-7)
        else:
            assert found.posterior.get(context, 0) < 0.012


@settings(max_examples=10, deadline=None)
@given(sides, sides, st.integers(0, 3))
def test_with_no_chance_of_change_it_is_the_kernel(a, b, depth):
    units = units_of(a[:1], b[:1], depth)
    model = DifferenceModel.of(units.trie, 2, pseudocount=0.5, epsilon=0.3, change=0)
    work = Workspace.of(model)
    kernel = ContextTreeKernel(
        depth=depth, epsilon=0.3, prior=0.5, sigma=None, alphabet=list("ab"), start="pad"
    )
    assert pool(model, units.trie.cell_count, work) == pytest.approx(kernel.log_kernel(a[:1], b[:1])[0, 0])
    in_a = np.array([True, False])
    assert log_bayes_factor(model, units.tally(in_a), units.tally(~in_a), work) == pytest.approx(0, abs=1e-9)


def test_dispersions_match_their_definition():
    texts = ["aaaaaaab", "bbbbbab", "abab", "bbbbbb", "aaaaaaa"]
    units = units_of(texts[:2], texts[2:], 2)
    trie = units.trie
    rates = trie.cell_count / trie.totals[trie.cell_node]
    tallies = [units.tally(np.arange(5) == unit) for unit in range(5)]
    variances = sum((n - rates * np.bincount(trie.cell_node, n)[trie.cell_node]) ** 2 for n in tallies)
    expected = np.maximum(variances / np.maximum(trie.cell_count * (1 - rates), 1e-9), 1)
    assert units.dispersions == pytest.approx(expected)
    assert expected.max() > 2


def test_every_split_is_equally_likely():
    found = diff(["aaaaaa"] * 4, ["ababab"] * 4)
    assert found.p_value == pytest.approx(2 / len(list(combinations(range(8), 4))), abs=0.01)


@pytest.mark.parametrize("sizes", [(30, 30), (4, 100)])
def test_the_level_holds_for_cases_that_are_no_markov_chain(sizes):
    results = [diff(cases(sizes[0], 2 * n), cases(sizes[1], 2 * n + 1), n_jobs=1) for n in range(150)]
    p_values = np.array([found.p_value for found in results])
    assert np.mean(p_values <= 0.05) < 0.1
    assert 0.35 < np.mean(p_values <= 0.5) < 0.65
    assert not any(found.contexts for found in results if found.p_value > 0.05)
    assert min(found.n_permutations for found in results) < 100


def test_a_skip_is_named_first_and_once_on_any_number_of_threads():
    a = cases(300, 0)
    b = cases(300, 1, skipping=0.1)
    found = diff(a, b, n_jobs=1)
    assert found.p_value < 0.005
    assert steps(found) == [("take order", "pack"), ("take order", "check stock")]
    first = found.contexts[0]
    n_skips = sum("check stock" not in case for case in b)
    assert (first.count_a, first.total_a, first.count_b, first.total_b) == (0, 300, n_skips, 300)
    assert (first.rate_a, first.rate_b) == (0, n_skips / 300)
    again = diff(a, b, n_jobs=3)
    assert (again.p_value, again.contexts) == (found.p_value, found.contexts)


def test_starts_and_ends_are_counted():
    found = diff(["abc"] * 60, ["abc"] * 30 + ["ab"] * 15 + ["bc"] * 15)
    assert {(Special.START, "b"), ("b", Special.END)} <= {step[-2:] for step in steps(found)}


def test_changes_need_no_permutations():
    items = fit_alphabet(cases(200, 0) + cases(200, 1, skipping=0.3), end=True)
    changes = changes_between(windows_of(items, 2, "pad"), np.arange(400) < 200, items.alphabet)
    assert changes[0].text(items.alphabet).startswith("take order → pack: 0% to ")


def test_no_evidence_is_an_answer():
    log = cases(40, 0)
    for a, b in (log, log), (log[:1], [["x", "y"]]), (["a"], ["a"]), (["", "ab"], ["ba", ""]):
        found = diff(a, b)
        assert found.p_value > 0.5
        assert found.contexts == []


def test_disjoint_alphabets_differ():
    found = diff([["a", "b"]] * 20, [["x", "y"]] * 20)
    assert found.p_value < 0.001
    assert found.contexts


def test_groups_move_whole_unless_they_are_on_both_sides():
    def grouped(texts, groups):
        return Dataset([f"r{number}" for number in range(len(texts))], texts, groups=groups)

    a = ["abab"] * 20 + ["abb"] * 20
    b = ["aab"] * 20 + ["abbb"] * 20
    assert diff(a, b).p_value < 0.001
    assert diff(grouped(a, ["p"] * 20 + ["q"] * 20), grouped(b, ["r"] * 20 + ["s"] * 20)).p_value > 0.2
    # Each group is the same on both sides, and only their shares differ.
    a = grouped(["ab"] * 30 + ["ba"] * 5, ["p"] * 30 + ["q"] * 5)
    b = grouped(["ab"] * 5 + ["ba"] * 30, ["p"] * 5 + ["q"] * 30)
    assert diff(a, b).p_value == 1


def test_many_records_are_bundled():
    found = diff(["abc"] * 5000, ["abc"] * 4970 + ["ac"] * 30)
    assert found.permuted == "bundles of records"
    assert found.p_value < 0.001
    assert (found.contexts[0].count_b, found.contexts[0].total_b) == (30, 5000)


def test_long_sequences_are_cut_into_long_blocks():
    def patchy(seed):
        shares = np.random.default_rng(seed).uniform(0.15, 0.35, 40)
        return "".join(bases(100, 100 * seed + n, [s, 0.5 - s, 0.5 - s, s]) for n, s in enumerate(shares))

    results = [diff([patchy(2 * n)], [patchy(2 * n + 1)], depth=2, n_jobs=1) for n in range(60)]
    assert np.mean([found.p_value <= 0.05 for found in results]) < 0.15
    found = diff([patchy(0)], [bases(40_000, 1, [0.35, 0.15, 0.15, 0.35])])
    assert found.permuted == "blocks"
    assert found.p_value < 0.01
    assert {step[0] for step in steps(found)[:4]} == set("ACGT")


def test_a_short_stretch_is_judged_among_whole_stretches_of_a_long_sequence():
    random = np.random.default_rng(0)
    p_values = []
    for _ in range(12):
        shares = np.repeat(random.uniform(0.1, 0.9, 200), 600)
        text = "".join(np.where(random.random(len(shares)) < shares, "x", "y"))
        p_values.append(diff([text[:150]], [text[150:]], 0, n_jobs=1).p_value)
    assert np.sum(np.array(p_values) <= 0.05) <= 2


def test_sequences_that_wander_are_rotated():
    def wandering(seed):
        """The share of A follows a slow wave, and a quicker one."""
        random = np.random.default_rng(seed)
        angles = np.linspace(0, 2 * np.pi, 6000)
        waves = [random.normal() * np.sin(turns * angles + random.uniform(0, 7)) for turns in (1, 2, 3, 5)]
        return "".join(np.where(random.random(6000) < 0.5 + 0.06 * sum(waves), "a", "b"))

    texts = map(wandering, range(80))
    results = [diff([text[:3000]], [text[3000:]], depth=1, n_jobs=1) for text in texts]
    assert np.mean([found.rotated for found in results]) > 0.8
    assert np.mean([found.p_value <= 0.05 for found in results]) < 0.13
    found = diff([wandering(0)], [wandering(1).replace("aaa", "aab")], depth=2)
    assert found.rotated
    assert found.p_value < 0.01
    assert ("a", "a", "a") in steps(found)


def test_the_strand_of_a_read_does_not_matter():
    genes = [bases(100, seed, [0.4, 0.3, 0.2, 0.1]) for seed in range(80)]
    turned = [opposite(gene) for gene in genes[40:]]
    assert diff(genes[:40], turned).p_value > 0.05
    assert diff(genes[:40], turned, both_strands=False).p_value < 0.001
    # Where all are on one strand, a change from A to T is no mirror image.
    assert diff(genes, [gene.replace("A", "T", 8) for gene in genes]).contexts[0].total_a == 8000


def prose(seed, favourite, words, joint=" "):
    random = np.random.default_rng(seed)
    chances = 1 / np.arange(1, len(words) + 1)
    drawn = random.choice(words, 8000, p=chances / chances.sum()).tolist()
    return joint.join(favourite if random.random() < 0.02 else word for word in drawn)


def test_prose_is_read_by_words_and_chinese_by_characters():
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("abcdefghijklmnopqrstuvwxyz"), 5)) for _ in range(3000)]
    found = diff([prose(1, "Don’t,", words)], [prose(2, "whilst,", words)])
    assert set(steps(found)) == {("don't",), ("whilst",)}
    characters = [chr(0x4E10 + number) for number in range(300)]
    found = diff([prose(1, "的", characters, "")], [prose(2, "猫", characters, "")])
    assert set(steps(found)) == {("的",), ("猫",)}


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        (["ACGTTGCA"], ["to be or not to be"], "A holds DNA and B holds text"),
        (["ACGTTGCA"], ["MKVLHEDFWYPQRSTNI"], "B holds proteins"),
        ([["a", "b"]], ["ab"], "lists of events"),
        ([""], ["ab"], "only empty"),
        (["ACGT"], ["NNNN"], "B has no symbol"),
        (["ab"], [], "B is empty"),
    ],
)
def test_what_cannot_be_compared_is_refused(a, b, message):
    with pytest.raises(InputError, match=message):
        diff(a, b)


def test_the_command(run, tmp_path):
    paths = []
    for name, log in ("a", cases(200, 0)), ("b", cases(200, 1, skipping=0.3)):
        rows = [f"{number},{event}\n" for number, case in enumerate(log) for event in case]
        paths.append(str(tmp_path / f"{name}.csv"))
        (tmp_path / f"{name}.csv").write_text("case,event\n" + "".join(rows))
    columns = "--case-column", "case", "--event-column", "event", "-q"
    done = run("diff", *paths, *columns, "--report", str(tmp_path / "page.html"))
    assert done.rows[0][:4] == ["context", "symbol", "rate_a", "rate_b"]
    assert done.rows[1][:3] == ["take order", "pack", "0.0"]
    assert "p = 0.0005" in done.err
    assert "after take order" in (tmp_path / "page.html").read_text()
    [entry] = json.loads(run("diff", *paths, *columns, "--json", "--top", "1").out)
    assert entry["overall_p_value"] == 0.0005
    same = run("diff", paths[0], paths[0], *columns)
    assert (same.status, len(same.rows)) == (0, 1)
    assert "No evidence" in same.err
    assert "is an input too" in run("diff", *paths, *columns, "-o", paths[1]).err


def test_the_report_escapes_names_and_can_be_empty():
    page = DifferenceReport(diff([["<b>", "$x$"]] * 20, [["$x$", "<b>"]] * 20), names=("<i>", "B")).html()
    assert "<b>" not in page
    assert "<i>" not in page
    assert "No evidence" in DifferenceReport(diff(["ab"], ["ba"])).html()


@pytest.mark.parametrize("scale", [1, 10**6])
def test_whole_weights_are_counts_of_cases(scale):
    def variants(*counts):
        cases = [["fine", "pay"], ["fine", "send", "collect"]]
        return Dataset(["a", "b"], cases, weights=[scale * count for count in counts])

    found = diff(variants(340, 660), variants(50, 950), n_jobs=1)
    assert found.p_value < 0.001
    assert {round(change.count_a / scale) for change in found.contexts} <= {340, 660}
    assert diff(variants(340, 660), variants(340, 660), n_jobs=1).p_value > 0.5
