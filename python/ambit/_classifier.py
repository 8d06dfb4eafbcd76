"""Local fusion: a classifier in each context."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from ambit import _core
from ambit._estimator import Estimator, Rows
from ambit._precision import Array

Self = TypeVar("Self", bound="LocalFusionClassifier")

_NAME_BYTES = 63


@dataclass(repr=False, eq=False)
class LocalFusionClassifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """Finds the contexts of the rows, and learns a classifier for each.

    n_clusters: how many contexts; None finds the number, up to `max_clusters`.
    prototypes: in each classifier. More follow finer borders between classes.
    error_trained: moves the contexts to where the classifiers err least.
    experts: fitted classifiers by name, whose probabilities are fused by how well each does in each context.
        Wrap them in `FrozenEstimator`, or `clone` would forget what they have learned.
    """

    n_clusters: int | None = None
    _: KW_ONLY
    max_clusters: int = 32
    method: Literal["kmeans", "fuzzy", "noise", "gk", "som", "art", "supervised", "wcd"] = "kmeans"
    prototypes: int = 64
    error_trained: bool = False
    experts: Mapping[str, Any] | None = None
    scale: Literal["none", "standard"] | ArrayLike = "standard"

    def fit(self: Self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        labels = self._checked(y)
        rows = self._read(X, sample_weight, is_first=True)
        self.classes_ = np.unique(labels)
        self._solve(self._completed(rows, X, labels))
        return self

    def partial_fit(
        self: Self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learns more rows in fixed memory. The first call needs all `classes` that there will be."""
        is_first = not self.__sklearn_is_fitted__()
        if is_first and classes is None:
            raise ValueError("classes must be passed on the first call to partial_fit")
        labels = self._checked(y)
        rows = self._read(X, sample_weight, is_first=is_first)
        if is_first:
            self.classes_ = np.unique(np.asarray(classes))
        self._learn(self._completed(rows, X, labels))
        return self

    def predict_proba(self, X: ArrayLike) -> Array:
        """A row that is left out gets the same probability for every class."""
        model = self._fitted
        rows = self._completed(self._read(X), X, None)
        found = model.classify(rows.table, self._lessons(rows)).astype(np.float64)
        found[found.sum(axis=1) == 0] = 1
        return found / found.sum(axis=1, keepdims=True)

    def predict(self, X: ArrayLike) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _checked(self, y: ArrayLike | None) -> Array:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        labels = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_classification_targets(labels)
        return labels

    def _completed(self, rows: Rows, X: ArrayLike, labels: Array | None) -> Rows:
        if labels is not None:
            check_consistent_length(rows.table, labels)
            rows.classes = self._places_of(labels)
        if self.experts:
            scores = np.zeros((len(rows.table), len(self.experts), len(self.classes_)), dtype=np.float32)
            for place, expert in enumerate(self.experts.values()):
                scores[:, place, self._places_of(expert.classes_)] = expert.predict_proba(X)
            rows.scores = scores.reshape(len(scores), -1)
        return rows

    def _places_of(self, labels: Array) -> Array:
        places = np.searchsorted(self.classes_, labels).clip(max=len(self.classes_) - 1)
        if (unknown := labels[self.classes_[places] != labels]).size:
            raise ValueError(f"{unknown[0]!r} is not among the classes {self.classes_}")
        return places

    def _settings(self) -> dict[str, object]:
        return super()._settings() | {
            "method": self.method,
            "classes": len(self.classes_),
            "expert_count": len(self.experts or {}),
        }

    def _lessons(self, rows: Rows) -> _core.Lessons:
        # Their own where they fit, since a model file shows them.
        names = [str(each) for each in self.classes_]
        if not all(0 < len(name.encode()) <= _NAME_BYTES for name in names):
            names = [str(place) for place in range(len(names))]
        return _core.Lessons(names, rows.classes, list(self.experts or {}), rows.scores)
