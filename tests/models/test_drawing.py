import io
import pickle

from ctxtree import CTW, SmoothedTree


def test_text_gives_counts_and_probabilities():
    tree = CTW(depth=3, alphabet=list("01")).fit(["001" * 30]).tree_
    assert str(tree).splitlines()[1:] == [
        "context   count  next symbol",
        "(root)       87  0 0.66, 1 0.34",
        "├─ 0         58  0 0.50, 1 0.50",
        "│  ├─ 00     29  1 0.98",
        "│  └─ 10     29  0 0.98",
        "└─ 1         29  0 0.98",
    ]


def test_contexts_act_as_a_list():
    contexts = SmoothedTree(depth=1, start="skip").fit(["abc"]).tree_.contexts
    assert contexts == [(), ("a",), ("b",)] == pickle.loads(pickle.dumps(contexts))
    assert contexts == {(), ("a",), ("b",)}
    assert (contexts[-1], contexts[1:], ("c",) in contexts) == (("b",), [("a",), ("b",)], False)


def test_only_the_most_visited_nodes_are_shown():
    lines = SmoothedTree(depth=2, start="skip").fit([["up"] * 9 + ["down", "up"]]).tree_.to_text(max_nodes=3)
    assert "the 3 most visited" in lines
    assert lines.splitlines()[-1].startswith("   └─ up ×2 ")


def test_symbols_stay_text_everywhere():
    tree = SmoothedTree(depth=1).fit([["<b>", '"];x\\', "$\\frac$", "a\n\x1b[2J", "_x"] * 3]).tree_
    assert "a\\n\\x1b[2J" in str(tree)
    assert "<b>" not in tree._repr_html_()
    assert 'label="\\"];x\\\\\\n' in tree.to_dot()
    figure = tree.to_figure()
    figure.savefig(io.BytesIO(), format="svg")
    assert {"$\\frac$", "_x"} <= {text.get_text() for text in figure.legends[0].get_texts()}
