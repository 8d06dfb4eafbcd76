"""The quick part of `./run bench quality`, with scikit-learn on all the data as the oracle."""

import io

import numpy as np
import pytest
from conftest import ambit, ambit_json, data_file, read_table, write_table
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans


def centroids(model):
    return np.array([context["centroid"] for context in model["contexts"]])


def error_ratio(path, model_path):
    """Squared error over that of batch k-means, on the standardised rows that are not outliers."""
    flagged = read_table(io.StringIO(ambit("assign", model_path, path).stdout))[:, 3] == 1
    assert flagged.mean() <= 0.01
    rows = read_table(path)[~flagged, :-1]
    found = centroids(ambit_json("show", model_path)) / rows.std(axis=0)
    rows /= rows.std(axis=0)
    batch = KMeans(len(found), n_init=10, random_state=0).fit(rows)
    return cdist(rows, found, "sqeuclidean").min(axis=1).sum() / batch.inertia_


@pytest.fixture(params=["generated", "occupancy", "wall_robot", "eeg_eye"])
def log(request, tmp_path):
    if request.param != "generated":
        return data_file(f"streams/{request.param}.csv.gz")
    random = np.random.default_rng(3)
    regimes = np.repeat(random.normal(0, 2, (12, 4))[random.integers(0, 12, 30)], 400, axis=0)
    rows = (regimes + random.normal(size=regimes.shape)) * [1, 1000, 0.001, 5]
    return write_table(tmp_path / "log.csv", np.c_[rows, np.zeros(len(rows))], "a,b,c,d,label")


def test_one_pass_is_as_good_as_batch_k_means(log, tmp_path):
    ambit("learn", log, "--label", "label", "-k", 16, "-o", tmp_path / "m")
    assert error_ratio(log, tmp_path / "m") <= 1.04


def test_merged_shards_are_nearly_as_good(log, tmp_path):
    header = ",".join(ambit_json("learn", log, "-k", 1)["channels"])
    models = [tmp_path / f"{index}.ambit" for index in range(8)]
    for rows, model in zip(np.array_split(read_table(log), 8), models):
        ambit("learn", write_table(tmp_path / "shard.csv", rows, header), "--label", "label", "-k", 8, "-o", model)
    ambit("merge", *models, "-o", tmp_path / "m")
    assert error_ratio(log, tmp_path / "m") <= 1.05


def test_a_real_log_gets_a_useful_number_of_contexts(log):
    assert len(ambit_json("learn", log, "--label", "label")["contexts"]) >= 4


@pytest.mark.parametrize("algorithm", ["kmeans", "fuzzy"])
@pytest.mark.parametrize("name, options", [("s1", []), ("unbalance", []), ("s3", ["-k", 15]), ("a3", ["-k", 50])])
def test_no_published_cluster_is_missed(name, options, algorithm):
    path = data_file(f"shapes/{name}.csv.gz")
    table = read_table(path)
    truth = [table[table[:, -1] == label, :-1].mean(axis=0) for label in np.unique(table[:, -1])]
    model = ambit_json("learn", path, "--label", "label", "--scale", "none", "--algorithm", algorithm, *options)
    assert sorted(cdist(centroids(model), truth).argmin(axis=1)) == list(range(len(truth)))
