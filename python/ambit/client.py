"""Clients of `ambitd`. Each takes its directory or `Endpoints`, may start before it, and outlasts its restarts."""

import math
import os
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ambit import _client
from ambit._client import Alarm, Assignments, Codebook, Endpoints, Entry, Error, Event, Gap, Predictions, Receipt
from ambit._precision import narrowed, warn_if_blurred

__all__ = [
    "Alarm",
    "Assignments",
    "Codebook",
    "Endpoints",
    "Entry",
    "Error",
    "Event",
    "Gap",
    "Handler",
    "Message",
    "Predictions",
    "Publisher",
    "Receipt",
    "Router",
    "Subscriber",
]

Daemon = Endpoints | str | os.PathLike[str] | None
Message = Codebook | Event | Assignments | Predictions | Alarm | Entry | Gap
# It gets some samples, and their row numbers among those that were routed.
Handler = Callable[[NDArray[np.float32], NDArray[np.intp]], object]


def _endpoints(daemon: Daemon) -> Endpoints:
    return daemon if isinstance(daemon, Endpoints) else Endpoints(daemon)


def _names_of(samples: Any) -> list[str]:
    """Empty unless it is a data frame whose columns have names."""
    return [name for name in getattr(samples, "columns", ()) if isinstance(name, str)]


def _table(samples: Any, channels: list[str]) -> NDArray[np.float32]:
    if channels and _names_of(samples) not in ([], channels):
        samples = samples[channels]
    table = np.atleast_2d(samples)
    if table.dtype == object and hasattr(samples, "columns"):
        table = samples.to_numpy(float, na_value=np.nan)
    if table.ndim != 2 or table.dtype.kind not in "fiub":
        raise ValueError("samples must be a row of numbers, or a table of them")
    if table.size:
        warn_if_blurred(table, None)
    return narrowed(table, None)


def _text_of(label: object) -> str:
    is_missing = not isinstance(label, str) and str(label) in ("None", "nan", "<NA>")
    return "" if is_missing else str(label)


def _waits(timeout: float | None) -> Iterator[int]:
    """In milliseconds, each short enough for Ctrl-C to get through."""
    deadline = math.inf if timeout is None else time.monotonic() + timeout
    while (left := deadline - time.monotonic()) > 0:
        yield math.ceil(1000 * min(left, 0.2))
    yield 0


class Publisher:
    """Sends one source's samples. A `lossless` one waits for the daemon, up to `timeout` seconds of silence."""

    def __init__(
        self,
        source: str,
        daemon: Daemon = None,
        *,
        channels: Sequence[str] = (),
        lossless: bool = True,
        timeout: float = 10,
    ) -> None:
        self._channels = list(channels)
        self._settings = _endpoints(daemon), source, lossless, math.ceil(1000 * timeout)

    @cached_property
    def _own(self) -> _client.Publisher:
        daemon, source, lossless, timeout = self._settings
        return _client.Publisher(daemon, source, self._channels, lossless, timeout)

    def send(
        self,
        samples: ArrayLike,
        *,
        labels: Sequence[object] = (),
        weights: ArrayLike | None = None,
        times: ArrayLike | None = None,
    ) -> None:
        """One sample or a table. A label may be None.

        A data frame's columns are matched by name to `channels`, or else to those of the first frame.
        """
        self._channels = self._channels or _names_of(samples)
        given = [labels] if isinstance(labels, str) else labels
        texts = [_text_of(label) for label in given]
        self._own.send(
            _table(samples, self._channels),
            texts,
            None if weights is None else np.ascontiguousarray(weights, np.float32),
            None if times is None else np.ascontiguousarray(times, np.float64),
        )

    def label(self, index: int, label: object) -> None:
        """For a sample that was sent earlier. They are counted from 0."""
        self._own.label(index, str(label))

    def flush(self) -> Receipt:
        """A lossless publisher returns when the daemon has everything."""
        return self._own.flush()

    def __enter__(self) -> "Publisher":
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        try:
            if kind is None:
                self.flush()
        finally:
            self._own.close()


class Subscriber:
    """Hears the current codebook, and then each new one, events, alarms, entries and gaps."""

    def __init__(self, daemon: Daemon = None, *, assignments: bool = False, predictions: bool = False) -> None:
        self._own = _client.Subscriber(_endpoints(daemon), assignments, predictions)
        self._heard: deque[Message] = deque()

    def receive(self, timeout: float | None = None) -> Message | None:
        """None if nothing has come in so many seconds."""
        for wait in _waits(timeout):
            if self._heard:
                break
            self._heard += self._own.poll(wait)
        return self._heard.popleft() if self._heard else None

    def __iter__(self) -> Iterator[Message]:
        while (message := self.receive()) is not None:
            yield message


class Router:
    """Hands samples to the handler of their context, by the daemon's live codebook and with no round trip.

    `make_handler` gets the id of each context that has none. Outliers, and samples without a context or a handler,
    go to `fallback`. With a codebook's fingerprint as its `pin` it takes no other, and `differs` tells when the
    daemon has another.
    """

    def __init__(
        self,
        daemon: Daemon = None,
        *,
        make_handler: Callable[[int], Handler] | None = None,
        fallback: Handler | None = None,
        pin: int | None = None,
    ) -> None:
        self._own = _client.Router(_endpoints(daemon), pin)
        self._make_handler = make_handler
        self._fallback = fallback
        # By id. That of a context that retires is dropped.
        self.handlers: dict[int, Handler] = {}
        self.differs = False

    def wait(self, timeout: float | None = None) -> bool:
        """Until there are contexts. Returns whether there are."""
        return any(self._own.update(wait) for wait in _waits(timeout))

    def route(self, samples: ArrayLike) -> NDArray[np.uint64]:
        """Calls each handler once, with all its samples. Returns their ids, with 0 for an outlier."""
        table = _table(samples, self._own.channels() if _names_of(samples) else [])
        ids, retired, self.differs = self._own.route(table)
        for gone in retired:
            self.handlers.pop(gone, None)
        for context in np.unique(ids).tolist():
            if context != 0 and context not in self.handlers and self._make_handler:
                self.handlers[context] = self._make_handler(context)
            if handler := self.handlers.get(context, self._fallback):
                rows = np.flatnonzero(ids == context)
                handler(table[rows], rows)
        return ids
