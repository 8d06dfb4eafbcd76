"""Fixed-memory streaming clustering, as scikit-learn estimators. `ambit.client` talks to the daemon."""

from ambit._classifier import LocalFusionClassifier
from ambit._kmeans import KMeans, MiniBatchKMeans
from ambit._methods import (
    FuzzyART,
    FuzzyCMeans,
    GeodesicClustering,
    GustafsonKessel,
    MetricKMeans,
    NoiseClustering,
    SelfOrganisingMap,
    SupervisedKMeans,
    WCDClustering,
)
from ambit._precision import PrecisionWarning

__all__ = [
    "FuzzyART",
    "FuzzyCMeans",
    "GeodesicClustering",
    "GustafsonKessel",
    "KMeans",
    "LocalFusionClassifier",
    "MetricKMeans",
    "MiniBatchKMeans",
    "NoiseClustering",
    "PrecisionWarning",
    "SelfOrganisingMap",
    "SupervisedKMeans",
    "WCDClustering",
]
