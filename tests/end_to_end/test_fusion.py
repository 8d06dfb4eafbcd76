"""Labels and experts through the command line and the daemon."""

import csv
import io
import json
import os
import subprocess
import sys

import numpy as np
import pytest
import zmq
from conftest import BIN, ROOT, ambit, ambit_json, data_file, failure_of, output_of
from sklearn import metrics


def write_rows(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def crossed(count, seed=0, names=("good", "bad")):
    """Two regimes, in which the second channel tells the class the other way round. An expert knows each."""
    random = np.random.default_rng(seed)
    rows = []
    for _ in range(count):
        west = random.random() < 0.5
        x, y = random.normal((-10 if west else 10, 0))
        kind = int((y > 0) != west)
        scores = [0.9 if (random.random() < (0.99 if west == home else 0.5)) != kind else 0.1 for home in (True, False)]
        rows.append([x, y, names[kind], scores[0], 1 - scores[0], scores[1], 1 - scores[1]])
    return rows


def table_of(path, count, **options):
    return write_rows(path, ["x", "y", "state"], [row[:3] for row in crossed(count, **options)])


def scored_table_of(path, count, **options):
    return write_rows(path, ["x", "y", "state", "w:good", "w:bad", "e:good", "e:bad"], crossed(count, **options))


def assigned(*arguments):
    return list(csv.DictReader(io.StringIO(ambit("assign", *arguments).stdout)))


def test_the_figures_of_eval_add_up(tmp_path):
    rows = [row[:3] for row in crossed(900)]
    for row in rows[::7]:
        row[2] = ""
    header = ["x", "y", "state"]
    report = ambit_json("eval", write_rows(tmp_path / "all.csv", header, rows), "--label", "state", "--block", 300)
    truth = [row[2] for row in rows if row[2]]
    assert report["rows"] == len(truth) == sum(line["rows"] for line in report["contexts"])
    assert report["classes"] == ["bad", "good"]
    assert sum(report["unanswered"]) == sum(bool(row[2]) for row in rows[:300])

    # The figures follow from the matrix as scikit-learn has them.
    for part in (report, report["global"]):
        matrix = np.c_[part["confusion"], part["unanswered"]]
        true, said = np.repeat(np.argwhere(matrix >= 0), matrix.ravel(), axis=0).T
        assert np.bincount(true).tolist() == [truth.count("bad"), truth.count("good")]
        assert part["accuracy"] == pytest.approx(metrics.accuracy_score(true, said))
        recall = metrics.recall_score(true, said, labels=[0, 1], average="macro")
        assert part["balanced_accuracy"] == pytest.approx(recall)
    assert np.trace(report["confusion"]) > 0.9 * np.sum(report["confusion"])


def test_eval_gives_no_credit_for_labels_that_it_has_not_learned(tmp_path):
    random = np.random.default_rng(0)
    rows = [[*random.normal(size=2), random.choice(["a", "b"])] for _ in range(4000)]
    report = ambit_json("eval", write_rows(tmp_path / "noise.csv", ["x", "y", "state"], rows), "--label", "state")
    assert report["accuracy"] == pytest.approx(0.49, abs=0.03)


@pytest.mark.parametrize("options", [[], ["--error-trained", "-k", 4], ["--experts", "w,e", "--algorithm", "fuzzy"]])
def test_eval_learn_and_the_daemon_make_the_same_model(daemon, tmp_path, options):
    has_experts = "--experts" in options
    table = (scored_table_of if has_experts else table_of)(tmp_path / "log.csv", 3000)
    ambit("learn", table, "--label", "state", *options, "-o", tmp_path / "learned")
    ambit("eval", table, "--label", "state", *options, "--block", 37, "-o", tmp_path / "scored")
    assert (tmp_path / "learned").read_bytes() == (tmp_path / "scored").read_bytes()

    daemon.start(*options[2 * has_experts:]).run("feed", table, "--label", "state", *options[:2 * has_experts])
    daemon.run("ctl", "settle")
    assert daemon.status()["labels"]["learned"] == 3000
    daemon.stop()
    answers = assigned(tmp_path / "learned", table, "--probabilities")
    assert assigned(daemon.directory / "model.ambit", table, "--probabilities") == answers
    assert np.mean([answer["label"] == row[2] for answer, row in zip(answers, crossed(3000))]) > 0.96


def test_labels_stay_text_in_a_spreadsheet_and_on_a_terminal(tmp_path):
    names = ["=1+1", "-1", 'say "a, b"', "Lüftung\x1b[2J"]
    rows = [[10 * (i % 4) + i / 1000, names[i % 4]] for i in range(400)]
    table = write_rows(tmp_path / "log.csv", ["x", "state"], rows)
    assert "\x1b" not in ambit("eval", table, "--label", "state", "-o", tmp_path / "model").stdout
    assert "\x1b" not in ambit("show", tmp_path / "model").stdout
    assert ambit_json("show", tmp_path / "model")["classes"] == names
    assert [row["label"] for row in assigned(tmp_path / "model", table)[:4]] == ["'=1+1", *names[1:]]


def test_labels_as_pandas_writes_them_are_the_same_labels(tmp_path):
    clean = [[i % 2 + i / 1e4, "" if i % 5 == 0 else i % 2] for i in range(300)]
    saved = [[x, "NaN" if label == "" else float(label)] for x, label in clean]
    for name, rows in (("clean", clean), ("saved", saved)):
        table = write_rows(tmp_path / "log.csv", ["x", "state"], rows)
        ambit("learn", table, "--label", "state", "-o", tmp_path / name)
    assert (tmp_path / "clean").read_bytes() == (tmp_path / "saved").read_bytes()


def test_labels_that_cannot_be_used_are_told_of_and_cost_no_samples(tmp_path):
    rows = [[i % 7, "x" * 64 if i < 3 else f"serial {i}"] for i in range(1500)]
    table = write_rows(tmp_path / "log.csv", ["x", "state"], rows)
    done = ambit("learn", table, "--label", "state", "--json")
    assert (json.loads(done.stdout)["samples"], json.loads(done.stdout)["labels"]) == (1500, 1024)
    assert "3 labels were left out" in done.stderr and "473 labels were left out" in done.stderr
    assert "more than 1024 different labels" in failure_of("eval", table, "--label", "state")

    wide = write_rows(tmp_path / "wide.csv", [*(f"c{i}" for i in range(1100)), "state"], [[i] * 1101 for i in range(9)])
    assert "labels were left out" in ambit("learn", wide, "--label", "state", "-k", 2).stderr
    assert "at most 1024 channels" in failure_of("eval", wide, "--label", "state", "-k", 2)
    empty = write_rows(tmp_path / "empty.csv", ["x", "state"], [[1, ""], [2, "NA"]])
    assert "no row has a label" in failure_of("eval", empty, "--label", "state")


def test_a_model_without_labels_gets_classifiers_later_and_merges_with_one_that_has_them(tmp_path):
    table = table_of(tmp_path / "log.csv", 2000)
    ambit("learn", table, "--ignore", "state", "-o", tmp_path / "bare")
    assert "label" not in assigned(tmp_path / "bare", table)[0]
    assert "no classifiers" in failure_of("assign", tmp_path / "bare", table, "--probabilities")
    ambit("learn", table, "--label", "state", "--resume", tmp_path / "bare", "--error-trained",
          "-o", tmp_path / "later")
    assert "contradicts" in failure_of("learn", table, "--resume", tmp_path / "later", "--prototypes", 9)
    ambit("merge", tmp_path / "bare", tmp_path / "later", "-o", tmp_path / "merged")
    ambit("fit", table, "--label", "state", "--error-trained", "-o", tmp_path / "fitted")
    for model in ("later", "merged", "fitted"):
        answers = assigned(tmp_path / model, table_of(tmp_path / "new.csv", 500, seed=1))
        assert np.mean([answer["label"] == row[2] for answer, row in zip(answers, crossed(500, 1))]) > 0.94


def test_experts_are_reported_by_context_and_can_be_reset(daemon, tmp_path):
    table = [scored_table_of(tmp_path / "log.csv", 2000), "--label", "state", "--experts", "w,e"]
    daemon.start().run("feed", *table)
    for context in daemon.status()["model"]["contexts"]:
        best, worst = "we" if context["centroid"][0] < 0 else "ew"
        assert context["best_expert"] == best
        assert context["experts"][best]["error"] < 0.04 < 0.4 < context["experts"][worst]["error"]
    daemon.run("ctl", "reset-expert", "w")
    daemon.process.kill()
    daemon.process.wait()
    daemon.start()
    assert list(daemon.status()["model"]["contexts"][0]["experts"]) == ["e"]
    assert "no expert of this name" in failure_of("ctl", "reset-expert", "w", "--dir", daemon.directory)

    ambit("learn", *table, "-o", tmp_path / "model")
    table[0] = scored_table_of(tmp_path / "short.csv", 40)
    resumed = ambit_json("learn", *table, "--resume", tmp_path / "model", "--reset-expert", "w")
    experts = resumed["contexts"][0]["experts"]
    assert experts["w"]["labels"] < 40 < experts["e"]["labels"]
    renamed = tmp_path / "renamed.csv"
    renamed.write_text(table[0].read_text().replace("w:good", "w:Good"))
    assert "'w:Good'" in failure_of("assign", tmp_path / "model", renamed)
    assert "lacks the model's score columns" in ambit("assign", tmp_path / "model", table_of(renamed, 9)).stderr
    report = ambit_json("eval", *table)
    assert sum(report["unanswered"]) == 0 and 0.6 < report["experts"]["w"]["accuracy"] < 0.9
    assert "'cnn:LABEL'" in failure_of("learn", table[0], "--label", "state", "--experts", "cnn")


def test_a_daemon_without_memory_for_classifiers_still_learns_the_samples(daemon, tmp_path):
    rows = [[*np.random.default_rng(i).normal(size=40), "a"] for i in range(50)]
    table = write_rows(tmp_path / "log.csv", [*(f"c{i}" for i in range(40)), "state"], rows)
    assert "rejected 50 labels" in daemon.start("--max-memory", 1).run("feed", table, "--label", "state").stderr
    status = daemon.status()
    assert (status["learned"], status["labels"]["rejected"]) == (50, 50)
    assert "--max-memory" in daemon.log.read_text()


def test_the_python_worker_gets_the_samples_of_its_context_alone(daemon, proto, pump_log):
    daemon.start("-k", 4).run("feed", pump_log)
    context = daemon.status()["model"]["contexts"][1]["id"]
    assignments = daemon.socket(zmq.SUB, "publish", b"assignments/", b"codebook/")
    assignments.recv_multipart()
    worker = [sys.executable, ROOT / "examples/worker.py", daemon.directory, str(context)]
    with output_of(*worker, env=os.environ | {"PYTHONPATH": str(proto.folder)}) as lines:
        next(lines)
        daemon.run("feed", pump_log)
        own = []
        while len(own) < 12500:
            topic, body = assignments.recv_multipart()
            if topic == b"assignments/":
                run = proto.Assignments.FromString(body)
                own += [given == context and not outlier for given, outlier in zip(run.contexts, run.outliers)]
        assert 2000 < sum(own) < 6000
        assert [int(next(lines).split(",")[1]) for _ in range(sum(own))] == np.flatnonzero(own).tolist()


def test_the_router_example_beats_any_one_threshold(daemon):
    output = subprocess.check_output([BIN / "example_router", daemon.start("-k", 4).directory], text=True, timeout=120)
    assert int(output.split("%")[0]) > 85


@pytest.mark.parametrize("name, least", [("pendigits", 0.96), ("satellite", 0.84), ("letter", 0.85)])
def test_contexts_help_on_real_data(name, least):
    report = ambit_json("eval", data_file(f"streams/{name}.csv.gz"), "--label", "label")
    assert report["accuracy"] > max(least, report["global"]["accuracy"])
