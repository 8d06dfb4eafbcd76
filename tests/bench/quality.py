"""How one pass compares with batch k-means on all the data, and how steady the contexts are.

Arguments choose sections by name; the default is all of them.
"""

import sys
from collections.abc import Iterator
from functools import cache

import numpy as np
from bridge import DATA, Array, Model, best_seconds, learned, print_row
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

KS = (8, 16, 32)
LOGS = sorted(path.name.split(".")[0] for path in DATA.glob("streams/*.csv.gz") if "synthetic" not in path.name)


@cache
def table(name: str) -> tuple[Array, Array]:
    """Samples and labels."""
    rows = np.loadtxt(DATA / f"{name}.csv.gz", delimiter=",", skiprows=1)
    return rows[:, :-1].astype(np.float32), rows[:, -1]


def logs() -> Iterator[tuple[str, Array]]:
    return ((name, table(f"streams/{name}")[0]) for name in LOGS)


def error_ratio(rows: Array, model: Model) -> float:
    """Squared error over that of KMeans(n_init=10), both on the standardised rows."""
    rows = rows.astype(float)
    mean, deviation = rows.mean(axis=0), np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0), np.inf)
    standard = (rows - mean) / deviation
    batch = KMeans(model.shape[0], n_init=10, random_state=0).fit(standard.astype(np.float32))
    return cdist(standard, (model.centroids() - mean) / deviation, "sqeuclidean").min(axis=1).sum() / batch.inertia_


def summarise(title: str, ratios: list[float]) -> None:
    print(f"{title}: mean {np.mean(ratios):.3f}, 95% under {np.quantile(ratios, 0.95):.3f}, worst {max(ratios):.3f}")


def missed(found: Array, truth: Array) -> int:
    """The centroid index: centres of one side that none of the other is nearest to."""
    distances = cdist(found, truth)
    return max(len(truth) - len(set(distances.argmin(axis=1))), len(found) - len(set(distances.argmin(axis=0))))


def shapes() -> None:
    """Published shapes, unscaled, 10 seeds each sorted by class and shuffled"""
    print_row("", "missed", "fuzzy", "clusters", "without k", "fuzzy")
    for name in ("s1", "s3", "a3", "unbalance", "birch1"):
        rows, labels = table(f"shapes/{name}")
        truth = np.array([rows[labels == label].mean(axis=0) for label in np.unique(labels)])
        runs = [
            (seed, order)
            for seed in range(1, 11)
            for order in (np.argsort(labels, kind="stable"), np.random.default_rng(seed).permutation(len(rows)))
        ]

        def found(k: int, fuzzy: bool) -> list[Array]:
            return [learned(rows[order], k, fuzzy=fuzzy, scaled=False, seed=seed).centroids() for seed, order in runs]

        misses = [sum(missed(centres, truth) for centres in found(len(truth), fuzzy)) for fuzzy in (False, True)]
        counts = [sorted(map(len, found(0, fuzzy))) for fuzzy in (False, True)]
        print_row(name, *misses, len(truth), *(f"{count[0]}-{count[-1]}" for count in counts))


def streams() -> None:
    """Real logs in file order, read live at each tenth and then settled"""
    print_row("", "settled", "live mean", "live worst", "flagged")
    settled, live = [], []
    for name, rows in logs():
        for k in KS:
            model, flagged = Model(rows.shape[1], k), np.zeros(0, bool)
            for part in np.array_split(rows, 10):
                flagged = np.append(flagged, model.learn(part))
                live.append(error_ratio(rows[: len(flagged)][~flagged], model))
            settled.append(error_ratio(rows[~flagged], model.settle()))
            figures = (settled[-1], np.mean(live[-10:]), max(live[-10:]))
            print_row(f"{name}, k={k}", *(f"{figure:.3f}" for figure in figures), f"{flagged.mean():.2%}")
    summarise("settled", settled)
    summarise("live", live)


def looped() -> None:
    """Each log looped to 50 million samples, then 1,000 of a regime 10 deviations away, then one more lap"""
    print_row("", "live", "settled", "rare kept")
    live, settled = [], []
    for name, rows in logs():
        for k in KS:
            model = Model(rows.shape[1], k)
            for _ in range(50_000_000 // len(rows) + 1):
                usual = rows[~model.learn(rows)]
            live.append(error_ratio(usual, model))
            settled.append(error_ratio(usual, model.settle()))
            noise = np.random.default_rng(k).standard_normal((1000, rows.shape[1]))
            rare = usual.mean(axis=0) + usual.std(axis=0) * (10 + 0.3 * noise)
            model.learn(np.concatenate([rare, rows]))
            own = np.isin(model.settle().assign(usual), model.assign(rare)).mean() < 0.001
            print_row(f"{name}, k={k}", f"{live[-1]:.3f}", f"{settled[-1]:.3f}", own)
    summarise("live", live)
    summarise("settled", settled)


def slow() -> None:
    """A fast sensor on a slow process: each row 300 times with noise, against the same samples shuffled"""
    print_row("", *(f"{what} k={k}" for k in KS for what in ("speed", "error")))
    for name, rows in logs():
        rows = rows[: 1_000_000 // rows.shape[1]]
        random = np.random.default_rng(1)
        dwelling = np.repeat(rows, 300, axis=0)
        noise = 0.005 * (np.quantile(rows, 0.99, axis=0) - np.quantile(rows, 0.01, axis=0))
        dwelling += noise.astype(np.float32) * random.standard_normal(dwelling.shape, np.float32)
        steady = random.permutation(dwelling)
        cells = []
        for k in KS:
            seconds = [best_seconds(lambda: Model(rows.shape[1], k).learn(order), 3) for order in (steady, dwelling)]
            cells += [f"{seconds[0] / seconds[1]:.2f}", f"{error_ratio(dwelling[::100], learned(dwelling, k)):.3f}"]
        print_row(name, *cells)


def mixture(groups: int, channels: int, random: np.random.Generator) -> Array:
    """300 samples for each group in turn, their centres at least 8 deviations apart."""
    centres: list[Array] = []
    while len(centres) < groups:
        centre = random.uniform(0, 16 * groups ** (1 / channels), channels)
        if all(np.linalg.norm(centre - other) > 8 for other in centres):
            centres.append(centre)
    return np.repeat(centres, 300, axis=0) + random.standard_normal((300 * groups, channels))


def counting() -> None:
    """Without k"""
    random = np.random.default_rng(1)
    right = [
        len(learned(order, fuzzy=fuzzy).centroids()) == groups
        for groups in range(1, 21)
        for channels in (2, 3, 4, 8, 16, 32, 64)
        for rows in [mixture(groups, channels, random)]
        for order in (rows, random.permutation(rows))
        for fuzzy in (False, True)
    ]
    print(f"1 to 20 separated groups in 2 to 64 channels: {sum(right)} of {len(right)} counted right")
    print("contexts at each tenth of a log | settled | their range over two more laps")
    for fuzzy in (False, True):
        for name, rows in logs():
            model, counts = Model(rows.shape[1], fuzzy=fuzzy), []
            for tenth, part in enumerate(3 * np.array_split(rows, 10), 1):
                model.learn(part)
                counts.append(len(model.centroids()))
                if tenth == 10:
                    settled = len(model.settle().centroids())
            title = f"{name}{', fuzzy' * fuzzy}"
            print(f"{title:<24}", *counts[:10], f"| {settled} | {min(counts[10:])}-{max(counts[10:])}")


def drift() -> None:
    """Two drifting classes, k=2, half-life 200: distance of the centroids from the last 400 samples' class means"""
    rows, labels = table("streams/synthetic_2cdt")
    for fuzzy in (False, True):
        model, lags, pairs = Model(2, 2, fuzzy, half_life=200), [], set()
        for part, classes in zip(np.split(rows, 40), np.split(labels, 40)):
            model.learn(part)
            means = np.array([part[classes == label].mean(axis=0) for label in np.unique(classes)])
            lags.append(cdist(means, model.centroids()).min(axis=1).max())
            pairs.add(tuple(model.assign(means)))
        travel = np.linalg.norm(np.ptp([part.mean(axis=0) for part in np.split(rows, 40)], axis=0))
        print(f"{'fuzzy' if fuzzy else 'k-means'}: median {np.median(lags):.2f}, worst {max(lags):.2f}, "
              f"while the classes move by {travel:.1f}; {len(pairs)} pair(s) of ids for the classes")


def identity() -> None:
    """Median share of the samples so far whose id changes across the 16 samples around a reorganisation"""
    print_row("", *(f"k={k}" for k in KS), "without k")
    every, eventful = [], []
    for name, rows in logs():
        cells = []
        for k in (*KS, 0):
            model, changes = Model(rows.shape[1], k), []
            model.learn(rows[:64])
            for end in range(64, len(rows), 16):
                probes = rows[: end: end // 500 + 1]
                before, reorganisations, events = model.assign(probes), model.reorganisations(), model.events()
                model.learn(rows[end:][:16])
                if model.reorganisations() != reorganisations:
                    changes.append(np.mean(model.assign(probes) != before))
                    eventful += changes[-1:] if model.events() != events else []
            every += changes
            cells.append(f"{np.median(changes):.1%}")
        print_row(name, *cells)
    print(f"all {len(every)} reorganisations: {np.median(every):.1%}; "
          f"the {len(eventful)} with a birth, split or merge: {np.median(eventful):.1%}")


def glitches() -> None:
    """The four glitches of eeg_eye"""
    rows = table("streams/eeg_eye")[0]
    known = np.array([899, 10387, 11510, 13180]) - 1
    for fuzzy in (False, True):
        for k in (*KS, 0):
            model = Model(rows.shape[1], k, fuzzy)
            flagged = model.learn(rows)
            usual = np.delete(rows, known, axis=0)
            centroids = model.settle().centroids()
            inside = np.all((usual.min(axis=0) <= centroids) & (centroids <= usual.max(axis=0)))
            print(f"k={k or 'auto'}{', fuzzy' * fuzzy}: {flagged[known].sum()} flagged, and "
                  f"{flagged.sum() - flagged[known].sum()} others; centroids within the other rows' range: {inside}")


def shards() -> None:
    """Eight consecutive shards of each log, learned apart and merged"""
    print_row("", *(f"k={k}" for k in KS))
    ratios = []
    for name, rows in logs():
        for k in KS:
            models = [Model(rows.shape[1], k) for _ in range(8)]
            flagged = np.concatenate([model.learn(part) for model, part in zip(models, np.array_split(rows, 8))])
            for model in models[1:]:
                models[0].merge(model.settle())
            ratios.append(error_ratio(rows[~flagged], models[0]))
        print_row(name, *(f"{ratio:.3f}" for ratio in ratios[-len(KS):]))
    summarise("merged", ratios)


def cost() -> None:
    """Nanoseconds per call, one sample at a time, k=32; each call's least of 3 runs, reading the clock included"""
    print_row("", "median", "99.99%", "over median", "worst", "KiB")
    for fuzzy in (False, True):
        for name, rows in logs():
            times = np.empty((3, len(rows)), np.float32)
            for run in times:
                model = Model(rows.shape[1], 32, fuzzy)
                model.learn_singly(rows, run)
            median, tail, worst = np.quantile(times.min(axis=0), [0.5, 0.9999, 1])
            figures = (median, tail, tail / median, worst, model.size_in_bytes() / 1024)
            print_row(f"{name}{', fuzzy' * fuzzy} ({rows.shape[1]} channels)", *map(round, figures))


if __name__ == "__main__":
    if not LOGS:
        sys.exit(f"skipped: there are no data sets in {DATA}; set AMBIT_DATA")
    for section in (shapes, streams, looped, slow, counting, drift, identity, glitches, shards, cost):
        if section.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            print(f"\n== {section.__name__}: {section.__doc__}", flush=True)
            section()
