"""The next event of two hospital logs from all their columns, beside boosted trees."""

from dataclasses import replace

import numpy as np
from common import listed, timed
from sklearn.ensemble import HistGradientBoostingClassifier

import ctxtree
from ctxtree.evaluation.outcomes import LEAST_PROBABILITY
from ctxtree.models.covariates.columns import EARLIER_EVENTS, columns_of, counts_so_far, targets_of
from ctxtree.models.covariates.variables import Variable

COLUMNS = {
    "sepsis": "resource age crp leucocytes lacticacid infusion sirscriteria2ormore infectionsuspected",
    "billing": "casetype closecode speciality state isclosed",
}


def read(data, name, part):
    return ctxtree.read(
        data / "hospital" / f"{name}_{part}.csv.xz",
        case_column="case",
        event_column="activity",
        time_column="time",
        covariates=COLUMNS[name].split(),
    )


def ours(train, test):
    model, seconds = timed(lambda: ctxtree.CovariateTree().fit(train))
    metrics = ctxtree.evaluate(model, test, shortest_prefix=0).metrics
    return metrics["accuracy"], metrics["log_loss"], seconds


def peer(train, test):
    """It sees the last four events, the count of each event so far, times, and each column's latest value."""
    alphabet = ctxtree.SmoothedTree(depth=0, end=True).fit(train).alphabet_
    variables = [
        variable
        for name, values in columns_of(train).items()
        for variable in Variable.candidates(name, values, is_event=name in EARLIER_EVENTS)[-1:]
    ]

    def table(log):
        items = alphabet.encode(log)
        columns = columns_of(log)
        features = [
            columns[variable.name] if variable.is_amount else variable.codes(columns[variable.name])
            for variable in variables
        ]
        features += [counts for _, counts in counts_so_far(items, range(len(alphabet)))]
        return np.column_stack(features).astype(float), targets_of(items)

    model = HistGradientBoostingClassifier(
        max_iter=60,
        max_leaf_nodes=15,
        l2_regularization=5,
        early_stopping=False,
        categorical_features=[at for at, variable in enumerate(variables) if not variable.is_amount],
    )
    _, seconds = timed(lambda: model.fit(*table(train)))
    features, came = table(test)
    probabilities = np.full((len(came), len(alphabet)), LEAST_PROBABILITY)
    probabilities[:, model.classes_] = model.predict_proba(features)
    accuracy = np.mean(probabilities.argmax(axis=1) == came)
    log_loss = -np.log(probabilities[np.arange(len(came)), came]).mean()
    return accuracy, log_loss, seconds


def with_noise(log, random):
    """Five columns of numbers, three of 8 names, one of 3000, and one that stands on the first row only."""
    attributes = []
    for case, held in zip(log, log.attributes, strict=True):
        noise = {f"amount {at}": random.random(len(case)).tolist() for at in range(5)}
        for at, n_names in enumerate([8, 8, 8, 3000]):
            noise[f"name {at}"] = [f"n{name}" for name in random.integers(0, n_names, len(case))]
        noise["once"] = [f"n{random.integers(200)}"] + [None] * (len(case) - 1)
        attributes.append(held | noise)
    return replace(log, attributes=attributes)


def next_events(options):
    """For the scoreboard, on which higher is better."""
    for name in COLUMNS:
        logs = [read(options.data, name, part) for part in ("train", "test")]
        ours(logs[0][:50], logs[1][:5])  # compiles
        accuracies, log_losses, times = zip(ours(*logs), peer(*logs), strict=True)
        job = f"Hospital {name}, the next event from all columns"
        yield f"{job}, accuracy", accuracies[0], "boosted trees", accuracies[1], *times
        yield f"{job}, minus the log-loss", -log_losses[0], "boosted trees", -log_losses[1], *times


def noise(options):
    random = np.random.default_rng(0)
    for name in COLUMNS:
        logs = [with_noise(read(options.data, name, part), random) for part in ("train", "test")]
        yield f"Hospital {name}, with ten columns of noise too: accuracy; log-loss", listed(ours(*logs)[:2])
