"""Learns the partitions of a table on a Dask cluster, and merges their models in a tree: dask_merge.py [SCHEDULER]"""

import copy
import sys

import numpy as np
from ambit import KMeans, MiniBatchKMeans
from dask.distributed import Client
from numpy.typing import NDArray

PARTITIONS = 8
CLUSTERS = 20


def partition(number: int) -> NDArray[np.float32]:
    """Stands for a file that a worker reads. Each has only some of the regimes."""
    centres = np.random.default_rng(0).normal(0, 3, (30, 8))
    random = np.random.default_rng(number + 1)
    regimes = np.repeat(random.choice(centres, 6), 5000, axis=0)
    return (regimes + random.normal(size=regimes.shape)).astype(np.float32)


def learn(number: int) -> MiniBatchKMeans:
    return MiniBatchKMeans(CLUSTERS, compute_labels=False).partial_fit(partition(number))


def merge(first: MiniBatchKMeans, second: MiniBatchKMeans) -> MiniBatchKMeans:
    # A task must not change its inputs.
    return copy.deepcopy(first).merge(second)


if __name__ == "__main__":
    with Client(sys.argv[1]) if len(sys.argv) > 1 else Client(n_workers=2, dashboard_address=None) as cluster:
        models = cluster.map(learn, range(PARTITIONS))
        while len(models) > 1:
            models = [*models[2:], cluster.submit(merge, *models[:2])]
        merged = models[0].result()

    table = np.concatenate([partition(number) for number in range(PARTITIONS)])
    print(f"squared error: {merged.score(table) / KMeans(CLUSTERS).fit(table).score(table):.3f} of a fit to all rows")
