"""Unknown taxa, strangers, and the search of reference genes."""

import logging
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

from ctxtree import SequenceClassifier, load, save
from ctxtree.data.alphabet import Alphabet
from ctxtree.data.lineages import is_taxon, ranks_of
from ctxtree.decisions.lineage import N_FEATURES, Lineages, ScoredLineages
from ctxtree.decisions.nearest_lineages import NearestLineages
from ctxtree.decisions.references import (
    DRAWS,
    N_MEMBERS,
    N_TAXA,
    N_WORDS,
    WIDTH,
    References,
    bases_of,
    words_of,
)
from ctxtree.decisions.taxonomy import Taxonomy
from ctxtree.errors import ModelFileError
from ctxtree.training import nearest_lineages
from ctxtree.training.lineage import fit_lineages
from ctxtree.training.problem import Problem

DNA = Alphabet("dna", tuple("ACGT"))
AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"


def drawn(length, random, letters="ACGT"):
    return "".join(random.choice(list(letters), length))


def drifted(sequence, share, random, letters="ACGT"):
    others = list(drawn(len(sequence), random, letters))
    return "".join(np.where(random.random(len(sequence)) < share, others, list(sequence)))


def other_strand(sequence):
    return sequence[::-1].translate(str.maketrans("ACGT", "TGCA"))


def fitted(X, y):
    labels, classes = np.unique(y, return_inverse=True)
    return fit_lineages(labels.tolist(), Problem(DNA.encode(X), classes, np.arange(len(X)), None, 0, 1), None)


def names(lineages, X, least=0.8):
    return lineages.named(DNA.encode(X), least, 1)[0].tolist()


@pytest.fixture(scope="module")
def genera():
    """The genes of 16 genera in 4 families, by lineage."""
    random = np.random.default_rng(0)
    root = drawn(600, random)
    families = [drifted(root, 0.12, random) for _ in range(4)]
    return {f"K;F{at % 4};G{at}": drifted(families[at % 4], 0.08, random) for at in range(16)}


@pytest.fixture(scope="module")
def reference(genera):
    """Four genes each of the first 12 genera."""
    random = np.random.default_rng(1)
    y = list(genera)[:12] * 4
    return [drifted(genera[label], 0.02, random) for label in y], y


@pytest.fixture(scope="module")
def lineages(reference):
    return fitted(*reference)


@pytest.mark.parametrize(
    "rank",
    [
        *["f:Agaricales_fam_Incertae_sedis", "Incertae Sedis XI", "s__Russula_sp", "Bacillus sp. A/1", "sp."],
        *["s__unidentified", "uncultured bacterium", "Bacteria_unclassified", "Unknown_Family", "g__", "NA"],
    ],
)
def test_names_that_stand_for_an_unknown_taxon(rank):
    assert not is_taxon(rank)


@pytest.mark.parametrize(
    "rank", ["g__Aspergillus", "s:Russula_spicata", "Bacillus sp002345", "sport", "sp", "Of unknown function"]
)
def test_names_of_taxa(rank):
    assert is_taxon(rank)


def test_unknown_ranks_are_blank_above_a_name_and_dropped_below():
    paths, _ = ranks_of(["a;uncultured;c;c sp.", "a;b;unidentified", "unclassified;unclassified"])
    assert paths == [("a", "NA", "c"), ("a", "b"), ("NA",)]


def test_a_lineage_passes_over_unknown_ranks_and_stops_where_calls_disagree():
    taxonomy = Taxonomy.of(["a;b;c", "a;NA;d", "a;e;f"])
    classes = np.array([[1, 0, 1], [0, 0, 2], [0, 0, 0], [0, 0, 0]])
    confidences = np.array([[1, 0.1, 0.9], [1, 0.85, 0.9], [1, 0.5, 0.9], [0.3, 0.9, 0.9]])
    labels, sure = taxonomy.deepest_sure(classes, confidences, 0.8)
    assert (labels.tolist(), sure.tolist()) == (["a;NA;d", "a;b", "a", None], [0.9, 0.85, 1, 0.3])


def test_the_search_is_that_of_plain_sets(reference):
    def plain_words(sequence):
        words = (sequence[at : at + WIDTH] for at in range(len(sequence) - WIDTH + 1))
        return {min(word, other_strand(word)) for word in words if "N" not in word}

    X, y = reference
    X = [X[0][:100], X[1][:300] + "N" + X[1][300:], *X[2:]]
    taxa = Taxonomy.of(["K;NA;G0", *y[1:]]).taxa
    references = References.of(bases_of(DNA.encode(X)), taxa)
    sets = [plain_words(sequence) for sequence in X]
    sizes = np.array([len(words) for words in sets])
    n_holders = Counter(word for words in sets for word in words)
    for query in X[5][50:250], other_strand(X[6]) + X[7]:
        asked = plain_words(query)
        excess = np.maximum([len(asked & words) for words in sets] - sizes * (len(asked) / N_WORDS), 0)
        words = words_of(bases_of(DNA.encode([query[:20] + "--" + query[20:]]))).at(0)
        similarities = references.similarities(words)
        assert similarities == pytest.approx(excess / np.minimum(len(asked), sizes.clip(np.median(sizes))))
        found = references.neighbours(words, similarities)
        for rank, of_rank in enumerate(taxa):
            order = [at for at in np.argsort(-similarities, kind="stable") if of_rank[at] >= 0]
            compared = []
            for place, taxon in enumerate(list(dict.fromkeys(of_rank[order]))[:N_TAXA]):
                members = [at for at in order if of_rank[at] == taxon][:N_MEMBERS]
                compared.append(members)
                counts = np.array([sum(word in sets[at] for at in members) for word in asked])
                frequencies = np.array([n_holders[word] + 0.5 for word in asked]) / (len(X) + 1)
                fit = np.log((counts + frequencies) / (len(members) + 1) / frequencies).mean()
                assert found.references[rank, place] == members[0]
                assert found.fits[rank, place] == pytest.approx(fit)
            nearest = compared[0]
            rivals = [at for members in compared[1:] for at in members]
            of_nearest = asked & set().union(*(sets[at] for at in nearest))
            of_rivals = asked & set().union(*(sets[at] for at in rivals))
            exclusive = [len(of_nearest - of_rivals), len(of_rivals - of_nearest)]
            assert found.exclusive[rank] * len(asked) == pytest.approx(exclusive)
            votes = 0
            for sample in np.array(sorted(asked))[(DRAWS * len(asked)).astype(int)]:
                shared = np.array([sum(word in sets[at] for word in sample) for at in nearest + rivals])
                votes += np.mean(np.flatnonzero(shared == shared.max()) < len(nearest))
            assert found.votes[rank] == pytest.approx(votes)


def test_both_strands_are_equally_sure(genera, lineages):
    X = [gene[100:250] for gene in genera.values()]
    forward = lineages.named(DNA.encode(X), 0, 1)[1]
    assert lineages.named(DNA.encode(list(map(other_strand, X))), 0, 1)[1].tolist() == forward.tolist()


def test_a_stretch_that_two_genera_share_stops_at_their_family(genera, reference):
    X, y = reference
    shared = genera["K;F0;G0"][:300]
    X = [
        shared + gene[300:] if label in ("K;F0;G0", "K;F0;G4") else gene
        for gene, label in zip(X, y, strict=True)
    ]
    assert names(fitted(X, y), [shared[50:250], X[4][350:550]]) == ["K;F0", "K;F0;G4"]


@pytest.mark.parametrize("stretch", [slice(None), slice(200, 400)])
def test_new_genera_stop_at_their_family_on_either_strand(genera, lineages, stretch):
    X = [gene[stretch] for gene in genera.values()]
    expected = list(genera)[:12] + [label.rpartition(";")[0] for label in list(genera)[12:]]
    assert names(lineages, X) == names(lineages, list(map(other_strand, X))) == expected


def test_strangers_get_no_name_though_all_references_share_the_top_rank(reference, lineages):
    random = np.random.default_rng(2)
    strangers = [drawn(length, random) for length in [5, 40, 150, 600, 20_000] * 4]
    strangers += ["A" * 200, "N" * 50, reference[0][0][:40] + drawn(560, random)]
    assert set(names(lineages, strangers, 0)) == {None}


def test_near_copies_do_not_make_a_new_gene_of_a_known_genus_look_foreign(genera, reference):
    random = np.random.default_rng(3)
    X, y = reference
    copied = fitted([drifted(gene, 0.002, random) for gene in X * 10], y * 10)
    found = names(copied, [drifted(gene, 0.02, random) for gene in genera.values()])
    assert found == list(genera)[:12] + [label.rpartition(";")[0] for label in list(genera)[12:]]


def test_a_taxon_of_one_reference_can_be_named(reference):
    X, y = reference
    y = [f"{label};S{at}" for at, label in enumerate(y)]
    assert names(fitted(X, y), X) == y


def test_only_so_many_references_are_asked_about(reference, monkeypatch):
    asked = []
    ask = nearest_lineages._ask
    monkeypatch.setattr(nearest_lineages, "_MOST_SOURCES", 10)
    monkeypatch.setattr(nearest_lineages, "_ask", lambda *given: asked.append(1) or ask(*given))
    fitted(*reference)
    assert len(asked) == 10


def test_unrelated_sequences_are_left_to_the_classifier():
    random = np.random.default_rng(4)
    assert isinstance(fitted([drawn(200, random) for _ in range(20)], ["a;b", "a;c"] * 10), ScoredLineages)


def test_unknown_taxa_from_training_to_the_shell(genera, reference, tmp_path, caplog):
    X, y = reference
    y = [label.replace("F0", "K_Incertae_sedis").replace("G5", "uncultured") for label in y]
    with caplog.at_level(logging.INFO, "ctxtree"):
        save(SequenceClassifier(lineage=True).fit(X, y), tmp_path / "model")
    assert "holds its reference sequences" in caplog.text
    queries = [genera["K;F0;G4"], genera["K;F1;G5"], genera["K;F0;G12"]]
    assert load(tmp_path / "model").predict_lineage(queries)[0].tolist() == ["K;NA;G4", "K;F1", "K"]
    (tmp_path / "new.fa").write_text(f">a\n{queries[0]}\n")
    command = ["-X", "importtime", "-m", "ctxtree", "predict", tmp_path / "model", tmp_path / "new.fa"]
    done = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=True)
    assert "K;NA;G4" in done.stdout
    assert "sklearn" not in done.stderr


@pytest.mark.parametrize("key", ["bases", "bounds", "classes", "least_similarities"])
def test_stored_references_are_checked(lineages, key):
    state = lineages._state()
    with pytest.raises(ModelFileError):
        NearestLineages._from_state(state | {key: state[key] + 50})


def test_scored_lineages_pass_over_unknown_taxa_and_released_ones_do_not():
    given = ["a;b;c", "a;uncultured;d", "a;uncultured;e"], np.ones(3, int), np.zeros((3, N_FEATURES))
    logs = np.log([[0.1, 0.45, 0.45], [0.05, 0.9, 0.05], [0.9, 0.05, 0.05]])
    asked = logs, logs, np.array([[1.0], [1.0], [0.1]]), np.ones(3), 0.8
    assert Lineages(*given).named(*asked)[0].tolist() == ["a;uncultured", "a;uncultured;d", "a;b;c"]
    stored = ScoredLineages._from_state(ScoredLineages(*given, 0.5)._state())
    assert stored.named(*asked)[0].tolist() == ["a", "a;uncultured;d", None]


def test_lineages_of_proteins():
    random = np.random.default_rng(5)
    families = {f"all;{at % 2};{at}": drawn(150, random, AMINO_ACIDS) for at in range(6)}
    y = list(families) * 8
    X = [drifted(families[label], 0.3, random, AMINO_ACIDS) for label in y]
    strangers = [drawn(150, random, AMINO_ACIDS) for _ in range(5)]
    found, _ = SequenceClassifier(lineage=True).fit(X, y).predict_lineage(list(families.values()))
    assert found.tolist() == list(families)
    measuring_likeness = SequenceClassifier(lineage=True, recipe="nearest").fit(X, y)
    found, _ = measuring_likeness.predict_lineage([*families.values(), *strangers])
    assert found.tolist() == [*families, *[None] * 5]
