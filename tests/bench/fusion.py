"""Local fusion beside its peers. Arguments choose among the sections: streams, experts, training."""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from bridge import DATA, ROOT, Array, best_seconds, classify_stream, print_row
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale

STREAMS = ["noaa_weather", "pendigits", "satellite", "wall_robot", "gas_drift_8of10", "occupancy", "elec2", "letter"]
STACKED = ["pendigits", "satellite", "wall_robot", "letter"]
TRAINED = [*STACKED, "noaa_weather", "elec2"]
BLOCK = 100
SHUFFLES = 5


def path_of(name: str) -> Path:
    return DATA / f"streams/{name}.csv.gz"


def read(name: str, shuffle: int | None = None) -> tuple[Array, Array]:
    table = np.loadtxt(path_of(name), delimiter=",", skiprows=1)
    if shuffle is not None:
        table = np.random.default_rng(shuffle).permutation(table)
    return table[:, :-1], table[:, -1].astype(int)


def ambit(*arguments: object) -> str:
    """What it says on standard error is shown only if it fails."""
    done = subprocess.run([ROOT / "build/bin/ambit", *map(str, arguments)], capture_output=True, text=True)
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    return done.stdout


def print_percents(title: str, shares: list[float] | Array) -> None:
    print_row(title, *(f"{100 * share:.1f}" for share in [*shares, np.mean(shares)]))


def nearest_neighbours(rows: Array, labels: Array) -> float:
    rows, hits = scale(rows), 0
    for first in range(BLOCK, len(rows), BLOCK):
        known, block = slice(max(0, first - 2000), first), slice(first, first + BLOCK)
        hits += np.sum(KNeighborsClassifier(5).fit(rows[known], labels[known]).predict(rows[block]) == labels[block])
    return hits / len(rows)


def measure_stream(name: str) -> dict[str, float]:
    rows, labels = read(name)
    evaluate = ("eval", path_of(name), "--label", "label", "--block", BLOCK, "--json")
    report = json.loads(ambit(*evaluate))
    river = json.loads(subprocess.check_output(
        [ROOT / "build/river/bin/python", "-B", ROOT / "tests/bench/river_peer.py", path_of(name), str(BLOCK)]))
    return {
        "Ambit": report["accuracy"],
        "Ambit's global classifier": report["global"]["accuracy"],
        "river's adaptive random forest": river["forest"]["accuracy"],
        "river's Hoeffding tree": river["tree"]["accuracy"],
        "5 nearest of the last 2,000, scaled beforehand": nearest_neighbours(rows, labels),
        "rows": len(rows),
        "forest": river["forest"]["rate"],
        "library": len(rows) / best_seconds(lambda: classify_stream(rows, labels, BLOCK), 3),
        "ambit eval": len(rows) / best_seconds(lambda: ambit(*evaluate), 3),
        "bytes": classify_stream(rows[:1], labels[:1], BLOCK),
    }


def streams() -> None:
    results = [measure_stream(name) for name in STREAMS]
    column = {key: np.array([result[key] for result in results]) for key in results[0]}
    print_row("Accuracy %", *(name[:10] for name in STREAMS), "mean")
    titles = list(column)[:5]
    for title in titles:
        print_percents(title, column[title])
    print_percents("Ambit less the best peer", column["Ambit"] - np.max([column[key] for key in titles[2:]], axis=0))
    print_row("Forest, samples a second", *(f"{rate:.0f}" for rate in column["forest"]))
    for interface in ("library", "ambit eval"):
        pooled = np.sum(column["rows"] / column["forest"]) / np.sum(column["rows"] / column[interface])
        ratios = [*(column[interface] / column["forest"]), pooled]
        print_row(f"{interface}, over the forest; last, all rows", *(f"{ratio:.0f}x" for ratio in ratios))
    print_row("Model, KiB", *(f"{size / 1024:.0f}" for size in column["bytes"]))


def write_table(path: Path, rows: Array, labels: Array, scores: list[Array] | None = None) -> Path:
    names = [f"x{i}" for i in range(rows.shape[1])] + ["label"]
    names += [f"e{expert}:{label}" for expert, part in enumerate(scores or []) for label in range(part.shape[1])]
    table = np.column_stack([rows, labels, *(scores or [])])
    np.savetxt(path, table, fmt="%.8g", delimiter=",", header=",".join(names), comments="")
    return path


def assign(model: Path, table: Path) -> Array:
    """Columns: the context and the label."""
    return np.loadtxt(ambit("assign", model, table).splitlines(), int, delimiter=",", skiprows=1, usecols=(0, 4))


def stacking_errors(name: str, shuffle: int, folder: Path) -> dict[str, float]:
    """A third of the rows trains the experts, a third their fusion, and a third is held out."""
    rows, labels = read(name, shuffle)
    labels = np.unique(labels, return_inverse=True)[1]
    first, second, held = np.array_split(np.arange(len(rows)), 3)
    scaled = scale(rows)
    scores = [
        LogisticRegression(max_iter=300).fit(part[first], labels[first]).predict_proba(part)
        for part in np.array_split(scaled, 3, axis=1)
    ]

    def error(answers: Array) -> float:
        return float(np.mean(answers != labels[held]))

    def stacked(inputs: Array) -> float:
        return error(LogisticRegression(max_iter=500).fit(inputs[second], labels[second]).predict(inputs[held]))

    def table(part: Array, given: list[Array]) -> Path:
        return write_table(folder / "table.csv", rows[part], labels[part], [each[part] for each in given])

    model = folder / "model"
    learn = ("learn", table(second, scores), "--label", "label", "--experts", "e0,e1,e2", "-k", 16, "-o", model)
    best_of = {each["id"]: int(each["best_expert"][1]) for each in json.loads(ambit(*learn, "--json"))["contexts"]}
    contexts, answers = assign(model, table(held, scores)).T
    best = np.zeros(len(rows), int)
    best[held] = [best_of[context] for context in contexts]
    best_only = [np.where(best[:, None] == expert, each, np.nan) for expert, each in enumerate(scores)]
    return {
        "Ambit": error(answers),
        "Global stacking": stacked(np.hstack(scores)),
        "Global stacking of log scores and channels": stacked(np.hstack([np.log(np.hstack(scores) + 1e-4), scaled])),
        "Each context's best expert": error(np.array(scores)[best[held], held].argmax(axis=1)),
        "Ambit, given only that expert": error(assign(model, table(held, best_only))[:, 1]),
    }


def mean_errors(runs: list[list[dict[str, float]]]) -> dict[str, Array]:
    """`runs` has a list of shuffles for each set. Prints each kind of error, too."""
    errors = {key: np.array([np.mean([run[key] for run in shuffles]) for shuffles in runs]) for key in runs[0][0]}
    for title, shares in errors.items():
        print_percents(title, shares)
    return errors


def experts(folder: Path) -> None:
    print_row("Three experts: held-out error %", *(name[:10] for name in STACKED), "mean")
    errors = mean_errors([[stacking_errors(name, shuffle, folder) for shuffle in range(SHUFFLES)] for name in STACKED])
    print_percents("Fewer errors than global stacking", 1 - errors["Ambit"] / errors["Global stacking"])
    print_percents("...of log scores and channels", 1 - errors["Ambit"] / list(errors.values())[2])


def training_errors(name: str, shuffle: int, most_rows: int | None, folder: Path) -> dict[str, float]:
    rows, labels = read(name, shuffle)
    split = len(rows) * 7 // 10
    known = write_table(folder / "known.csv", rows[:split][:most_rows], labels[:split][:most_rows])
    held = write_table(folder / "held.csv", rows[split:], labels[split:])

    def error(*command: str) -> float:
        ambit(*command, known, "--label", "label", "-k", 6, "--algorithm", "fuzzy", "-o", folder / "model")
        return float(np.mean(assign(folder / "model", held)[:, 1] != labels[split:]))

    return {
        f"{command}{suffix}": error(command, *flags.split())
        for command in ("fit", "learn") for suffix, flags in (("", ""), (", trained", "--error-trained"))
    }


def training(folder: Path) -> None:
    for most_rows in (None, 3000):
        title = f"k = 6, from {most_rows or '70% of the'} rows: held-out error %"
        print_row(title, *(name[:10] for name in TRAINED), "mean")
        errors = mean_errors(
            [[training_errors(name, shuffle, most_rows, folder) for shuffle in range(SHUFFLES)] for name in TRAINED])
        for command in ("fit", "learn"):
            print_percents(f"Fewer errors with {command}", 1 - errors[f"{command}, trained"] / errors[command])
        print()


def main(wanted: list[str]) -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sections = {"streams": partial(streams), "experts": partial(experts, folder),
                    "training": partial(training, folder)}
        for section in wanted or sections:
            sections[section]()
            print()


if __name__ == "__main__":
    main(sys.argv[1:])
