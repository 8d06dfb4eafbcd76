"""What all estimators share: their input, their model, and learning a table or a stream."""

import json
import os
import warnings
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import ClassVar, Literal, TypeVar

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.validation import validate_data

from ambit import _core
from ambit._precision import Array, narrowed, offset_for, warn_if_blurred

Self = TypeVar("Self", bound="Estimator")
Table = NDArray[np.float32]

# Up to so many rows, a table's order could change the result.
SMALL_TABLE = 1000


@dataclass
class Rows:
    """A table as the model takes it."""

    table: Table
    weights: Table | None = None
    classes: NDArray[np.int64] | None = None
    scores: Table | None = None

    def in_standard_order(self) -> "Rows":
        """Sorted and with equal rows joined: their order does not matter, and a weight acts as repetitions do."""
        weights = np.ones(len(self.table)) if self.weights is None else self.weights
        keys = np.column_stack([part for part in (self.table, self.classes) if part is not None])[weights > 0]
        _, firsts, places = np.unique(np.nan_to_num(keys, nan=np.inf), axis=0, return_index=True, return_inverse=True)
        kept = np.flatnonzero(weights > 0)[firsts]
        return Rows(
            self.table[kept],
            np.bincount(places.ravel(), weights[weights > 0]).astype(np.float32),
            None if self.classes is None else self.classes[kept],
            None if self.scores is None else self.scores[kept],
        )


def _weights_of(given: ArrayLike | None, count: int) -> Table | None:
    if given is None:
        return None
    weights = check_array(
        np.full(count, given) if np.isscalar(given) else given,
        ensure_2d=False,
        dtype=np.float32,
        order="C",
        ensure_non_negative=True,
        input_name="sample_weight",
    )
    if weights.shape != (count,):
        raise ValueError(f"sample_weight.shape == {weights.shape}, expected {(count,)}")
    return weights


def warn_of_rejected(count: int) -> None:
    if count:
        warnings.warn(
            f"{count} rows were left out, for having no values, or one that is beyond 1e15 or unfit for the metric",
            RuntimeWarning,
            stacklevel=3,
        )


@dataclass(repr=False, eq=False, kw_only=True)
class Estimator(BaseEstimator):  # type: ignore[misc]
    """NaN marks a missing value.

    scale: what differences in a channel are divided by: nothing, its standard deviation, or these numbers.
    half_life: for `partial_fit`: the age, in rows, at which one counts half.
    expiry: a cluster that has had no row for so many retires.
    sketch_points: how many points stand for all that was seen. More take more memory.
    offset: taken from each row before it is rounded to float32. "auto" finds one where a column needs it.
    n_jobs: the threads that `fit` may use, as in scikit-learn. No result depends on it.
    random_state: with None, every fit gives the same result.
    """

    scale: Literal["none", "standard"] | ArrayLike = "none"
    half_life: float | None = None
    expiry: float | None = None
    sketch_points: int | None = None
    offset: Literal["auto"] | ArrayLike | None = "auto"
    n_jobs: int | None = None
    random_state: int | np.random.RandomState | None = None

    # As the command line names it.
    _method: ClassVar[str] = "kmeans"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    @property
    def _fitted(self) -> _core.Model:
        if "_model" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet")
        return self._model

    @property
    def cluster_centers_(self) -> Array:
        centroids = self._fitted.centroids().astype(self._dtype)
        return centroids if self.offset_ is None else centroids + self.offset_

    @property
    def context_ids_(self) -> NDArray[np.uint64]:
        """For each row of `cluster_centers_`. On a stream rows come and go, but an id stays with its place."""
        return self._fitted.ids()

    @property
    def cluster_weights_(self) -> NDArray[np.float64]:
        return self._fitted.weights()

    def settle(self: Self) -> Self:
        """Searches thoroughly for better clusters, as at the end of a stream. Learning can go on afterwards."""
        self._fitted.settle()
        return self._without_labels()

    def merge(self: Self, other: Self) -> Self:
        """Takes in all that another has learned, such as from another device or part of the data."""
        ours, theirs = self._fitted, other._fitted
        if not np.array_equal(np.asarray(self.offset_), np.asarray(other.offset_)):
            raise ValueError(f"the offsets {self.offset_} and {other.offset_} differ; give all parts the same offset=")
        for name in ("feature_names_in_", "classes_"):
            if not np.array_equal(getattr(self, name, []), getattr(other, name, [])):
                raise ValueError(f"the two differ in {name}")
        ours.merge(theirs)
        return self._without_labels()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a model file, for the command line, the daemon or a device. For Python, use pickle."""
        notes = json.dumps({"channels": list(getattr(self, "feature_names_in_", []))})
        snapshot = self._fitted.snapshot(notes.encode())
        if self.offset_ is not None and self.offset_.any():
            raise ValueError("a model file has no offset; subtract it from the data, or fit with offset=None")
        draft = Path(f"{os.fspath(path)}.{os.getpid()}.draft")
        draft.write_bytes(snapshot)
        draft.replace(path)

    def set_params(self: Self, **params: object) -> Self:
        if self.__sklearn_is_fitted__() and not params.keys() <= {"compute_labels", "n_jobs", "verbose"}:
            self._has_new_params: bool = True
        return super().set_params(**params)

    def _without_labels(self: Self) -> Self:
        """They were row numbers of centres that have changed."""
        for name in ("labels_", "inertia_"):
            self.__dict__.pop(name, None)
        return self

    def _settings(self) -> dict[str, object]:
        """The parameters under their own names, and what follows from them."""
        if isinstance(self.scale, str) and self.scale not in ("none", "standard"):
            raise ValueError(f"scale must be 'none', 'standard' or a number for each column, not {self.scale!r}")
        count = getattr(self, "n_clusters", None)
        if count is not None and not (isinstance(count, Integral) and int(count) >= 1):
            raise ValueError(f"n_clusters must be at least 1, or None to find the number, not {count!r}")
        seed = self.random_state
        return self.get_params(deep=False) | {
            "method": self._method,
            "channels": self.n_features_in_,
            "standardise": isinstance(self.scale, str) and self.scale == "standard",
            "scales": None if isinstance(self.scale, str) else np.asarray(self.scale, dtype=float).tolist(),
            "seed": seed if seed is None or isinstance(seed, Integral) else check_random_state(seed).randint(2**31),
        }

    def _lessons(self, rows: Rows) -> _core.Lessons | None:
        return None

    def _read(self, X: ArrayLike, sample_weight: ArrayLike | None = None, *, is_first: bool = False) -> Rows:
        # scikit-learn's checks take a hundred times as long as a row does.
        is_plain = (
            not is_first
            and isinstance(X, np.ndarray)
            and type(X) is np.ndarray
            and X.dtype.char in "fd"
            and X.dtype.isnative
            and X.shape[1:] == (self.n_features_in_,)
            and X.size != 0
            and not hasattr(self, "feature_names_in_")
        )
        table = (
            np.asarray(X)
            if is_plain
            else validate_data(self, X, reset=is_first, dtype=[np.float64, np.float32], ensure_all_finite=False)
        )
        if is_first:
            self.__dict__.pop("_model", None)
            self._dtype = table.dtype
            self.offset_ = self._offset_for(table)
            self._spreads: Array | float = 0
            self._has_new_params = False
        spreads = warn_if_blurred(table, self.offset_, self._spreads)
        if is_first:
            self._spreads = spreads
        return Rows(narrowed(table, self.offset_), _weights_of(sample_weight, len(table)))

    def _offset_for(self, table: Array) -> Array | None:
        if isinstance(self.offset, str) and self.offset == "auto":
            # Angles and flags do not survive a shift.
            return None if getattr(self, "metric", "") in ("cosine", "hamming", "jaccard") else offset_for(table)
        return (
            None
            if self.offset is None
            else np.broadcast_to(np.asarray(self.offset, dtype=float), table.shape[1:]).copy()
        )

    def _solve(
        self, rows: Rows, start: str = "", centres: Table | None = None, restarts: int = 0, max_iterations: int = 300
    ) -> None:
        settings = self._settings()
        if rows.weights is not None and not rows.weights.any():
            raise ValueError("sample_weight must have a weight that is not zero")
        if isinstance(count := settings.get("n_clusters"), Integral) and len(rows.table) < int(count):
            raise ValueError(f"n_samples={len(rows.table)} should be >= n_clusters={count}")
        if len(rows.table) <= SMALL_TABLE:
            rows = rows.in_standard_order()
        lessons, threads = self._lessons(rows), effective_n_jobs(self.n_jobs)
        self._model, self.objective_, self.n_iter_ = _core.fit(
            settings, rows.table, rows.weights, lessons, start, centres, restarts, max_iterations, threads
        )
        warn_of_rejected(self._model.rejected())

    def _learn(self, rows: Rows, *, settles: bool = False) -> None:
        is_first = "_model" not in vars(self)
        if self._has_new_params:
            raise ValueError("the parameters have changed since the first rows were learned; call fit, or use a clone")
        model = _core.Model(self._settings()) if is_first else self._model
        warn_of_rejected(model.learn(rows.table, rows.weights, self._lessons(rows)))
        if is_first and model.count() == 0:
            raise ValueError("the first rows must have one with values, and a weight that is not zero")
        if not is_first:
            return
        # So that it has all its clusters from the first call on. With enough rows, plain learning has seen to that.
        if settles or len(rows.table) <= SMALL_TABLE or model.count() != getattr(self, "n_clusters", None):
            model.settle()
        self._model = model
