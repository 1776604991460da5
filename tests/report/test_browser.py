"""Every page, opened in Chromium with ids, labels and sequences that look like markup."""

import shutil

import numpy as np
import pytest

from ctxtree import (
    Dataset,
    SequenceClassifier,
    SequenceClustering,
    SmoothedTree,
    evaluate,
    explain,
    rolling_profile,
)
from ctxtree.report import ClusteringReport, EvaluationReport, ExplanationReport, ProfileReport

IDS = [
    "<mark>bold</mark>",
    "</title></svg><mark>",
    '"><mark id="a',
    "<script>throw 1</script>",
    "<img src=missing.png>",
    "$x^2$ and $\\oops$",
    "{{ 7 * 7 }} &amp;",
    "红楼梦 第一回",
    "ألف ليلة وليلة",
    "it's <!--",
]
LABELS = ["_<mark>$a$", "中文 عربي"]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report, and fails on any message, error, request or stray element."""
    page, faults, path = browser.new_page(offline=True), [], tmp_path / "report.html"
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("request", lambda sent: sent.url.startswith((path.as_uri(), "data:")) or faults.append(sent.url))

    def visit(report):
        report.save(path)
        page.goto(path.as_uri())
        assert faults == []
        assert page.locator("mark, script, img").count() == 0
        assert page.locator("footer").is_visible()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        return page

    yield visit
    page.close()


@pytest.fixture(scope="module")
def data(dialect):
    texts = [dialect(number % 2, 150, number) + " <mark> $&\x07" * (number % 2) for number in range(10)]
    return Dataset(IDS, texts, LABELS * 5)


@pytest.fixture(scope="module")
def classifier(data):
    return SequenceClassifier(model=SmoothedTree(depth=2)).fit(data, data.labels)


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def test_clustering(visit, data):
    page = visit(ClusteringReport(SequenceClustering(n_clusters=2).fit(data), data, bootstrap=2))
    assert sorted(texts(page, "#members td:first-child")) == sorted(IDS)
    assert set(IDS) <= set(texts(page, "svg text"))
    assert [tip.rpartition(" (")[0] for tip in texts(page, ".tips title")] == IDS


def test_a_large_clustering_is_folded_and_its_names_do_not_collide(visit):
    rng = np.random.default_rng(0)
    sequences = ["".join(rng.choice(list("ACGT"), 40)) for _ in range(300)]
    data = Dataset([f"序列 {number}" for number in range(300)], sequences)
    page = visit(
        ClusteringReport(SequenceClustering(n_clusters=3, metric="kernel").fit(data), data, bootstrap=0)
    )
    names = page.locator("#tree").locator("text", has_text="序列")
    boxes = names.evaluate_all("all => all.map(one => one.getBoundingClientRect().toJSON())")
    assert len(boxes) == 60
    assert np.diff([box["top"] for box in boxes]).min() >= 12
    assert page.locator("#members tr").count() == 301


def test_evaluation(visit, data, classifier):
    page = visit(EvaluationReport(evaluate(classifier, data, data.labels[::-1])))
    assert sorted(texts(page, "#mistakes td:first-child")) == sorted(IDS)
    assert set(LABELS) <= set(texts(page, "svg text"))


def test_explanation(visit, data, classifier):
    page = visit(ExplanationReport(explain(classifier, data[:2])))
    assert texts(page, "h2") == IDS[:2]
    assert texts(page, ".sequence") == [text.replace("\x07", "\\x07") for text in data[:2]]
    assert page.locator(".sequence span").count() > 2


def test_profile(visit, data, classifier):
    page = visit(ProfileReport(rolling_profile(classifier, data[2:5])))
    assert texts(page, "h2") == IDS[2:5]
    assert set(LABELS) <= set(texts(page, "svg text"))
