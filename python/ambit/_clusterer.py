"""The calls of a clusterer."""

import warnings
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClusterMixin
from sklearn.exceptions import ConvergenceWarning

from ambit._estimator import Estimator, Rows, Table, warn_of_rejected
from ambit._precision import Array

Self = TypeVar("Self", bound="Clusterer")
Streaming = TypeVar("Streaming", bound="StreamClusterer")


class Assessment(NamedTuple):
    """An element for each row. One that is left out has the id 0."""

    ids: NDArray[np.uint64]
    distances: Table
    # About 1 for an ordinary row.
    novelties: Table
    outliers: NDArray[np.bool_]


@dataclass(repr=False, eq=False)
class Clusterer(ClusterMixin, Estimator):  # type: ignore[misc]
    def fit(self: Self, X: ArrayLike, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Clusters a whole table, to convergence."""
        rows = self._with_labels(self._read(X, sample_weight, is_first=True), y)
        self._fit(rows)
        if (found := self._model.count()) < (wanted := getattr(self, "n_clusters", None) or 0):
            warnings.warn(
                f"only {found} of {wanted} clusters were found; rows may be equal, or closer than float32 tells apart",
                ConvergenceWarning,
                stacklevel=2,
            )
        self._note(rows)
        return self

    def fit_predict(self, X: ArrayLike, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None) -> Array:
        return self.fit(X, y, sample_weight).labels_

    def predict(self, X: ArrayLike) -> NDArray[np.int32]:
        """Row numbers of `cluster_centers_`, or -1 for a row that is left out. `context_ids_` has their lasting ids."""
        places, rejected = self._fitted.nearest(self._read(X).table)
        warn_of_rejected(rejected)
        return places

    def assess(self, X: ArrayLike) -> Assessment:
        """Each row's lasting id, and how well it fits there."""
        _, ids, distances, novelties, outliers = self._fitted.assess(self._read(X).table)
        return Assessment(ids, distances, novelties, outliers.view(bool))

    def score(self, X: ArrayLike, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the summed squared distance of the rows from their clusters."""
        model = self._fitted
        rows = self._read(X, sample_weight)
        return -model.label(rows.table, rows.weights)[1]

    def _with_labels(self, rows: Rows, y: ArrayLike | None) -> Rows:
        return rows

    def _fit(self, rows: Rows) -> None:
        self._solve(rows)

    def _note(self, rows: Rows) -> None:
        self.labels_, self.inertia_ = self._model.label(rows.table, rows.weights)


@dataclass(repr=False, eq=False, kw_only=True)
class StreamClusterer(Clusterer):
    """compute_labels: whether `partial_fit` sets `labels_` and `inertia_` for its rows, which takes time."""

    compute_labels: bool = True

    def partial_fit(
        self: Streaming, X: ArrayLike, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Streaming:
        """Learns more rows in fixed memory, in any order and however they are cut into calls."""
        rows = self._with_labels(self._read(X, sample_weight, is_first=not self.__sklearn_is_fitted__()), y)
        self._learn(rows)
        if self.compute_labels:
            self._note(rows)
        return self


class Fuzzy(Clusterer):
    def predict_proba(self, X: ArrayLike) -> Table:
        """Each row's memberships, with a column for each row of `cluster_centers_`."""
        by_slot, slots = self._fitted.memberships(self._read(X).table)
        return by_slot[:, slots]
