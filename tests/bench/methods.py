"""`ambit fit` beside scikit-learn, and the contexts for local fusion beside each other.

Arguments choose among the sections: kmeans, contexts, timing.
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from bridge import DATA, ROOT, print_row
from fusion import TRAINED, ambit, assign, mean_errors, read, write_table
from quality import LOGS, missed
from sklearn.cluster import KMeans
from sklearn.preprocessing import scale

SHAPES = ["s1", "s3", "a3", "unbalance", "birch1"]
CONTEXTS = {
    "kmeans": "",
    "fuzzy": "--algorithm fuzzy",
    "supervised": "--algorithm supervised",
    "wcd": "--algorithm wcd",
    "fuzzy, error-trained": "--algorithm fuzzy --error-trained",
}


def kmeans(folder: Path) -> None:
    print_row("Missed clusters in 5 seeds", *SHAPES)
    counts = []
    for name in SHAPES:
        path = DATA / f"shapes/{name}.csv.gz"
        table = np.loadtxt(path, delimiter=",", skiprows=1)
        truth = np.array([table[table[:, -1] == label, :-1].mean(axis=0) for label in np.unique(table[:, -1])])
        fits = [json.loads(ambit("fit", path, "--ignore", "label", "-k", len(truth), "--seed", seed, "--json"))
                for seed in range(5)]
        counts.append(sum(missed(np.array([c["centroid"] for c in fit["contexts"]]), truth) for fit in fits))
    print_row("", *counts)

    print_row("Over KMeans(n_init=10): error at k = 4, 8, 16, 32", "", "", "", "", "speed")
    for name in LOGS:
        rows, labels = read(name)
        rows = scale(rows).astype(np.float32).astype(float)
        path = write_table(folder / "table.csv", rows, labels)
        ratios, ours, theirs = [], 0.0, 0.0
        for k in (4, 8, 16, 32):
            start = time.perf_counter()
            fit = json.loads(ambit("fit", path, "--ignore", "label", "-k", k, "--scale", "none", "--json"))
            middle = time.perf_counter()
            ratios.append(fit["objective"] / KMeans(k, n_init=10, random_state=0).fit(rows).inertia_)
            ours, theirs = ours + middle - start, theirs + time.perf_counter() - middle
        print_row(name, *(f"{ratio:.4f}" for ratio in ratios), f"{theirs / ours:.1f}x")


def held_out_errors(name: str, shuffle: int, folder: Path) -> dict[str, float]:
    rows, labels = read(name, shuffle)
    split = len(rows) * 7 // 10
    known = write_table(folder / "known.csv", rows[:split], labels[:split])
    held = write_table(folder / "held.csv", rows[split:], labels[split:])
    errors = {}
    for title, options in CONTEXTS.items():
        ambit("fit", known, "--label", "label", "-k", 6, *options.split(), "-o", folder / "model")
        errors[title] = float(np.mean(assign(folder / "model", held)[:, 1] != labels[split:]))
    return errors


def contexts(folder: Path) -> None:
    print_row("k = 6: held-out error %", *(name[:10] for name in TRAINED), "mean")
    mean_errors([[held_out_errors(name, shuffle, folder) for shuffle in range(5)] for name in TRAINED])


def timing() -> None:
    subprocess.run([ROOT / "build/tests/bench/bench_timing"], check=True)


def main(wanted: list[str]) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sections = {"kmeans": partial(kmeans, folder), "contexts": partial(contexts, folder), "timing": partial(timing)}
        for section in wanted or sections:
            sections[section]()
            print(flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
