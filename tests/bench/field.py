"""Windows and alarms on real signals, through the command line; then on generated ones, through the library."""

import csv
import gzip
import io
import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score, f1_score

ROOT = Path(__file__).resolve().parents[2]
SIGNALS = Path(os.environ.get("AMBIT_DATA", ROOT.parent / "shared/data")) / "signals"
Rows = list[dict[str, str]]


def ambit(*arguments: object, table: str = "") -> str:
    command = [str(ROOT / "build/bin/ambit"), *map(str, arguments)]
    return subprocess.run(command, input=table, text=True, check=True, capture_output=True).stdout


def parse(text: str) -> Rows:
    return list(csv.DictReader(io.StringIO(text)))


def as_table(rows: Rows) -> str:
    return "".join(",".join(row) + "\n" for row in [rows[0].keys(), *(row.values() for row in rows)])


def activities(path: Path, model: Path) -> None:
    labels = np.array([row["label"] for row in parse(gzip.decompress(path.read_bytes()).decode())])
    window = ["--window=128", "--hop=64"]
    for title, options in (("single samples", list[str]()), ("windows", window)):
        ambit("learn", path, "--ignore", "label", "-k", 6, *options, "-o", model)
        results = parse(ambit("assign", model, path))
        truth = labels[[int(row["index"]) for row in results]] if options else labels
        contexts = np.array([row["context"] for row in results])
        index = adjusted_rand_score(truth[truth != ""], contexts[truth != ""])
        print(f"imu_activity, {title}: adjusted Rand {index:.3f} at k = 6")
    accuracy = json.loads(ambit("eval", path, "--label", "label", "--block", 20, *window, "--json"))["accuracy"]
    print(f"imu_activity, windows: {accuracy:.1%} right in blocks of 20")


def faults(path: Path, model: Path) -> None:
    """SKAB's protocol: learn each run's first 400 rows, flag the rest, and pool the counts."""
    runs: dict[str, Rows] = {}
    for row in parse(gzip.decompress(path.read_bytes()).decode()):
        runs.setdefault(row.pop("run"), []).append(row)
    truth = np.array([float(row.pop("label")) == 1 for rows in runs.values() for row in rows[400:]])
    alarms: dict[float, list[bool]] = {0.7: [], 1: [], 1.4: []}
    for rows in runs.values():
        ambit("learn", "-", "--ignore", "label", "-o", model, table=as_table(rows[:400]))
        for sensitivity, flags in alarms.items():
            results = parse(ambit("assign", model, "-", "--sensitivity", sensitivity, table=as_table(rows[400:])))
            flags += [row["alarm"] == "1" for row in results]
    for sensitivity, flags in alarms.items():
        on = np.array(flags)
        print(
            f"pump_runs, sensitivity {sensitivity}: F1 {f1_score(truth, on):.3f},",
            f"{on[~truth].mean():.1%} false alarms, {1 - on[truth].mean():.1%} missed",
        )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for job, name in ((activities, "imu_activity"), (faults, "pump_runs")):
            path = SIGNALS / f"{name}.csv.gz"
            if path.exists():
                job(path, Path(folder) / "model.ambit")
            else:
                print(f"{name}: skipped, since it is not in AMBIT_DATA")
    print(subprocess.check_output(ROOT / "build/tests/bench/bench_signals", text=True), end="")


if __name__ == "__main__":
    main()
