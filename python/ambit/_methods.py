"""The other methods. docs/methods.md tells what each is for, and what combines.

With `n_clusters=None` they find the number. A setting of their own that is None is chosen from the data.
"""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_consistent_length, column_or_1d

from ambit import _core
from ambit._clusterer import Clusterer, Fuzzy, StreamClusterer
from ambit._estimator import Rows

Metric = Literal["euclidean", "mahalanobis", "cosine"]


@dataclass(repr=False, eq=False)
class MetricKMeans(Clusterer):
    """k-means by another metric, or to a cluster's medoid or nearest or farthest member. By default k-medians."""

    n_clusters: int | None = 8
    _: KW_ONLY
    metric: Metric | Literal["manhattan", "hamming", "jaccard"] = "manhattan"
    linkage: Literal["centre", "medoid", "nearest", "farthest"] = "centre"


@dataclass(repr=False, eq=False)
class _Soft(Fuzzy):
    n_clusters: int | None = 8
    _: KW_ONLY
    fuzziness: float = 1.25
    metric: Metric = "euclidean"


@dataclass(repr=False, eq=False)
class FuzzyCMeans(_Soft, StreamClusterer):
    """Each row belongs to every cluster by degree. The higher the `fuzziness`, the softer the borders."""

    _method: ClassVar[str] = "fuzzy"


@dataclass(repr=False, eq=False, kw_only=True)
class NoiseClustering(_Soft, StreamClusterer):
    """Fuzzy c-means in which rows beyond `noise_distance` are noise, and pull at no centre."""

    noise_distance: float | None = None
    _method: ClassVar[str] = "noise"


@dataclass(repr=False, eq=False)
class GustafsonKessel(_Soft, StreamClusterer):
    """Fuzzy clusters that are ellipsoids, each of its own shape."""

    _method: ClassVar[str] = "gk"


@dataclass(repr=False, eq=False, kw_only=True)
class GeodesicClustering(_Soft):
    """Fuzzy clusters of any shape, by shortest paths between `n_neighbors` neighbours."""

    n_neighbors: int | None = None
    _method: ClassVar[str] = "geodesic"


@dataclass(repr=False, eq=False)
class SelfOrganisingMap(StreamClusterer):
    """Clusters on a grid that is `grid_columns` wide, with like ones side by side."""

    n_clusters: int = 9
    _: KW_ONLY
    grid_columns: int | None = None
    metric: Metric = "euclidean"
    _method: ClassVar[str] = "som"

    @property
    def nodes_(self) -> NDArray[np.uint32]:
        """Each cluster's place on the grid, counted row by row."""
        return self._fitted.nodes()


@dataclass(repr=False, eq=False, kw_only=True)
class FuzzyART(StreamClusterer):
    """Boxes of a limited size, as many as the rows need. The higher the `vigilance`, below 1, the smaller they are."""

    vigilance: float | None = None
    max_clusters: int = 32
    _method: ClassVar[str] = "art"


class _Labelled(StreamClusterer):
    """It takes classes as `y`, and can do without."""

    _most_classes: ClassVar[int] = 256

    def _settings(self) -> dict[str, object]:
        return super()._settings() | {"classes": self._most_classes, "prototypes": 4}

    def _with_labels(self, rows: Rows, y: ArrayLike | None) -> Rows:
        if not self.__sklearn_is_fitted__():
            self._numbers: dict[Any, int] = {}
        if y is not None:
            check_consistent_length(rows.table, labels := column_or_1d(y))
            values, places = np.unique(labels, return_inverse=True)
            rows.classes = np.array([self._numbers.setdefault(each, len(self._numbers)) for each in values.tolist()])[
                places
            ]
        if len(self._numbers) > self._most_classes:
            raise ValueError(f"y has more than {self._most_classes} classes")
        return rows

    def _lessons(self, rows: Rows) -> _core.Lessons:
        return _core.Lessons([str(each) for each in self._numbers], rows.classes, [], None)


@dataclass(repr=False, eq=False)
class SupervisedKMeans(_Labelled):
    """k-means whose clusters tend to hold one class of `y` each, the more so the higher the `label_weight`."""

    n_clusters: int | None = 8
    _: KW_ONLY
    label_weight: float = 0.5
    metric: Metric = "euclidean"
    _method: ClassVar[str] = "supervised"


@dataclass(repr=False, eq=False, kw_only=True)
class WCDClustering(_Soft, _Labelled):
    """WCD-FC: fuzzy clusters within which `y` is easy to predict. `constants` are alpha, beta, s1 and s2."""

    constants: tuple[float, float, float, float] | None = None
    _method: ClassVar[str] = "wcd"
