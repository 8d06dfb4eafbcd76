"""Ambit's model, through bridge.cpp, and what the benchmarks need beside it."""

from __future__ import annotations

import ctypes
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ.get("AMBIT_DATA", ROOT.parent / "shared/data"))
BLOCK = 1024

_library = ctypes.CDLL(str(ROOT / "build/tests/bench/libbench_bridge.so"))


def _call(name: str, *arguments: int | float | Array | None) -> int:
    """Whole numbers and arrays both travel as machine words."""
    function = getattr(_library, name)
    function.restype = ctypes.c_size_t
    words = [value.ctypes.data if isinstance(value, np.ndarray) else value or 0 for value in arguments]
    return function(*(
        ctypes.c_double(word) if isinstance(value, float) else ctypes.c_size_t(int(word))
        for word, value in zip(words, arguments)
    ))


def _floats(rows: Array) -> Array:
    return np.ascontiguousarray(rows, np.float32)


class Model:
    def __init__(
        self, channels: int, k: int = 0, fuzzy: bool = False, scaled: bool = True, half_life: float = 0, seed: int = 1
    ) -> None:
        self.shape = (k or 32, channels)
        self.handle = _call("create", channels, k, fuzzy, scaled, float(half_life), seed)

    def __del__(self) -> None:
        _call("destroy", self.handle)

    def learn(self, rows: Array) -> Array:
        """Returns which rows were flagged."""
        flagged = np.empty(len(rows), bool)
        _call("learn", self.handle, _floats(rows), len(rows), BLOCK, flagged)
        return flagged

    def learn_singly(self, rows: Array, nanoseconds: Array | None = None) -> None:
        _call("learn_singly", self.handle, _floats(rows), len(rows), nanoseconds)

    def assign(self, rows: Array) -> Array:
        ids = np.empty(len(rows), np.uint64)
        _call("assign", self.handle, _floats(rows), len(rows), ids)
        return ids

    def settle(self) -> Model:
        _call("settle", self.handle)
        return self

    def merge(self, other: Model) -> None:
        _call("merge", self.handle, other.handle)

    def events(self) -> int:
        return _call("events", self.handle)

    def reorganisations(self) -> int:
        return _call("reorganisations", self.handle)

    def size_in_bytes(self) -> int:
        return _call("bytes", self.handle)

    def contexts(self) -> tuple[Array, Array]:
        """Ids and centroids."""
        ids, centroids = np.empty(self.shape[0], np.uint64), np.empty(self.shape, np.float32)
        count = _call("contexts", self.handle, ids, centroids)
        return ids[:count], centroids[:count].astype(float)

    def centroids(self) -> Array:
        return self.contexts()[1]


def learned(rows: Array, k: int = 0, **options: Any) -> Model:
    model = Model(rows.shape[1], k, **options)
    model.learn(rows)
    return model.settle()


def choose_kernels(without_avx512: bool) -> str:
    return ctypes.string_at(_call("choose_kernels", without_avx512)).decode()


def fit(rows: Array, k: int, centres: Array | None = None, iterations: int = 300, threads: int = 1) -> None:
    _call("fit", _floats(rows), len(rows), rows.shape[1], k, centres, iterations, threads)


def classify_stream(rows: Array, labels: Array, block: int) -> int:
    """Predicts each block, then learns it. Returns the model's size in bytes."""
    return _call("classify_stream", _floats(rows), labels.astype(np.uint32), len(rows), rows.shape[1], block)


def best_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def print_row(*cells: object) -> None:
    print(f"{cells[0]!s:<46}" + "".join(f"{cell!s:>11}" for cell in cells[1:]), flush=True)
