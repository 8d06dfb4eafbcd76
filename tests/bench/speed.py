"""Ambit's speed over its fastest peer's, in one run, with default settings and equal numbers of threads.

Arguments choose the data, as CHANNELSxCONTEXTS or the name of a log, and the jobs; by default it takes all.
"""

from __future__ import annotations

import argparse
import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import bridge
import contests
import matplotlib.pyplot as plt
import numpy as np
import threadpoolctl
from bridge import ROOT, Array
from contests import OURS, Seconds
from matplotlib.ticker import LogLocator, NullLocator
from quality import LOGS, table
from sklearn.preprocessing import scale

SHAPES = ["3x8", "5x7", "8x16", "16x32", "32x64", "37x100", "128x64", "128x256"]
ROWS = 131_072
LOG_CONTEXTS = 16
# oneDAL has no such switch, but takes AVX-512 only on Intel's CPUs.
WITHOUT_AVX512 = {
    "OPENBLAS_CORETYPE": "Haswell",
    # With the blocks that it would choose for a larger cache, that kernel overruns its stack.
    "OPENBLAS_L2_SIZE": "512",
    "FAISS_OPT_LEVEL": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}


@dataclass
class Job:
    title: str
    time: Callable[[Array, int], Seconds]
    # The ratios to reach up to 16 channels, and above.
    targets: tuple[float, float | None]


def default_fit(rows: Array, k: int) -> Seconds:
    seconds, error = contests.default_fit(rows, k)
    print(f"  the default fit has {error:.4f} times the peer's error")
    return seconds


JOBS = {
    "assign": Job("Assign", contests.assign, (3, 2)),
    "learn": Job("Learn 5 million", contests.learn, (10, 3)),
    "short": Job("20,000 and settle", partial(contests.learn, samples=contests.SHORT_STREAM, settles=True), (1, None)),
    "fuzzy": Job("Fuzzy learn", contests.fuzzy, (30, 15)),
    "lloyd": Job("Lloyd", partial(contests.lloyd, threads=1), (2, 2)),
    "lloyd2": Job("Lloyd, 2 threads", partial(contests.lloyd, threads=2), (2, 2)),
    "fit": Job("Default fit", default_fit, (3, 3)),
}


@dataclass
class Result:
    data: str
    job: Job
    ratios: list[float]
    target: float | None


def data_named(name: str) -> tuple[Array, int]:
    """A log, standardised, or samples from k overlapping Gaussians."""
    if name in LOGS:
        return np.ascontiguousarray(scale(table(f"streams/{name}")[0].astype(float)), np.float32), LOG_CONTEXTS
    channels, k = map(int, name.split("x"))
    random = np.random.default_rng(channels * 1000 + k)
    centres = random.standard_normal((k, channels), np.float32)
    return centres[random.integers(0, k, ROWS)] + random.standard_normal((ROWS, channels), np.float32), k


def measure(name: str, jobs: list[Job]) -> list[Result]:
    rows, k = data_named(name)
    print(f"{name}: {len(rows)} rows of {rows.shape[1]} channels, {k} contexts", flush=True)
    results = []
    for job in jobs:
        seconds = job.time(rows, k)
        print(f"  {job.title}, ms:", ", ".join(f"{who} {1e3 * time:.3g}" for who, time in seconds.items()), flush=True)
        peer = min(time for who, time in seconds.items() if who not in OURS)
        results.append(Result(name, job, [peer / seconds[who] for who in OURS], job.targets[rows.shape[1] > 16]))
    return results


def print_table(results: list[Result], jobs: list[Job]) -> None:
    print("\nFrom C++ and from Python. A star marks a missed target.\n")
    print("| |", " | ".join(job.title for job in jobs), "|\n|" + " --- |" * (1 + len(jobs)))
    for name in dict.fromkeys(result.data for result in results):
        cells = (
            ", ".join(f"{ratio:.{1 if ratio < 10 else 0}f}{'*' * (ratio < (result.target or 0))}" if ratio >= 1
                      else f"{ratio:.2f}{'*' * bool(result.target)}" for ratio in result.ratios)
            for result in results if result.data == name
        )
        print(f"| {name} |", " | ".join(cells), "|")


def draw(results: list[Result], jobs: list[Job], path: str) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "font.size": 8})
    names = list(dict.fromkeys(result.data for result in results))
    figure, panels = plt.subplots(1, len(jobs), sharey=True, squeeze=False, figsize=(11, 4.6), layout="constrained")
    for job, panel in zip(jobs, panels[0]):
        own = [result for result in results if result.job is job]
        panel.axvspan(0.01, 1, color="mistyrose")
        panel.plot([result.target or np.nan for result in own], names, "k|", markersize=12, label="target")
        for place, (who, marker) in enumerate(zip(OURS, "ox")):
            panel.plot([result.ratios[place] for result in own], names, marker, markersize=4, label=who)
        ratios = [ratio for result in own for ratio in result.ratios]
        panel.set(title=job.title, xscale="log", xlim=(min(0.7, 0.7 * min(ratios)), 1.5 * max(ratios)))
        panel.xaxis.set(major_locator=LogLocator(subs=(1, 3)), major_formatter="{x:g}", minor_locator=NullLocator())
    panels[0][0].invert_yaxis()
    figure.supxlabel("Times the speed of the fastest peer. In the shade Ambit is slower.")
    figure.legend(*panels[0][0].get_legend_handles_labels(), loc="outside upper right", ncols=3, frameon=False)
    figure.savefig(ROOT / path, metadata={"Date": None})


def print_single_calls() -> None:
    seconds = contests.single_calls(*data_named("16x32"))
    print(f"\nOne sample a call at 16x32: {1e9 * seconds['C++']:.0f} ns from C++, which is"
          f" {seconds['C++'] / seconds['batch']:.1f} times its share of a batch; {1e6 * seconds['Python']:.2f} us from"
          f" Python, which is {seconds['scikit-learn'] / seconds['Python']:.0f} times as fast as scikit-learn")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"data, or of the jobs {', '.join(JOBS)}")
    parser.add_argument("--avx2", action="store_true", help="switch AVX-512 off for all")
    parser.add_argument("--chart", help="draw the ratios into this file")
    options = parser.parse_args()
    names = [name for name in options.names if name not in JOBS]
    if unknown := [name for name in names if name not in LOGS and not re.fullmatch(r"\d+x\d+", name)]:
        parser.error(f"there is no job or log {unknown[0]}")
    if options.avx2 and not WITHOUT_AVX512.items() <= os.environ.items():
        os.execve(sys.executable, sys.orig_argv, os.environ | WITHOUT_AVX512)
    print("Ambit:", bridge.choose_kernels(without_avx512=options.avx2))
    for pool in threadpoolctl.threadpool_info():
        print(f"{pool['internal_api']}: {pool['num_threads']} thread", pool.get("architecture", ""))

    jobs = [JOBS[name] for name in options.names if name in JOBS] or list(JOBS.values())
    with contests.peer_threads(1):
        results = [result for name in names or SHAPES + LOGS for result in measure(name, jobs)]
        print_table(results, jobs)
        print_single_calls()
    if options.chart:
        draw(results, jobs, options.chart)


if __name__ == "__main__":
    main()
