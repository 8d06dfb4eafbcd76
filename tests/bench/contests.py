"""Each job, as Ambit does it from C++ and from Python, and as its peers do."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import ambit
import bridge
import daal4py
import faiss
import numpy as np
import skfuzzy
import sklearn.cluster
import sklearnex.cluster
import threadpoolctl
from bridge import BLOCK, Array, Model
from scipy.spatial.distance import cdist

Seconds = dict[str, float]

OURS = ("C++", "Python")
LONG_STREAM = 5_000_000
SHORT_STREAM = 20_000
LLOYD_ITERATIONS = 20
FUZZY_PEER_ROWS = 32_768
FUZZY_PEER_PASSES = 5
SINGLE_CALLS = 2000


def race(contenders: dict[str, Callable[[], object]], rounds: int = 3) -> Seconds:
    """The best time of each. They take turns, since a shared machine is slow for seconds on end."""
    best = dict.fromkeys(contenders, np.inf)
    start = time.perf_counter()
    for _ in range(rounds):
        for name, work in contenders.items():
            turn = before = time.perf_counter()
            while before - turn < 0.04:
                work()
                best[name] = min(best[name], time.perf_counter() - before)
                before = time.perf_counter()
        if time.perf_counter() - start > 8:
            break
    return best


@contextmanager
def peer_threads(count: int) -> Iterator[None]:
    daal4py.daalinit(count)
    with threadpoolctl.threadpool_limits(count):
        yield
    daal4py.daalinit(1)


def blocks_of(rows: Array, samples: int) -> list[Array]:
    """Going round the rows as often as it takes."""
    laps = [rows[:samples - first] for first in range(0, samples, len(rows))]
    return [lap[first:first + BLOCK] for lap in laps for first in range(0, len(lap), BLOCK)]


def fed(estimator: Any, blocks: list[Array]) -> Any:
    for block in blocks:
        estimator.partial_fit(block)
    return estimator


def bare(rows: Array, k: int, samples: int, fuzzy: bool = False) -> Model:
    model = Model(rows.shape[1], k, fuzzy)
    for first in range(0, samples, len(rows)):
        model.learn(rows[:samples - first])
    return model


def assign(rows: Array, k: int) -> Seconds:
    model = bare(rows, k, SHORT_STREAM)
    centres = model.centroids().astype(np.float32)
    ours, plain, accelerated = (
        package.KMeans(len(centres), init=centres, n_init=1, max_iter=1).fit(rows)
        for package in (ambit, sklearn.cluster, sklearnex.cluster)
    )
    direct = daal4py.kmeans(len(centres), 0, fptype="float", assignFlag=True)
    index = faiss.IndexFlatL2(rows.shape[1])
    index.add(centres)
    return race({
        "C++": lambda: model.assign(rows),
        "Python": lambda: ours.predict(rows),
        "scikit-learn": lambda: plain.predict(rows),
        "oneDAL": lambda: accelerated.predict(rows),
        "oneDAL, directly": lambda: direct.compute(rows, centres),
        "faiss": lambda: index.search(rows, 1),
    }, rounds=5)


def learn(rows: Array, k: int, samples: int = LONG_STREAM, settles: bool = False) -> Seconds:
    blocks = blocks_of(rows, samples)

    def end(model: Any) -> object:
        return model.settle() if settles else model

    return race({
        "C++": lambda: end(bare(rows, k, samples)),
        "Python": lambda: end(fed(ambit.MiniBatchKMeans(k, compute_labels=False), blocks)),
        "scikit-learn": lambda: fed(sklearn.cluster.MiniBatchKMeans(k, compute_labels=False, random_state=0), blocks),
    })


def fuzzy(rows: Array, k: int) -> Seconds:
    blocks = blocks_of(rows, LONG_STREAM)
    # From given memberships, so that its set-up hardly counts.
    columns = rows[:FUZZY_PEER_ROWS].T.astype(float)
    start = np.random.default_rng(0).dirichlet(np.ones(k), columns.shape[1]).T
    seconds = race({
        "C++": lambda: bare(rows, k, LONG_STREAM, fuzzy=True),
        "Python": lambda: fed(ambit.FuzzyCMeans(k, compute_labels=False), blocks),
        "scikit-fuzzy": lambda: skfuzzy.cmeans(columns, k, 2, 0, FUZZY_PEER_PASSES, init=start),
    })
    seconds["scikit-fuzzy"] *= LONG_STREAM / (FUZZY_PEER_PASSES * columns.shape[1])
    return seconds


def lloyd(rows: Array, k: int, threads: int) -> Seconds:
    distinct = np.unique(rows[:SHORT_STREAM], axis=0)
    start = distinct[np.random.default_rng(0).choice(len(distinct), k, replace=False)]
    # Fewer, if it converges before.
    passes = sklearn.cluster.KMeans(k, init=start, n_init=1, max_iter=LLOYD_ITERATIONS, tol=0).fit(rows).n_iter_
    settings = {"init": start, "n_init": 1, "max_iter": passes, "tol": 0}
    with peer_threads(threads):
        return race({
            "C++": lambda: bridge.fit(rows, k, start, passes, threads),
            "Python": lambda: ambit.KMeans(k, n_jobs=threads, **settings).fit(rows),
            "scikit-learn": lambda: sklearn.cluster.KMeans(k, **settings).fit(rows),
            "oneDAL": lambda: daal4py.kmeans(k, passes, fptype="float", assignFlag=True).compute(rows, start),
            "faiss": lambda: faiss.Kmeans(
                rows.shape[1], k, niter=passes, min_points_per_centroid=1, max_points_per_centroid=len(rows)
            ).train(rows, init_centroids=start),
        })


def default_fit(rows: Array, k: int) -> tuple[Seconds, float]:
    """Also Ambit's squared error over that of the faster peer."""
    centres: dict[str, Array] = {}

    def fit(name: str, make: Callable[[], Any]) -> None:
        centres[name] = make().fit(rows).cluster_centers_

    seconds = race({
        "C++": lambda: bridge.fit(rows, k),
        "Python": partial(fit, "Python", lambda: ambit.KMeans(k)),
        "scikit-learn": partial(fit, "scikit-learn", lambda: sklearn.cluster.KMeans(k, n_init=10, random_state=0)),
        "oneDAL": partial(fit, "oneDAL", lambda: sklearnex.cluster.KMeans(k, n_init=10, random_state=0)),
    })
    ours, theirs = (
        cdist(rows, centres[name], "sqeuclidean").min(axis=1).sum()
        for name in ("Python", min(("scikit-learn", "oneDAL"), key=seconds.__getitem__))
    )
    return seconds, ours / theirs


def single_calls(rows: Array, k: int) -> Seconds:
    """For each sample, once the model is steady."""
    model = bare(rows, k, LONG_STREAM // 5)
    singles = [row[np.newaxis] for row in itertools.islice(rows, SINGLE_CALLS)]
    ours, theirs = (
        fed(package.MiniBatchKMeans(k, compute_labels=False), blocks_of(rows, LONG_STREAM // 25))
        for package in (ambit, sklearn.cluster)
    )
    seconds = race({
        "batch": lambda: model.learn(rows),
        "C++": lambda: model.learn_singly(rows),
        "Python": lambda: fed(ours, singles),
        "scikit-learn": lambda: fed(theirs, singles),
    })
    return {name: value / (len(rows) if name in ("batch", "C++") else len(singles)) for name, value in seconds.items()}
