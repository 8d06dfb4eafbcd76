"""Every solver against a plain double-precision version of its formulas, and the indices against scikit-learn."""

import io
import json
import subprocess

import numpy as np
import pytest
from conftest import BIN, ambit, ambit_json, data_file, failure_of, read_table, write_table
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist
from sklearn import cluster, metrics, neighbors

K = 3
M = 1.5


class Table:
    """Three overlapping, skewed groups with weights and noisy labels, and Ambit's fits of them."""

    def __init__(self, folder, binary=False):
        random = np.random.default_rng(0)
        groups = np.arange(240) % K
        rows = (random.normal(size=(240, 4)) + 2.5 * np.eye(4)[groups]) @ (np.eye(4) + 0.3 * random.random((4, 4))) + 1
        if binary:
            rows = random.random((240, 24)) < np.where(np.arange(24) % K == groups[:, None], 0.8, 0.2)
        self.x = rows.astype(np.float32).astype(float)
        self.w = 1.0 + np.arange(240) % 4
        self.y = np.where(random.random(240) < 0.2, 0, groups)
        self.folder = folder
        header = ",".join([*(f"x{c}" for c in range(self.x.shape[1])), "w", "y"])
        self.path = write_table(folder / "table.csv", np.c_[self.x, self.w, self.y], header)

    def fit(self, *options, weighted=True, k=K):
        """Sets the report, the centres, and each row's context, distance and memberships."""
        model = self.folder / "model"
        self.report = ambit_json("fit", self.path, "--label", "y", "--weight" if weighted else "--ignore", "w",
                                 "--scale", "none", "--fuzziness", M, *(["-k", k] if k else []), *options, "-o", model)
        self.v = np.array([context["centroid"] for context in self.report["contexts"]])
        ids = [context["id"] for context in self.report["contexts"]]
        columns = range(5 + len(ids))
        text = ambit("assign", model, self.path, "--memberships").stdout
        assigned = np.loadtxt(io.StringIO(text), delimiter=",", skiprows=1, usecols=columns)
        self.owners = np.array([ids.index(each) for each in assigned[:, 0]])
        self.distances, self.u = assigned[:, 1], assigned[:, 5:]
        return self

    def means(self, strengths):
        weights = strengths * self.w[:, None]
        return weights.T @ self.x / weights.sum(axis=0)[:, None]

    def check_assignment(self, distances):
        np.testing.assert_allclose(distances[np.arange(240), self.owners], distances.min(axis=1), rtol=1e-3, atol=1e-5)
        np.testing.assert_allclose(self.distances, distances.min(axis=1), rtol=1e-3, atol=1e-5)

    def check_objective(self, costs):
        assert self.report["objective"] == pytest.approx(self.w @ costs, rel=2e-4)


@pytest.fixture
def table(tmp_path):
    return Table(tmp_path)


def memberships(costs):
    shares = np.maximum(costs, 1e-30) ** (-1 / (M - 1))
    return shares / shares.sum(axis=1, keepdims=True)


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


@pytest.mark.parametrize("iterations", [1, 3, 300])
def test_lloyd_from_given_centres(table, iterations):
    start = write_table(table.folder / "start.csv", table.x[:K, ::-1], "x3,x2,x1,x0")
    table.fit("--init", start, "--max-iterations", iterations, "--path", table.folder / "path.csv")
    centres = table.x[:K]
    path = read_table(table.folder / "path.csv")[:, 2:].reshape(-1, K, 4)
    for step in path:
        np.testing.assert_allclose(step, centres, atol=1e-5)
        centres = table.means(np.eye(K)[cdist(table.x, centres).argmin(axis=1)])
    assert table.report["converged"] == (iterations == 300)
    table.check_objective(cdist(table.x, path[-1], "sqeuclidean").min(axis=1))


def test_restarts_keep_the_least_error(tmp_path):
    rows = np.random.default_rng(0).normal(size=(600, 2)) + 6 * np.argwhere(np.ones((4, 5))).repeat(30, axis=0)
    fit = ["fit", write_table(tmp_path / "grid.csv", rows, "x,y"), "-k", 20, "--scale", "none"]
    for start in ("random", "kmeans++"):
        errors = [ambit_json(*fit, "--init", start, "--restarts", count)["objective"] for count in (1, 5, 40)]
        assert errors[0] >= errors[1] >= errors[2] < errors[0]
    assert ambit_json(*fit)["objective"] <= 1.0001 * cluster.KMeans(20, n_init=10, random_state=0).fit(rows).inertia_


def test_threads_change_no_result(tmp_path):
    rows = np.random.default_rng(0).normal(size=(6000, 8))
    fit = ["fit", write_table(tmp_path / "noise.csv", rows, ",".join("abcdefgh")), "-k", 5]
    assert ambit_json(*fit, "--threads", 1) == ambit_json(*fit, "--threads", 3)


@pytest.mark.parametrize("algorithm", ["kmeans", "fuzzy"])
@pytest.mark.parametrize("metric", ["euclidean", "mahalanobis", "cosine"])
def test_each_metric_with_its_mean(table, algorithm, metric):
    table.fit("--algorithm", algorithm, "--metric", metric)
    options = {"VI": np.linalg.inv(np.cov(table.x.T, aweights=table.w, ddof=0))} if metric == "mahalanobis" else {}
    distances = cdist(table.x, table.v, metric, **options)
    table.check_assignment(distances)
    costs = distances if metric == "cosine" else distances**2
    u = memberships(costs) if algorithm == "fuzzy" else np.eye(K)[table.owners]
    np.testing.assert_allclose(table.u, u, atol=1e-3)
    table.check_objective((u**M * costs).sum(axis=1))
    if metric == "cosine":
        table.x = unit(table.x)
    np.testing.assert_allclose(table.v, (unit if metric == "cosine" else np.array)(table.means(u**M)), atol=2e-4)


@pytest.mark.parametrize("metric, name", [("manhattan", "cityblock"), ("hamming", "cityblock")])
def test_medians_and_majorities(tmp_path, metric, name):
    table = Table(tmp_path, binary=metric == "hamming").fit("--metric", metric)
    table.check_assignment(cdist(table.x, table.v, name))
    table.check_objective(table.distances)
    for owner, centre in enumerate(table.v):
        members, weights = table.x[table.owners == owner], table.w[table.owners == owner]
        least = np.einsum("j,ijc->ic", weights, np.abs(members[:, None] - members)).min(axis=0)
        np.testing.assert_allclose(weights @ np.abs(members - centre), least, rtol=1e-5)


@pytest.mark.parametrize("metric, name",
                         [("euclidean",) * 2, ("manhattan", "cityblock"), ("cosine",) * 2, ("jaccard",) * 2])
def test_medoids(tmp_path, metric, name):
    table = Table(tmp_path, binary=metric == "jaccard")
    table.fit("--metric", metric, *([] if metric == "jaccard" else ["--linkage", "medoid"]))
    table.check_assignment(cdist(table.x, table.v, name))
    table.check_objective(table.distances)
    for owner in range(K):
        own = table.owners == owner
        least = (cdist(table.x[own], table.x[own], name) @ table.w[own]).min()
        assert table.distances[own] @ table.w[own] == pytest.approx(least, rel=1e-4)


def test_nearest_member(table):
    table.fit("--linkage", "nearest")
    assert table.distances.max() < 1e-5
    between = cdist(table.x, table.x) + np.diag(np.full(240, np.inf))
    table.check_objective(np.where(table.owners[:, None] == table.owners, between, np.inf).min(axis=1))
    probes = np.random.default_rng(1).normal(2, 2, size=(100, 4))
    path = write_table(table.folder / "probes.csv", probes, "x0,x1,x2,x3")
    text = ambit("assign", table.folder / "model", path).stdout
    found = np.loadtxt(io.StringIO(text), delimiter=",", skiprows=1, usecols=(0, 1))
    np.testing.assert_allclose(found[:, 1], cdist(probes, table.x).min(axis=1), rtol=1e-4)
    assert metrics.adjusted_rand_score(found[:, 0], table.owners[cdist(probes, table.x).argmin(axis=1)]) == 1


def test_farthest_member(table):
    table.x += 20 * np.eye(4)[np.arange(240) % K]
    write_table(table.path, np.c_[table.x, table.w, table.y], "x0,x1,x2,x3,w,y")
    table.fit("--linkage", "farthest")
    farthest = [cdist(table.x, table.x[table.owners == owner]).max(axis=1) for owner in range(K)]
    table.check_assignment(np.stack(farthest, 1))
    table.check_objective(table.distances)


def test_noise_cluster(table):
    table.fit("--algorithm", "noise", "--noise-distance", 3)
    costs = np.c_[cdist(table.x, table.v, "sqeuclidean"), np.full(240, 9)]
    u = memberships(costs)
    np.testing.assert_allclose(table.u, u[:, :K], atol=1e-3)
    np.testing.assert_allclose(table.v, table.means(u[:, :K] ** M), atol=2e-4)
    table.check_objective((u**M * costs).sum(axis=1))


def test_gustafson_kessel(table):
    table.fit("--algorithm", "gk")
    np.testing.assert_allclose(table.v, table.means(table.u**M), atol=5e-3)
    costs = np.empty((240, K))
    for index, centre in enumerate(table.v):
        covariance = np.cov(table.x.T, aweights=table.w * table.u[:, index] ** M, ddof=0)
        shape = np.linalg.det(covariance) ** (1 / 4) * np.linalg.inv(covariance)
        costs[:, index] = cdist(table.x, centre[None], "mahalanobis", VI=shape)[:, 0] ** 2
    np.testing.assert_allclose(table.u, memberships(costs), atol=5e-3)
    table.check_objective((table.u**M * costs).sum(axis=1))


def test_geodesic(table):
    table.fit("--algorithm", "geodesic", "--neighbours", 6)
    paths = shortest_path(neighbors.kneighbors_graph(table.x, 6, mode="distance"), directed=False)
    medoids = cdist(table.v, table.x).argmin(axis=1)
    table.check_assignment(paths[:, medoids])
    u = memberships(paths[:, medoids] ** 2)
    np.testing.assert_allclose(table.u, u, atol=1e-3)
    table.check_objective((u**M * paths[:, medoids] ** 2).sum(axis=1))
    assert (paths**2 @ (u**M * table.w[:, None])).argmin(axis=0).tolist() == medoids.tolist()


def test_self_organising_map(table):
    table.fit("--algorithm", "som", "--grid", "3x4", k=None)
    places = np.array([divmod(context["node"], 4) for context in table.report["contexts"]])
    steps = cdist(places, places, "sqeuclidean")
    np.testing.assert_allclose(table.v, table.means(np.exp(-steps / 0.5)[table.owners]), atol=1e-4)
    distances = cdist(table.x, table.v)
    best, second = distances.argsort(axis=1)[:, :2].T
    indices = table.report["indices"]
    assert indices["quantisation_error"] == pytest.approx(np.average(distances.min(axis=1), weights=table.w), rel=1e-4)
    assert indices["topographic_error"] == pytest.approx(np.average(steps[best, second] > 2, weights=table.w))
    heights = np.average(cdist(table.v, table.v), axis=1, weights=steps == 1)
    np.testing.assert_allclose(np.array(table.report["u_matrix"])[places @ (4, 1)], heights, rtol=1e-4)


@pytest.mark.parametrize("vigilance", [0.5, 0.7])
def test_fuzzy_art(table, vigilance):
    table.fit("--algorithm", "art", "--vigilance", vigilance, "--max-contexts", 100, k=None)
    cube = (table.x - table.x.min(axis=0)) / np.ptp(table.x, axis=0)
    categories, before = [], None
    while before is None or not np.array_equal(before, categories):
        before, winners = np.array(categories), []
        for x in np.c_[cube, 1 - cube]:
            choices = [-np.minimum(x, w).sum() / (1e-3 + w.sum()) for w in categories]
            passing = [j for j in np.argsort(choices, kind="stable")
                       if np.minimum(x, categories[j]).sum() >= vigilance * 4]
            winners.append(passing[0] if passing else len(categories))
            categories += [] if passing else [x]
            categories[winners[-1]] = np.minimum(x, categories[winners[-1]])
    assert metrics.adjusted_rand_score(winners, table.owners) == 1


def test_supervised_clustering(table):
    table.fit("--algorithm", "supervised", "--label-weight", 0.3)
    spread = np.cov(table.x.T, aweights=table.w, ddof=0).trace()
    table.check_assignment(cdist(table.x, table.v))
    plain = table.x
    table.x = np.c_[plain, np.sqrt(0.3 * spread) * np.eye(K)[table.y]]
    # The centres' other coordinates follow from the members, which those coordinates decide.
    owners = table.owners
    for _ in range(20):
        centres = np.c_[table.v, table.means(np.eye(K)[owners])[:, 4:]]
        owners = cdist(table.x, centres).argmin(axis=1)
    np.testing.assert_allclose(centres, table.means(np.eye(K)[owners]), atol=1e-4)
    table.check_objective(cdist(table.x, centres, "sqeuclidean").min(axis=1))


def test_wcd(table):
    table.fit("--algorithm", "wcd", "--wcd", "2,3,1.5,0.2", "--memberships")
    spread = np.cov(table.x.T, aweights=table.w, ddof=0).trace()
    squares = cdist(table.x, table.x, "sqeuclidean") / spread
    pairs = np.where(table.y[:, None] == table.y, 2 * (1 - np.exp(-squares / 1.5)), 3 * np.exp(-squares / 0.2))
    pairs *= spread * table.w / table.w.sum()
    costs, u = cdist(table.x, table.v, "sqeuclidean"), table.u
    for _ in range(200):
        u = (u + memberships(costs + 2 * pairs @ u**M)) / 2
    np.testing.assert_allclose(table.report["memberships"], u, atol=2e-3)
    np.testing.assert_allclose(table.v, table.means(u**M), atol=1e-3)
    table.check_objective((u**M * (costs + pairs @ u**M)).sum(axis=1))


def test_wcd_chooses_no_pair_costs_where_they_do_not_help(table):
    table.x += 20 * np.eye(4)[table.y]
    write_table(table.path, np.c_[table.x, table.w, table.y], "x0,x1,x2,x3,w,y")
    assert table.fit("--algorithm", "wcd").report["wcd"]["beta"] == 0


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_the_indices_are_those_of_scikit_learn(table, metric):
    indices = table.fit("--metric", metric, weighted=False).report["indices"]
    rows = unit(table.x) if metric == "cosine" else table.x
    expected = {
        "squared_error": ((rows - table.v[table.owners]) ** 2).sum(),
        "silhouette": metrics.silhouette_score(rows, table.owners, metric=metric),
        "davies_bouldin": metrics.davies_bouldin_score(rows, table.owners),
        "calinski_harabasz": metrics.calinski_harabasz_score(rows, table.owners),
        "adjusted_rand": metrics.adjusted_rand_score(table.y, table.owners),
        "mutual_information": metrics.mutual_info_score(table.y, table.owners),
        "normalised_mutual_information": metrics.normalized_mutual_info_score(table.y, table.owners),
    }
    assert {name: indices[name] for name in expected} == pytest.approx(expected, rel=1e-4)


def test_the_fuzzy_indices(table):
    indices = table.fit("--algorithm", "fuzzy").report["indices"]
    closest = np.sort(cdist(table.v, table.v, "sqeuclidean"))[:, 1].min()
    assert indices["xie_beni"] == pytest.approx(table.report["objective"] / table.w.sum() / closest, rel=1e-4)
    assert indices["partition_coefficient"] == pytest.approx(np.average((table.u**2).sum(axis=1), weights=table.w))


def test_a_range_of_counts_is_compared_and_the_best_kept(pump_log):
    report = ambit_json("fit", pump_log, "-k", "2..7", "--columns", "pressure_pa,flow_l_min,vibration_g")
    assert [each["k"] for each in report["comparison"]] == [2, 3, 4, 5, 6, 7]
    assert len(report["contexts"]) == 4
    assert "rising range" in failure_of("fit", pump_log, "-k", "7..2")


def test_surprises_are_named(tmp_path):
    rows = np.random.default_rng(0).normal(size=(500, 2))
    rows[7, 0] = 1e6
    path = write_table(tmp_path / "glitch.csv", rows, "a,b")
    assert "1 of the contexts hold a single row" in ambit("fit", path, "-k", 2).stderr
    assert ambit("fit", path, "-k", 2, "--algorithm", "noise").stderr.splitlines()[1:] == []
    assert "raise --max-contexts" in ambit("fit", path, "--algorithm", "art", "--vigilance", 0.999).stderr
    assert "has 6 nodes, but -k is 4" in failure_of("fit", path, "--algorithm", "som", "--grid", "2x3", "-k", 4)


def test_a_method_for_tables_is_refused_on_a_stream_but_its_model_assigns_there(daemon, table):
    assert "use 'ambit fit'" in failure_of("learn", table.path, "--metric", "manhattan")
    assert "use 'ambit fit'" in daemon.refusal_of("--algorithm", "geodesic", "-k", "2")
    assert "for k-means alone" in failure_of("fit", table.path, "--algorithm", "gk", "--metric", "manhattan")
    assert "needs --label" in failure_of("fit", table.path, "--algorithm", "wcd")
    assert "will not overwrite" in failure_of("fit", table.path, "--path", table.path)
    table.fit("--algorithm", "geodesic")
    daemon.start("--resume", table.folder / "model").run("feed", table.path, "--ignore", "w,y")
    assert daemon.status()["model"]["contexts"] == table.report["contexts"]


@pytest.mark.parametrize("options", ["--algorithm gk -k 3", "--algorithm art", "--algorithm wcd --metric cosine -k 3"])
def test_the_daemon_learns_by_any_method_as_learn_does(daemon, table, options):
    arguments = [table.path, "--label", "y", "--weight", "w"]
    daemon.start(*options.split()).run("feed", *arguments)
    daemon.stop()
    settled = json.loads(daemon.start().run("ctl", "settle", "--json").stdout)
    assert settled["contexts"] == ambit_json("learn", *arguments, *options.split())["contexts"]


def test_the_four_group_example():
    lines = subprocess.check_output([BIN / "example_four_groups"], text=True).splitlines()
    whole = {line.split()[0]: int(line.split()[-3]) for line in lines[1:]}
    assert whole["FCM"] < 45 and whole["WCD-FC"] == 50


@pytest.mark.parametrize(
    "name, options, objective, centres",
    [
        ("iris.csv.gz", "-k 3", 78.8514, None),
        ("iris.csv.gz", "-k 3 --algorithm fuzzy --fuzziness 2", 60.5057,
         [[5.0040, 3.4141, 1.4828, 0.2535], [5.8889, 2.7611, 4.3640, 1.3973], [6.7750, 3.0524, 5.6468, 2.0535]]),
        ("four_groups.csv", "-k 2 --algorithm wcd --fuzziness 2 --wcd 16,16,2,0.05", 814.52,
         [[2.088, 0.026], [6.401, -0.039]]),
    ],
)
def test_reference_values(name, options, objective, centres):
    report = ambit_json("fit", data_file(f"shapes/{name}"), "--label", "label", "--scale", "none", *options.split())
    assert report["objective"] == pytest.approx(objective, rel=6e-6)
    if centres:
        np.testing.assert_allclose(sorted(context["centroid"] for context in report["contexts"]), centres, atol=6e-4)


@pytest.mark.parametrize("method, kept, membership", [("fuzzy", 37, 0.554), ("wcd --wcd 16,16,2,0.05", 50, 0.877)])
def test_the_third_of_the_four_groups(method, kept, membership):
    options = f"-k 2 --label label --scale none --fuzziness 2 --memberships --algorithm {method}".split()
    third = np.array(ambit_json("fit", data_file("shapes/four_groups.csv"), *options)["memberships"])[100:150]
    assert (third > 0.5).sum(axis=0).max() == kept
    assert third.mean(axis=0).max() == pytest.approx(membership, abs=1e-3)


@pytest.mark.parametrize("name, k", [("spiral", 3), ("chainlink", 2)])
def test_geodesic_on_public_shapes(name, k):
    path = data_file(f"shapes/{name}.csv.gz")
    report = ambit_json("fit", path, "--label", "label", "-k", k, "--algorithm", "geodesic")
    assert report["indices"]["adjusted_rand"] >= 0.95
