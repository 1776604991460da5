import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference.vectors import reverse_complement

from ctxtree import (
    InputError,
    SequenceClustering,
    SequenceSet,
    load,
    open_distances,
    pairwise_distances,
    read,
    save,
)
from ctxtree.data.sequences import gather
from ctxtree.distances.shared_contexts import tallies
from ctxtree.features import sketch
from ctxtree.features.sketches import Sketches


def genome(length, seed=0):
    return np.random.default_rng(seed).integers(4, size=length)


def changed(codes, share, seed=1):
    random = np.random.default_rng(seed)
    return (
        codes + random.integers(1, 4, len(codes)) * (random.permutation(len(codes)) < share * len(codes))
    ) % 4


def spelled(codes):
    return np.frombuffer(b"ACGT", np.uint8)[codes].tobytes().decode()


def divergence(x, y):
    return pairwise_distances([x], [y], metric="divergence")[0, 0]


def plain_contexts(sequences, flank):
    found = {}
    for text in (sequence.replace("-", "") for sequence in sequences):
        for window in (text[at : at + 2 * flank + 1] for at in range(len(text) - 2 * flank)):
            sides = sorted(
                (strand[:flank] + strand[flank + 1 :], strand[flank])
                for strand in (window, reverse_complement(window))
            )
            if "N" not in window and sides[0][0] != sides[1][0]:
                found.setdefault(sides[0][0], set()).add(sides[0][1])
    return {context: bases for context, bases in found.items() if len(bases) == 1}


@given(st.lists(st.text("AAAACCGGT-N", min_size=30, max_size=60), min_size=1, max_size=3), st.integers(0, 29))
def test_counts_match_a_plain_reference(sequences, place):
    others = [reverse_complement(text[:place] + "T" + text[place + 1 :]) for text in sequences]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sketch, "_PIECE", 17)
        patch.setattr(sketch, "_RUN", 7)
        one, other = Sketches.of(gather([SequenceSet(sequences), SequenceSet(others)]), 1).members
    x, y = plain_contexts(sequences, 5), plain_contexts(others, 5)
    common = x.keys() & y.keys()
    assert tallies(one, [other])[0].sum(axis=2).tolist() == [
        [len(x), len(y), len(common), sum(x[context] != y[context] for context in common)]
    ]


@pytest.mark.parametrize("n_common", [0, 40, 400])
def test_counts_by_stratum_where_few_contexts_are_common(n_common):
    random = np.random.default_rng(0)
    contexts = random.choice(2**50, 20_000, replace=False)
    of_each = np.sort(contexts[: 15_000 + n_common]), np.sort(contexts[15_000:])
    keys = [4 * own + random.integers(4, size=len(own)) for own in of_each]
    one, other = (sketch.Sketch({10: own}, 2**52, 10**6) for own in keys)
    common = np.intersect1d(*of_each)
    differing = np.setdiff1d(common, np.intersect1d(*keys) // 4)
    expected = np.array([np.bincount(own % 64, minlength=64) for own in (*of_each, common, differing)])
    assert (tallies(one, [other])[0] == expected).all()
    assert (tallies(one, [other], n_strata=1)[0] == expected.sum(axis=1, keepdims=True)).all()


@pytest.mark.parametrize("length", [200_000, 2_000_000])
@pytest.mark.parametrize("share", [0.001, 0.02, 0.09, 0.15])
def test_lost_genes_and_flipped_contigs_do_not_matter(length, share):
    original = genome(length)
    contigs = [spelled(contig) for at, contig in enumerate(np.split(changed(original, share), 10)) if at % 5]
    draft = SequenceSet(
        [reverse_complement(contig) if at % 2 else contig for at, contig in enumerate(contigs)]
    )
    assert divergence(spelled(original), draft) == pytest.approx(-0.75 * np.log(1 - share / 0.75), rel=0.15)


def test_errors_in_deep_reads_are_not_divergence():
    original = genome(20_000)
    relative, starts = changed(original, 0.01), np.random.default_rng(2).integers(19_900, size=5000)
    reads = SequenceSet(
        [spelled(changed(relative[at : at + 100], 0.01, seed)) for seed, at in enumerate(starts)]
    )
    assert divergence(spelled(original), reads) == pytest.approx(0.01, rel=0.15)


def test_unrelated_and_unsuitable_items(caplog):
    assert divergence(spelled(genome(60_000)), spelled(genome(9000, 1))) == 0.75
    assert "share too little to measure" in caplog.text
    with pytest.raises(InputError, match="too few unambiguous bases"):
        divergence("ACGTACGT", spelled(genome(100)))
    with pytest.raises(InputError, match="is for DNA"):
        divergence("some text", "more text")


def test_every_command_takes_it(run, write, tmp_path):
    from Bio import Phylo

    a, b = genome(60_000), changed(genome(60_000), 0.1, 5)
    genomes = {
        "a_1": a,
        "a_2": changed(a, 0.01),
        "b_1": b,
        "b_2": changed(b, 0.02),
        "b_3": changed(b, 0.001, 3),
    }
    for name, codes in genomes.items():
        write(f"genomes/{name}", f">x\n{spelled(codes[:20_000])}\n>y\n{spelled(codes[20_000:])}\n")
    words = tmp_path / "genomes", "--per-file"
    expected = pairwise_distances(data := read(words[0], per_file=True), metric="divergence")
    done = run("matrix", *words, "--metric", "auto")
    assert "Metric: divergence" in done.err
    assert np.array([row[1:] for row in done.rows[1:]], float) == pytest.approx(expected, rel=1e-4)
    run("matrix", *words, "--metric", "divergence", "-o", tmp_path / "a.zarr")
    assert open_distances(tmp_path / "a.zarr").matrix[:] == pytest.approx(expected)
    assert "Metric: divergence" in run("matrix", *words).err
    assert [
        row["match"]
        for row in run("search", words[0] / "b_1", *words, "--metric", "auto", "--top", 3).records
    ] == ["b_1", "b_3", "b_2"]
    done = run("cluster", *words, "--newick", tmp_path / "tree", "--nj", "--report", tmp_path / "page.html")
    assert [row["cluster"] for row in done.records] == list("00111")
    assert "100 bootstrap replicates" in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert Phylo.read(tmp_path / "tree", "newick").distance("a_1", "a_2") == pytest.approx(0.01, rel=0.2)
    save(SequenceClustering(n_clusters=2).fit(data), tmp_path / "model")
    assert load(tmp_path / "model").predict(
        [spelled(changed(codes, 0.03, 9)) for codes in (b, a)]
    ).tolist() == [
        1,
        0,
    ]
