"""Windows, dwell, alarms, freezing and recording, through the programs."""

import contextlib
import csv
import json
import math
import signal
import subprocess

import numpy as np
import pytest
import zmq
from conftest import BIN, Sender, ambit, ambit_json, blobs, counts, failure_of, output_of, write_table

WINDOW = ["--window", 20, "--hop", 8]


def shaking(seed=0):
    """Two channels whose regimes differ only in their spreads."""
    spreads = np.repeat([[1, 1], [6, 1], [1, 1], [1, 9]], 1000, axis=0)
    return (np.random.default_rng(seed).normal(size=spreads.shape) * spreads + [1000, 0]).astype(np.float32)


def rows_of(text):
    return list(csv.DictReader(text.splitlines()))


class Watcher:
    def __init__(self, daemon, topic, kind):
        self.topic, self.kind = topic, kind
        self.socket = daemon.socket(zmq.SUB, "publish", topic, b"codebook/", rcvhwm=0)
        self.socket.recv_multipart()
        self.socket.unsubscribe(b"codebook/")

    def all(self):
        """What has been published so far. Call it once."""
        self.socket.subscribe(b"heartbeat/")
        messages = []
        while (message := self.socket.recv_multipart())[0] != b"heartbeat/":
            messages.append(self.kind.FromString(message[1]))
        return messages


@pytest.fixture
def log(tmp_path):
    return write_table(tmp_path / "log.csv", shaking(), "x,y")


@pytest.mark.parametrize("command", ["learn", "fit"])
def test_windows_give_the_model_of_their_features_by_numpy(tmp_path, log, command):
    windows = np.lib.stride_tricks.sliding_window_view(shaking().astype(float), 20, axis=0)[::8]
    features = np.stack([windows.mean(2), windows.std(2), windows.max(2)], axis=2).reshape(len(windows), -1)
    names = [f"{channel}.{feature}" for channel in "xy" for feature in ("mean", "std", "max")]
    table = write_table(tmp_path / "features.csv", features, ",".join(names))
    model = ambit_json(command, log, *WINDOW, "--features", "max,mean,std", "-k", 3, "-o", tmp_path / "m")
    expected = ambit_json(command, table, "-k", 3)
    assert (model["channels"], model["samples"], model["window"]) == (names, len(windows), {"length": 20, "hop": 8})
    for found, wanted in zip(model["contexts"], expected["contexts"], strict=True):
        assert found["centroid"] == pytest.approx(wanted["centroid"], rel=1e-3, abs=1e-3)

    from_samples, from_features = (rows_of(ambit("assign", tmp_path / "m", path).stdout) for path in (log, table))
    assert [int(row["index"]) for row in from_samples] == list(range(19, 4000, 8))
    assert [row["context"] for row in from_samples] == [row["context"] for row in from_features]


def test_a_window_has_the_label_of_its_last_sample_and_starts_anew_after_a_rejected_row(tmp_path):
    values = [1e20 if i == 12 else i for i in range(30)]
    table = "x,label\n" + "".join(f"{value},n{i}\n" for i, value in enumerate(values))
    options = ["--window", 5, "--hop", 5, "--label", "label", "-o", tmp_path / "m"]
    done = ambit("learn", "-", *options, "--json", input=table)
    assert json.loads(done.stdout)["classes"] == ["n4", "n9", "n17", "n22", "n27"]
    assert "1 of 30 rows were rejected" in done.stderr


def test_settings_that_make_no_sense_are_refused(tmp_path, log):
    assert "need a window" in failure_of("learn", log, "--hop", 4)
    assert "at most its length" in failure_of("learn", log, "--window", 4, "--hop", 5)
    assert "2^N samples" in failure_of("learn", log, "--window", 4, "--features", "bands")
    assert ambit_json("learn", log, "--window", 4, "--features", "bands", "--bands", 2)["channels"][1] == "x.band2"
    assert "mean, std, min" in failure_of("learn", log, "--window", 4, "--features", "mean,median")
    assert "has no window" in failure_of("learn", log, "--window", 5000)
    assert "for 4 features" in failure_of("learn", log, "--window", 4, "--scale", "1,2")
    assert "sensitivity must" in failure_of("learn", log, "--sensitivity", 0)
    ambit("learn", log, *WINDOW, "-o", tmp_path / "m")
    ambit("learn", log, "--window", 40, "-o", tmp_path / "other")
    assert "--window 40 contradicts" in failure_of("learn", log, "--resume", tmp_path / "m", "--window", 40)
    assert "other windows" in failure_of("merge", tmp_path / "m", tmp_path / "other")
    assert ambit_json("learn", log, "--resume", tmp_path / "m", "--dwell", 4)["dwell"] == 4


def test_the_daemon_makes_the_windows_that_learn_makes(daemon, log):
    options = [*WINDOW, "--features", "all", "--dwell", 3]
    daemon.start(*options).run("feed", log)
    learned, status = ambit_json("learn", log, *options), daemon.status()
    assert json.loads(daemon.run("ctl", "settle", "--json").stdout)["contexts"] == learned["contexts"]
    assert counts(status) == [4000, 4000, 0, 0]


def test_each_source_has_its_own_window_and_a_gap_starts_it_anew(daemon, proto):
    sender = Sender(daemon.start("--window", 4, "--hop", 2, "--features", "min,max"), proto)
    watcher = Watcher(daemon, b"samples/", proto.ContextSamples)
    for first, values in ((0, [0, 1, 2]), (3, [3, 4, 5, 6]), (10, [10, 11, 12, 13, math.inf, 15, 16, 17, 18])):
        sender.feed.send(sender.encode(source="other", values=[100]))
        sender.send(first_index=first, values=values)
    sender.send(run=2, first_index=19, values=[19, 20, 21])
    windows = {index: tuple(some.batch.values[2 * i:2 * i + 2])
               for some in watcher.all() for i, index in enumerate(some.indices)}
    assert windows == {3: (0, 3), 5: (2, 5), 13: (10, 13), 18: (15, 18)}
    assert daemon.status()["rejected_for"] == {"value": 1}

    assert sender.send(run=3, channels=0, late={"run": 0, "indices": [5, 6], "labels": ["a", "b"]}).rejected == 1
    assert daemon.status()["model"]["classes"] == ["a"]


def test_a_dwell_steadies_the_context_and_announces_each_entry(daemon, proto, tmp_path):
    model = tmp_path / "m"
    ambit("learn", "-", "-k", 2, "--freeze", "-o", model, input="x\n" + "0\n1\n10\n11\n" * 50)
    values = [0, 10, 0, 10, 10, 0, 10, 10, 10, 0, 1e9, 0, 0, 10]
    done = ambit("assign", model, "-", "--dwell", 3, input="x\n" + "".join(f"{value}\n" for value in values))
    contexts = [int(row["context"]) for row in rows_of(done.stdout)]
    low, high = contexts[0], contexts[8]
    assert low != high and contexts == [low] * 8 + [high] * 4 + [low] * 2 and "2 switches" in done.stderr

    sender = Sender(daemon.start("--resume", model, "--dwell", 3), proto)
    entries, runs = Watcher(daemon, b"entries/", proto.Entry), Watcher(daemon, b"assignments/", proto.Assignments)
    for value in values:
        sender.send(values=[value])
    assert [(entry.index, entry.previous, entry.context) for entry in entries.all()] == [
        (0, 0, low), (8, low, high), (12, high, low)]
    assert [context for run in runs.all() for context in run.contexts] == contexts
    assert daemon.status()["sources"][0]["switch_rate"] == pytest.approx(2 / 14)


def feed(daemon, rows, source="pump"):
    text = "a,b,c\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)
    daemon.run("feed", "-", "--source", source, input=text)


def test_a_fault_alarms_through_learning_and_a_crash_until_it_is_accepted(daemon, proto):
    healthy = blobs(2000, channels=3, groups=2)
    faulty = blobs(2000, channels=3, groups=1) + [0, 200, 0]
    feed(daemon.start(), healthy)
    known = daemon.status()["model"]["contexts"][0]["id"]
    assert "not commissioned" in daemon.run("ctl", "accept", known, succeeds=False).stderr
    daemon.run("ctl", "commission")
    daemon.kill()

    alarms = Watcher(daemon.start(), b"alarms/", proto.AlarmEvent)
    runs = Watcher(daemon, b"assignments/", proto.Assignments)
    with output_of(BIN / "ambit", "watch", "--dir", daemon.directory, "--timeout=30") as lines:
        next(lines)
        feed(daemon, faulty)
        started = next(line for line in map(json.loads, lines) if line.get("event") == "alarm_started")
    assert (started["source"], started["channels"][0]) == ("pump", "b")
    assert [on for run in runs.all() for on in run.alarms] == [i >= started["index"] for i in range(2000)]
    feed(daemon, healthy, source="other")
    status = daemon.status()
    assert [alarm["source"] for alarm in status["alarms"]] == ["pump"]

    (new,) = [context["id"] for context in status["model"]["contexts"] if context["alarming"]]
    assert "no such context" in daemon.run("ctl", "accept", 10**6, succeeds=False).stderr
    daemon.run("ctl", "accept", new, "winter\x1b[2J")
    feed(daemon, faulty)
    assert [(event.is_on, event.channels[0]) for event in alarms.all()] == [(True, "b"), (False, "b")]
    daemon.kill()
    feed(daemon.start(), faulty)
    assert daemon.status()["alarms"] == []
    assert rf"{new} winter\x1b[2J" in ambit("show", daemon.directory / "model.ambit").stdout


def test_neither_a_second_commission_nor_a_loaded_model_silences_a_fault(daemon, proto, tmp_path):
    healthy = blobs(2000, channels=3, groups=2)
    faulty = blobs(1000, channels=3, groups=1) + [0, 200, 0]
    feed(daemon.start("--dwell", 3, "--sensitivity", 0.5), healthy)
    daemon.run("ctl", "commission")
    daemon.stop()
    alarms = Watcher(daemon.start(), b"alarms/", proto.AlarmEvent)
    feed(daemon, faulty)
    assert "would become healthy" in daemon.run("ctl", "commission", succeeds=False).stderr

    both = write_table(tmp_path / "both.csv", np.r_[healthy, faulty], "a,b,c")
    ambit("learn", both, *WINDOW, "-o", tmp_path / "m")
    assert "decommission first" in daemon.run("ctl", "load", tmp_path / "m", succeeds=False).stderr
    ambit("learn", both, "-o", tmp_path / "m")
    model = json.loads(daemon.run("ctl", "load", tmp_path / "m", "--json").stdout)
    assert (model["dwell"], model["sensitivity"]) == (3, 0.5)
    assert [context["centroid"][1] > 100 for context in model["contexts"] if context["alarming"]] == [True]
    feed(daemon, faulty[:500])
    daemon.run("ctl", "reset")
    assert [(event.is_on, event.index > 20) for event in alarms.all()] == [(True, False), (False, True)]


@pytest.mark.parametrize("options", [["--half-life", 500, "--expiry", 3000], ["--algorithm", "gk"]])
def test_a_frozen_daemon_holds_still_through_a_crash_and_resumes(daemon, options):
    feed(daemon.start(*options), blobs(2000, channels=3, groups=3))
    frozen = json.loads(daemon.run("ctl", "freeze", "--json").stdout)
    elsewhere = blobs(5000, channels=3, groups=1) + 500
    feed(daemon, elsewhere)
    assert [daemon.status()[name] for name in ("received", "learned", "assigned")] == [7000, 2000, 5000]
    daemon.kill()
    feed(daemon.start(), elsewhere)
    daemon.run("ctl", "settle")
    model = daemon.status()["model"]
    assert model | {"version": 0} == frozen | {"version": 0} and model["frozen"]
    daemon.run("ctl", "resume")
    feed(daemon, elsewhere)
    assert max(context["centroid"][0] for context in daemon.status()["model"]["contexts"]) > 400


def test_models_are_swapped_in_without_losing_a_sample_or_a_window(daemon, proto, log, tmp_path):
    models = [tmp_path / "two", tmp_path / "three"]
    for k, path in enumerate(models, 2):
        ambit("learn", log, *WINDOW, "-k", k, "--freeze", "-o", path)
    daemon.start().run("ctl", "load", models[0])
    runs = Watcher(daemon, b"assignments/", proto.Assignments)
    with subprocess.Popen([BIN / "ambit", "feed", log, "--rate=2000", "--dir", daemon.directory]) as feeding:
        while feeding.poll() is None:
            daemon.run("ctl", "load", models[1])
            models.reverse()
    published = runs.all()
    indices = [run.first_index + i * run.step for run in published for i in range(len(run.contexts))]
    assert indices == list(range(19, 4000, 8)) and len({run.lineage for run in published}) > 1
    assert (daemon.status()["assigned"], (daemon.directory / "model.replaced.ambit").exists()) == (4000, True)

    lineage = daemon.status()["model"]["lineage"]
    assert json.loads(daemon.run("ctl", "load", models[0], "--json").stdout)["lineage"] == lineage


def test_a_model_that_does_not_fit_is_not_loaded(daemon, log, pump_log, tmp_path):
    daemon.start("-k", 2).run("feed", log)
    before = daemon.status()
    for table, k, message in ((pump_log, 2, "sources would be refused"), (log, 3, "-k 2 contradicts")):
        ambit("learn", table, "-k", k, "-o", tmp_path / "m")
        assert message in daemon.run("ctl", "load", tmp_path / "m", succeeds=False).stderr
    assert "not an Ambit" in daemon.run("ctl", "load", log, succeeds=False).stderr
    assert daemon.status() == before


@contextlib.contextmanager
def recording(daemon, path, *options):
    """Yields a list, which in the end has the lines of standard error."""
    command, messages = [BIN / "ambit", "record", "--dir", daemon.directory, "--timeout=30", *map(str, options)], []
    with path.open("w") as file, subprocess.Popen(command, stdout=file, stderr=subprocess.PIPE, text=True) as record:
        assert "recording" in next(record.stderr)
        try:
            yield messages
        finally:
            record.send_signal(signal.SIGINT)
        messages += record.stderr
    assert record.returncode == 0


@pytest.mark.parametrize("options", [[], WINDOW])
def test_a_recording_is_read_back_as_what_was_fed(daemon, tmp_path, options):
    samples = shaking()
    samples[::50, 1] = np.nan
    scores = np.random.default_rng(0).random((4000, 1)).round(3)
    columns = np.c_[samples, np.arange(4000) // 1000, scores, 1 - scores]
    table = write_table(tmp_path / "log.csv", columns, "x,source,state,cnn:0,cnn:1")
    roles, path = ["--label", "state", "--experts", "cnn"], tmp_path / "recorded.csv"
    with recording(daemon.start("-k", 3, *options), path) as messages:
        daemon.run("feed", table, *roles, "--source", "=pump,7")
    rows = list(csv.reader(path.read_text().splitlines()))
    assert rows[0][:8] == ["time", "source", "index", "context", "label", "cnn:0", "cnn:1", "weight"]
    assert [int(row[2]) for row in rows[1:]] == list(range(19, 4000, 8) if options else range(4000))
    assert rows[1][1] == "'=pump,7" and "with 0 gaps" in messages[-1]

    original = ambit_json("learn", table, *roles, "-k", 3, *options, "-o", tmp_path / "m")
    assert ambit_json("learn", path, "--label", "label", "-k", 3)["contexts"] == original["contexts"]
    assert ambit_json("learn", path, "--label", "label", "-k", 3, *options) == original
    assert ambit_json("eval", path, "--label", "label", "--resume", tmp_path / "m")["rows"] == len(rows) - 1
    daemon.run("feed", path, "--label", "label")
    assert daemon.status()["labels"]["learned"] == daemon.status()["model"]["samples"] == 2 * (len(rows) - 1)
    daemon.run("ctl", "reset")
    daemon.run("feed", path)
    assert daemon.status()["model"]["channels"] == original["channels"]


def test_each_source_of_a_recording_keeps_its_own_window_and_alarm(daemon, tmp_path):
    noise = np.random.default_rng(0).normal(size=(400, 2))
    ambit("learn", write_table(tmp_path / "healthy.csv", noise, "plc:a,plc:b"), "-k", 1, "-o", tmp_path / "m")
    path = tmp_path / "recorded.csv"
    path.write_text("time,source,index,context,label,weight,plc:a,plc:b\n" + "".join(
        f"{i},{name},{i},1,,1,{a + shift},{b}\n"
        for i, (a, b) in enumerate(noise) for name, shift in (("good", 0), ("bad", 50))))
    judged = rows_of(ambit("assign", tmp_path / "m", path, "--keep").stdout)
    assert {(row["source"], row["alarm"]) for row in judged[40:]} == {("good", "0"), ("bad", "1")}

    model = ambit_json("learn", path, "--window", 10, "--hop", 10, "-k", 2)
    assert model["samples"] == 80 and all(context["centroid"][1] < 2 for context in model["contexts"])
    daemon.start().run("feed", path)
    assert {source["source"]: source["received"] for source in daemon.status()["sources"]} == {
        "feed": 400, "feed-2": 400}


def test_a_recording_of_some_contexts_and_its_gaps(daemon, proto, tmp_path):
    sender = Sender(daemon.start("-k", 2), proto)
    sender.send(first_index=0, values=[0, 1, 10, 11] * 50)
    daemon.run("ctl", "freeze")
    (low,) = [context["id"] for context in daemon.status()["model"]["contexts"] if context["centroid"][0] < 5]
    of_low = recording(daemon, tmp_path / "low.csv", "--contexts", low)
    with recording(daemon, tmp_path / "all.csv") as messages, of_low:
        sender.send(first_index=200, values=[0, 10, 1], times=[5, 6, 7])
        sender.send(first_index=210, values=[11, 0, 1e9], times=[8, 9, 10])
    assert (tmp_path / "low.csv").read_text().splitlines()[1:] == [
        f"5,s,200,{low},,1,0", f"7,s,202,{low},,1,1", f"9,s,211,{low},,1,0"]
    assert rows_of((tmp_path / "all.csv").read_text())[-1]["context"] == "0"
    assert "between the indices 202 and 210" in messages[0] and "6 rows, with 1 gaps" in messages[1]
    assert ambit_json("learn", tmp_path / "all.csv", "--window", 2, "--hop", 1)["samples"] == 4
