"""The installed package, against scikit-learn."""

import json
import pickle
import subprocess
import sys
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ambit
import numpy as np
import pandas as pd
import pytest
from sklearn import cluster, datasets
from sklearn.exceptions import ConvergenceWarning
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

ROOT = Path(__file__).resolve().parents[2]
ESTIMATORS = [getattr(ambit, name) for name in ambit.__all__ if name != "PrecisionWarning"]
X, Y = datasets.make_blobs(3000, 5, centers=4, random_state=0)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ESTIMATORS)
def test_scikit_learns_own_checks(kind):
    results = check_estimator(kind(), on_fail=None)
    assert {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"} == {}


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_each_finds_blobs_in_a_grid_search_and_after_pickling(kind):
    name, values = ("vigilance", [0.01, 0.65]) if kind is ambit.FuzzyART else ("n_clusters", [1, 4])
    search = GridSearchCV(
        make_pipeline(StandardScaler(), kind()),
        {f"{kind.__name__.lower()}__{name}": values},
        scoring="adjusted_rand_score",
        cv=2,
        error_score="raise",
    ).fit(X, Y)
    assert search.best_index_ == 1 or kind is ambit.LocalFusionClassifier
    assert search.best_score_ > (0.7 if kind is ambit.FuzzyART else 0.95)
    assert np.array_equal(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))


@pytest.mark.parametrize("name", ["KMeans", "MiniBatchKMeans"])
@pytest.mark.parametrize(
    "options", [{}, {"n_init": 3, "init": "random", "tol": 0}, {"init": X[[0, 1, 2, 3]], "n_init": 1}]
)
def test_changing_the_import_is_enough(name, options):
    assert getattr(cluster, name)().get_params().items() <= getattr(ambit, name)().get_params().items()
    model = getattr(ambit, name)(4, random_state=0, **options).fit(X)
    twin = cluster.KMeans(4, init=model.cluster_centers_, n_init=1).fit(X)
    assert model.cluster_centers_ == pytest.approx(twin.cluster_centers_, abs=0.02)
    assert np.mean(model.labels_ == twin.labels_) > 0.99 and np.array_equal(model.predict(X), model.labels_)
    assert model.transform(X) == pytest.approx(twin.transform(X), abs=0.05)
    assert model.inertia_ == pytest.approx(twin.inertia_, rel=1e-3) == -model.score(X)
    assert model.n_iter_ >= 1 and model.get_feature_names_out()[0] == name.lower() + "0"


def test_lloyd_from_the_same_start_gives_the_same_centres():
    table = np.random.default_rng(0).random((5000, 3))
    ours, theirs = (module.KMeans(6, init=table[:6], n_init=1, tol=0).fit(table) for module in (ambit, cluster))
    assert ours.cluster_centers_ == pytest.approx(theirs.cluster_centers_, abs=2e-3)


def test_threads_change_no_result():
    rows = np.random.default_rng(0).normal(size=(6000, 8))
    alone, shared = (ambit.KMeans(5, n_jobs=jobs).fit(rows) for jobs in (None, 3))
    assert np.array_equal(alone.cluster_centers_, shared.cluster_centers_)
    assert alone.inertia_ == pytest.approx(((rows - alone.cluster_centers_[alone.labels_]) ** 2).sum(), rel=1e-6)


def test_centres_keep_the_order_of_init_and_a_far_one_spoils_no_distance():
    table = np.r_[X, [[2**31, 0, 0, 0, 0]]]
    init = np.array([table[-1], *(X[group == Y][0] for group in (2, 0, 3, 1))])
    model = ambit.KMeans(5, init=init).fit(table)
    assert model.predict(init).tolist() == [0, 1, 2, 3, 4]
    assert np.array_equal(model.transform(table).argmin(axis=1), model.labels_)


def test_nothing_is_stale_or_short_in_silence():
    with pytest.warns(ConvergenceWarning, match="3 of 5"):
        ambit.KMeans(5).fit(np.repeat(X[:3], 500, axis=0))
    model = ambit.MiniBatchKMeans(4).partial_fit(X)
    assert not hasattr(model.settle(), "labels_")
    with pytest.raises(ValueError, match="parameters have changed"):
        model.set_params(n_clusters=6).partial_fit(X)


def test_a_stream_of_one_cluster_at_a_time_keeps_its_ids_and_goes_on_after_pickling():
    model, ids = ambit.MiniBatchKMeans(None, compute_labels=False), []
    for group in range(4):
        for part in np.array_split(X[group == Y], 30):
            model = pickle.loads(pickle.dumps(model.partial_fit(part)))
        ids.append(model.settle().assess(X[group == Y][:1]).ids[0])
    assert adjusted_rand_score(Y, model.predict(X)) > 0.99
    assert np.array_equal(model.context_ids_[model.predict(X)], model.assess(X).ids)
    assert [model.assess(X[group == Y][:1]).ids[0] for group in range(4)] == ids
    assert model.assess(X[:1] + 1000).outliers.all()


@pytest.mark.parametrize("view", [np.asarray, np.asfortranarray, lambda table: table[::2, ::2], pd.DataFrame])
def test_float32_is_not_copied(view):
    table = view(np.random.default_rng(0).random((50_000, 64), dtype=np.float32))
    model = ambit.MiniBatchKMeans(2, compute_labels=False).partial_fit(table[:100])
    tracemalloc.start()
    found = model.partial_fit(table).predict(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < table.size and np.array_equal(found[::-1], model.predict(table[::-1]))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows_a_call", [1, 100, 3000])
def test_a_large_offset_in_float64_loses_nothing(rows_a_call):
    offset = np.array([1.7e9, 0, -4e12, 0, 1e6])
    model = ambit.MiniBatchKMeans(4)
    for first in range(0, len(X), rows_a_call):
        model.partial_fit(X[first : first + rows_a_call] + offset)
    means = [X[model.settle().predict(X + offset) == row].mean(axis=0) for row in range(4)]
    assert adjusted_rand_score(Y, model.predict(X + offset)) > 0.99
    assert model.cluster_centers_ - offset == pytest.approx(np.array(means), abs=0.02)
    assert ambit.KMeans(4).fit(X * 1e7).predict(X[:1] * 1e7) >= 0


def test_what_float32_cannot_hold_is_told():
    model = ambit.MiniBatchKMeans(4).fit(X)
    with pytest.warns(ambit.PrecisionWarning, match=r"\[2\]"):
        model.partial_fit(X + [0, 0, 1.7e9, 0, 0])
    with pytest.warns(ambit.PrecisionWarning):
        ambit.MiniBatchKMeans(4).partial_fit(X[:1] + 1e9).partial_fit(X[:1])
    with pytest.warns(RuntimeWarning, match="2 rows were left out"):
        assert model.predict([[np.inf] * 5, [np.nan] * 5, [np.nan, *X[0, 1:]]]).tolist()[:2] == [-1, -1]
    with pytest.raises(ValueError, match="same offset"):
        ambit.KMeans(4).fit(X + 1e9).merge(ambit.KMeans(4).fit(X))


def test_other_threads_run_meanwhile_and_may_share_a_model():
    table = np.random.default_rng(0).random((200_000, 32), dtype=np.float32)
    model = ambit.MiniBatchKMeans(64, compute_labels=False).partial_fit(table[:1000])
    # No thread is made to hand over the GIL, so this one can only get it from a call that lets go.
    usual, is_learning, turns = sys.getswitchinterval(), threading.Event(), 0
    sys.setswitchinterval(1000)
    with ThreadPoolExecutor(3) as pool:
        learning = pool.submit(lambda: (is_learning.set(), model.partial_fit(table), is_learning.clear()))
        while not learning.done():
            turns += is_learning.is_set()
            time.sleep(1e-4)
        sys.setswitchinterval(usual)
        list(pool.map(lambda call: call(table[:20_000]), [model.partial_fit, model.predict] * 3))
    assert turns > 0 and model.settle().cluster_weights_.sum() == pytest.approx(261_000)


def test_local_fusion_learns_a_stream_and_trusts_each_expert_where_it_is_good():
    random = np.random.default_rng(0)
    table = np.c_[random.choice([0, 10], 4000) + random.normal(size=4000), random.normal(size=(4000, 2))]
    labels = np.where((table[:, 0] > 5) == (table[:, 1] > 0), "worn", "good")
    model = ambit.LocalFusionClassifier(2)
    for rows in np.array_split(np.arange(3000), 10):
        model.partial_fit(table[rows], labels[rows], classes=["worn", "good", "never"])
    assert model.score(table[3000:], labels[3000:]) > 0.93 and not model.predict_proba(table)[:, 1].any()

    experts = {
        name: FrozenEstimator(LogisticRegression().fit(table[side], labels[side]))
        for name, side in (("low", table[:, 0] < 5), ("high", table[:, 0] > 5))
    }
    alone, fused = (
        ambit.LocalFusionClassifier(2, experts=some).fit(table[:60], labels[:60]).score(table, labels)
        for some in (None, experts)
    )
    assert fused > max(alone, 0.93)


def test_a_saved_model_is_one_for_the_command_line(tmp_path):
    frame = pd.DataFrame(X, columns=list("abcde"))
    model = ambit.LocalFusionClassifier(4).fit(frame, np.array(list("wxyz"))[Y])
    model.save(tmp_path / "m")
    shown = json.loads(subprocess.check_output([ROOT / "build/bin/ambit", "show", tmp_path / "m", "--json"]))
    assert (shown["channels"], sorted(shown["classes"])) == (list("abcde"), list("wxyz"))
    assert [context["id"] for context in shown["contexts"]] == model.context_ids_.tolist()


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"n_clusters": 0}, "at least 1"),
        ({"fuzziness": 1}, "above 1"),
        ({"metric": "taxi"}, "'taxi'"),
        ({"scale": [1, 2]}, "scale"),
        ({"half_life": "long"}, "half_life cannot be 'long'"),
    ],
)
def test_a_bad_parameter_is_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        ambit.FuzzyCMeans(**options).fit(X)


def test_models_from_a_dask_cluster_merge_to_nearly_the_error_of_one_fit():
    printed = subprocess.check_output([sys.executable, ROOT / "examples/dask_merge.py"], text=True, timeout=300)
    assert float(printed.split()[2]) <= 1.05
