"""`ambit fit` beside scikit-learn, and the contexts for local fusion beside each other.

Arguments choose among the sections: kmeans, contexts, timing, commands.
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from bridge import DATA, ROOT, best_seconds, print_row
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
COMMANDS = [
    "learn FILE --ignore label -k 8 -o FILE.plain",
    "learn FILE --ignore label",
    "learn FILE --ignore label --window 64",
    "learn FILE --ignore label --half-life 1000",
    "learn FILE --label label -k 8 -o FILE.taught",
    "fit FILE --ignore label -k 8",
    "fit FILE --ignore label",
    "assign FILE.plain FILE",
    "assign FILE.plain FILE --keep",
    "assign FILE.taught FILE",
    "eval FILE --label label",
    "plot FILE --ignore label -o FILE.svg",
    "show FILE.plain",
    "merge FILE.plain FILE.plain -o FILE.merged",
    "export --c FILE.taught --name model",
]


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

    print_row("Error over KMeans(n_init=10), at k =", 4, 8, 16, 32)
    for name in LOGS:
        rows, labels = read(name)
        rows = scale(rows).astype(np.float32).astype(float)
        path = write_table(folder / "table.csv", rows, labels)
        ratios = []
        for k in (4, 8, 16, 32):
            fit = json.loads(ambit("fit", path, "--ignore", "label", "-k", k, "--scale", "none", "--json"))
            ratios.append(fit["objective"] / KMeans(k, n_init=10, random_state=0).fit(rows).inertia_)
        print_row(name, *(f"{ratio:.4f}" for ratio in ratios))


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


def commands(folder: Path) -> None:
    sizes = (2000, 100_000, 1_000_000)
    random = np.random.default_rng(0)
    groups = np.repeat(random.integers(0, 8, sizes[-1] // 50), 50)
    rows = (random.normal(size=(8, 16))[groups] + random.normal(size=(len(groups), 16))).round(4)
    labels = ((rows[:, -1] > 0) == (groups % 2 == 0)).astype(int)
    tables = [write_table(folder / f"{size}.csv", rows[:size], labels[:size]) for size in sizes]
    print_row("Milliseconds, for so many rows", *sizes)
    for command in COMMANDS:
        runs = (partial(ambit, *command.replace("FILE", str(table)).split()) for table in tables)
        print_row(command, *(f"{1e3 * best_seconds(run, 2):.0f}" for run in runs))


def main(wanted: list[str]) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sections = {"kmeans": partial(kmeans, folder), "contexts": partial(contexts, folder), "timing": partial(timing),
                    "commands": partial(commands, folder)}
        for section in wanted or sections:
            sections[section]()
            print(flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
