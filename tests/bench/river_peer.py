"""Scores river's classifiers on one table, and prints JSON. It runs in river's own environment."""

import json
import sys
import time
from typing import Any

import numpy as np
from river import ensemble, tree


def score(model: Any, rows: list[dict[int, float]], labels: list[int], block: int) -> dict[str, float]:
    hits = 0
    start = time.perf_counter()
    for first in range(0, len(rows), block):
        pairs = list(zip(rows[first:first + block], labels[first:first + block]))
        hits += sum(model.predict_one(row) == label for row, label in pairs)
        for row, label in pairs:
            model.learn_one(row, label)
    return {"accuracy": hits / len(rows), "rate": len(rows) / (time.perf_counter() - start)}


def main(path: str, block: int) -> None:
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    rows = [dict(enumerate(row)) for row in table[:, :-1].tolist()]
    labels = table[:, -1].astype(int).tolist()
    models = {"forest": ensemble.AdaptiveRandomForestClassifier(seed=1), "tree": tree.HoeffdingTreeClassifier()}
    print(json.dumps({name: score(model, rows, labels, block) for name, model in models.items()}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
