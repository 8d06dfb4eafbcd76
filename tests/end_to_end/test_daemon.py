"""The main job: samples in over ZeroMQ, centroids and assignments out."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import zmq
from conftest import BIN, ROOT, ambit_json, counts, data_file, output_of, read_table, write_table


@pytest.fixture(params=["generated", "occupancy"])
def table(request, pump_log):
    """The arguments that name a table, and its samples."""
    if request.param == "generated":
        return [pump_log], read_table(pump_log)
    path = data_file("streams/occupancy.csv.gz")
    return [path, "--label", "label"], read_table(path)[:, :-1]


@pytest.mark.parametrize("options", [[], ["-k", 4], ["-k", 4, "--algorithm", "fuzzy"]])
def test_the_daemon_ends_with_the_model_that_learn_makes(daemon, table, options):
    arguments, samples = table
    daemon.start(*options).run("feed", *arguments)
    assert counts(daemon.status()) == [len(samples), len(samples), 0, 0]
    settled = json.loads(daemon.run("ctl", "settle", "--json").stdout)
    assert settled["contexts"] == ambit_json("learn", *arguments, *options)["contexts"]


def test_every_assignment_follows_from_the_codebook_that_it_names(daemon, proto, table):
    arguments, samples = table
    socket = daemon.start("-k", 4).socket(zmq.SUB, "publish", b"")
    assert socket.recv_multipart()[0] == b"codebook/"
    daemon.run("feed", *arguments)

    done = 0
    live = set()
    while done < len(samples):
        topic, body = socket.recv_multipart()
        if topic == b"codebook/":
            codebook = proto.Codebook.FromString(body)
        elif topic == b"events/":
            event = proto.Event.FromString(body)
            assert event.codebook_version == codebook.version
            if event.kind != event.MERGED:
                live ^= {event.id}
        elif topic == b"assignments/":
            run = proto.Assignments.FromString(body)
            assert (run.first_index, run.codebook_version, run.lineage) == (done, codebook.version, codebook.lineage)
            columns = {context.id: column for column, context in enumerate(codebook.contexts)}
            assert set(columns) == live
            scales = np.array([scale or np.inf for scale in codebook.scales])
            rows = samples[done:][: len(run.contexts)].astype(np.float32)
            centroids = np.array([context.centroid for context in codebook.contexts])
            distances = np.linalg.norm((rows[:, None] - centroids) / scales, axis=2)
            chosen = distances[np.arange(len(rows)), [columns[context] for context in run.contexts]]
            np.testing.assert_allclose(chosen, distances.min(axis=1), rtol=1e-5, atol=1e-5)
            np.testing.assert_allclose(run.distances, chosen, rtol=1e-4, atol=1e-5)
            done += len(rows)


def test_the_python_example_reads_every_assignment(daemon, proto, table):
    arguments, samples = table
    daemon.start("-k", 4)
    example = [sys.executable, ROOT / "examples/assignments.py", daemon.directory]
    with output_of(*example, env=os.environ | {"PYTHONPATH": str(proto.folder)}) as lines:
        assert next(lines) == "index,context,novelty\n"
        daemon.run("feed", *arguments)
        assert [int(next(lines).split(",")[0]) for _ in samples] == list(range(len(samples)))


def test_late_subscribers_get_the_codebook_at_once_and_see_it_move(daemon, pump_log):
    daemon.start().run("feed", pump_log)
    model = daemon.status()["model"]
    with output_of(BIN / "ambit", "watch", "--dir", daemon.directory) as watched:
        assert json.loads(next(watched)) == model
        with output_of(BIN / "example_centroids", daemon.directory) as lines:
            assert next(lines).startswith(f"version {model['version']}, context {model['contexts'][0]['id']}: 101")
        daemon.run("feed", pump_log)
        moved = json.loads(next(watched))
        assert moved["version"] == model["version"] + 1
        assert moved["contexts"] != model["contexts"]


def test_feed_loses_nothing_when_it_starts_first_and_is_faster(daemon, tmp_path):
    rows = np.random.default_rng(1).integers(0, 99, (150_000, 12))
    path = write_table(tmp_path / "long.csv", rows, ",".join("abcdefghijkl"))
    command = [BIN / "ambit", "feed", path, "--dir", daemon.directory, "--timeout", "60"]
    feeds = [subprocess.Popen(command) for _ in range(2)]
    daemon.start("-k", 64, "--algorithm", "fuzzy")
    assert [feed.wait(timeout=200) for feed in feeds] == [0, 0]
    assert counts(daemon.status()) == [300_000, 300_000, 0, 0]


def test_rows_from_a_slow_pipe_arrive_at_once(daemon, proto):
    socket = daemon.start().socket(zmq.SUB, "publish", b"assignments/", b"codebook/")
    socket.recv_multipart()
    with subprocess.Popen([BIN / "ambit", "feed", "-", "--dir", daemon.directory], stdin=subprocess.PIPE) as feed:
        feed.stdin.write(b"a,b\n1,2\n")
        feed.stdin.flush()
        while socket.recv_multipart()[0] != b"assignments/":
            pass
        assert daemon.status()["learned"] == 1


def test_feed_says_how_far_it_got_before_a_bad_row(daemon, pump_log):
    message = daemon.start().run("feed", "-", input=pump_log.read_text() + "oops\n", succeeds=False).stderr
    assert "line 12502" in message
    assert f"the daemon has the first {daemon.status()['learned']} rows" in message


def test_a_model_without_names_takes_the_first_that_come(daemon):
    daemon.start().run("feed", "-", input="1,1000\n")
    daemon.run("feed", "-", input="a,b\n1,1000\n")
    assert "but the model's are 'a', 'b'" in daemon.run("feed", "-", input="b,a\n1000,1\n", succeeds=False).stderr


def test_feed_says_why_the_daemon_refuses_its_table(daemon, pump_log):
    daemon.start().run("feed", pump_log)
    refusal = daemon.run("feed", "-", input="a,b,c,d\n1,2,3,4\n", succeeds=False).stderr
    assert "the channels are 'a', 'b', 'c', 'd', but the model's are 'pressure_pa'" in refusal
