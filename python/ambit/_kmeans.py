"""The two that stand in for scikit-learn's own."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array, check_random_state

from ambit._clusterer import Clusterer, StreamClusterer
from ambit._estimator import SMALL_TABLE, Rows
from ambit._precision import Array, narrowed


@dataclass(repr=False, eq=False)
class _KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Clusterer):  # type: ignore[misc]
    n_clusters: int | None = 8
    _: KW_ONLY
    init: Literal["k-means++", "random"] | ArrayLike | Callable[..., ArrayLike] = "k-means++"
    n_init: int | Literal["auto"] = "auto"
    max_iter: int = 300
    max_clusters: int = 32
    verbose: int = 0

    @property
    def _n_features_out(self) -> int:
        return self._fitted.count()

    def transform(self, X: ArrayLike) -> Array:
        """The distance of each row from each centre."""
        scales = self._fitted.scales().astype(np.float64)
        gains = np.divide(1, scales, out=np.zeros_like(scales), where=scales > 0)
        table, centres = self._read(X).table * gains, self._model.centroids() * gains
        distances = cdist(table, centres)
        for row in np.flatnonzero(np.isnan(distances[:, 0])):
            # Scaled up to all channels.
            distances[row] = np.sqrt(np.nanmean((table[row] - centres) ** 2, axis=1) * len(gains))
        return distances.astype(self._dtype, copy=False)

    def _fit(self, rows: Rows) -> None:
        if self.max_iter < 1 or (self.n_init != "auto" and int(self.n_init) < 1):
            raise ValueError("max_iter and n_init must be at least 1")
        if not isinstance(self.init, str):
            return self._solve(rows, centres=self._centres(rows), max_iterations=self.max_iter)
        if self.init not in ("k-means++", "random"):
            raise ValueError(f"init must be 'k-means++', 'random', an array or a function, not {self.init!r}")
        if self.n_init == "auto" or self.n_clusters is None:
            return self._solve(rows, max_iterations=self.max_iter)
        return self._solve(rows, self.init, restarts=int(self.n_init), max_iterations=self.max_iter)

    def _centres(self, rows: Rows) -> Any:
        given = self.init
        if callable(given):
            table = rows.table if self.offset_ is None else rows.table + self.offset_
            given = given(table, self.n_clusters, random_state=check_random_state(self.random_state))
        centres = check_array(given, input_name="init")
        if centres.shape != (self.n_clusters, self.n_features_in_):
            raise ValueError(f"init has the shape {centres.shape}, and not {(self.n_clusters, self.n_features_in_)}")
        return np.ascontiguousarray(narrowed(centres, self.offset_))


@dataclass(repr=False, eq=False, kw_only=True)
class KMeans(_KMeans):
    """k-means on a whole table.

    With `n_init="auto"` a swap search finds the start, which beats ten restarts. With a number it makes so many from
    `init`. With `n_clusters=None` it finds the number, up to `max_clusters`. It runs to convergence, so `tol`,
    `copy_x`, `algorithm` and `verbose` change nothing.
    """

    tol: float = 1e-4
    copy_x: bool = True
    algorithm: str = "lloyd"


@dataclass(repr=False, eq=False, kw_only=True)
class MiniBatchKMeans(_KMeans, StreamClusterer):
    """k-means on a stream, in one pass and fixed memory. The rows may come one cluster at a time.

    A small table, or one with centres in `init`, is fitted as by `KMeans`. It sizes its own batches and searches, so
    `batch_size`, `tol`, `max_no_improvement`, `init_size`, `reassignment_ratio` and `verbose` change nothing.
    """

    max_iter: int = 100
    batch_size: int = 1024
    tol: float = 0.0
    max_no_improvement: int | None = 10
    init_size: int | None = None
    reassignment_ratio: float = 0.01

    def _fit(self, rows: Rows) -> None:
        self.n_steps_ = 0
        if len(rows.table) <= max(SMALL_TABLE, self.n_clusters or 0) or not isinstance(self.init, str):
            return super()._fit(rows)
        self.n_iter_ = 1
        return self._learn(rows, settles=True)

    def _learn(self, rows: Rows, *, settles: bool = False) -> None:
        is_first = not self.__sklearn_is_fitted__()
        self.n_steps_ = 1 if is_first else self.n_steps_ + 1
        if is_first and not isinstance(self.init, str):
            return super()._fit(rows)
        return super()._learn(rows, settles=settles)
