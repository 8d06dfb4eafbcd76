"""Ambit's speed over its peers', in one run, on one thread, with default settings."""

import sys
from collections.abc import Callable

import daal4py
import faiss
import numpy as np
import skfuzzy
import sklearn.cluster
import sklearnex.cluster
import threadpoolctl
from bridge import BLOCK, Array, Model, best_seconds, learned, print_row

SHAPES = [(3, 8), (8, 16), (16, 32), (32, 64), (128, 64), (128, 256)]
ROWS = 131_072
LAPS = 39  # Just over 5 million samples.
SHORT = 20_480
FUZZY_PEER_ROWS = 32_768


def overlapping_gaussians(channels: int, k: int) -> Array:
    random = np.random.default_rng(channels * 1000 + k)
    centres = random.standard_normal((k, channels), np.float32)
    return centres[random.integers(0, k, ROWS)] + random.standard_normal((ROWS, channels), np.float32)


def rate(samples: int, work: Callable[[], object], repeats: int) -> float:
    return samples / best_seconds(work, repeats) / 1e6


def assign_rates(rows: Array, k: int) -> dict[str, float]:
    model = learned(rows[:SHORT], k)
    centres = model.centroids().astype(np.float32)
    index = faiss.IndexFlatL2(rows.shape[1])
    index.add(centres)
    plain, accelerated = (
        package.KMeans(k, init=centres, n_init=1, max_iter=1).fit(rows[:SHORT])
        for package in (sklearn.cluster, sklearnex.cluster)
    )
    direct = daal4py.kmeans(k, 0, fptype="float", assignFlag=True)
    return {
        "assign: Ambit": rate(ROWS, lambda: model.assign(rows), 15),
        "assign: scikit-learn": rate(ROWS, lambda: plain.predict(rows), 15),
        "assign: oneDAL": max(
            rate(ROWS, lambda: accelerated.predict(rows), 15), rate(ROWS, lambda: direct.compute(rows, centres), 15)
        ),
        "assign: faiss": rate(ROWS, lambda: index.search(rows, 1), 15),
    }


def learn_rates(rows: Array, k: int) -> dict[str, float]:
    def ambit(fuzzy: bool) -> None:
        model = Model(rows.shape[1], k, fuzzy)
        for _ in range(LAPS):
            model.learn(rows)

    def partial_fit(samples: int) -> None:
        peer = sklearn.cluster.MiniBatchKMeans(k, compute_labels=False, random_state=0)
        for first in range(0, samples, BLOCK):
            peer.partial_fit(rows[first % ROWS:][:BLOCK])

    # Five passes from given memberships, so that its set-up hardly counts.
    columns = rows[:FUZZY_PEER_ROWS].T.astype(float)
    start = np.random.default_rng(0).dirichlet(np.ones(k), FUZZY_PEER_ROWS).T
    steady = learned(rows, k)
    return {
        "learn: Ambit": rate(LAPS * ROWS, lambda: ambit(False), 3),
        "learn: partial_fit": rate(LAPS * ROWS, lambda: partial_fit(LAPS * ROWS), 3),
        "first 20,000 and settle: Ambit": rate(SHORT, lambda: learned(rows[:SHORT], k), 3),
        "first 20,000: partial_fit": rate(SHORT, lambda: partial_fit(SHORT), 3),
        "fuzzy: Ambit": rate(LAPS * ROWS, lambda: ambit(True), 3),
        "fuzzy: scikit-fuzzy": rate(5 * FUZZY_PEER_ROWS, lambda: skfuzzy.cmeans(columns, k, 2, 0, 5, init=start), 3),
        "learn, one sample a call: Ambit": rate(ROWS, lambda: steady.learn_singly(rows), 5),
    }


def main(shapes: list[tuple[int, int]]) -> None:
    daal4py.daalinit(1)
    faiss.omp_set_num_threads(1)
    for pool in threadpoolctl.threadpool_info():
        print(f"{pool['internal_api']} {pool['version']}: {pool['num_threads']} thread, {pool.get('architecture', '')}")

    results = []
    for channels, k in shapes:
        print(f"timing {channels} channels by {k} contexts", file=sys.stderr)
        rows = overlapping_gaussians(channels, k)
        results.append(assign_rates(rows, k) | learn_rates(rows, k))

    print_row("million samples a second", *(f"{channels} x {k}" for channels, k in shapes))
    for name in results[0]:
        print_row(name, *(f"{result[name]:.3g}" for result in results))
    print_row("\nratios")
    for title, ours, peers in [
        ("assign, over the best peer", "assign: Ambit", ["assign: scikit-learn", "assign: oneDAL", "assign: faiss"]),
        ("learn 5 million, over partial_fit", "learn: Ambit", ["learn: partial_fit"]),
        ("first 20,000 and settle, over partial_fit", "first 20,000 and settle: Ambit", ["first 20,000: partial_fit"]),
        ("fuzzy learn, over a scikit-fuzzy pass", "fuzzy: Ambit", ["fuzzy: scikit-fuzzy"]),
    ]:
        print_row(title, *(f"{result[ours] / max(result[peer] for peer in peers):.3g}x" for result in results))


if __name__ == "__main__":
    # Other shapes can be given as CHANNELSxCONTEXTS.
    main([(int(shape.split("x")[0]), int(shape.split("x")[1])) for shape in sys.argv[1:]] or SHAPES)
