"""The main job: samples in over ZeroMQ, centroids and assignments out."""

import json
import os
import signal
import stat
import subprocess
import sys

import numpy as np
import pytest
import zmq
from conftest import BIN, ROOT, ambit, ambit_json, data_file, failure_of, output_of, read_table, write_table


def counts(status):
    return [status[name] for name in ("received", "learned", "rejected", "lost")]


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


def test_a_restart_goes_on_where_it_stopped(daemon, pump_log):
    daemon.start("-k", 3, "--half-life", 5000).run("feed", pump_log)
    before = daemon.status()
    daemon.stop()
    assert "-k 5 contradicts the model" in daemon.refusal_of("-k", 5)
    assert daemon.start().status() == before
    assert ambit_json("show", daemon.directory / "model.ambit")["contexts"] == before["model"]["contexts"]


def test_after_a_crash_no_id_or_version_is_given_out_again(daemon, pump_log, tmp_path):
    header, *rows = pump_log.read_text().splitlines(keepends=True)
    daemon.start().run("feed", "-", input=header + "".join(rows[:2000]))
    daemon.run("ctl", "checkpoint")
    saved = daemon.status()["model"]
    daemon.run("feed", pump_log)
    published = daemon.status()["model"]
    daemon.process.kill()
    daemon.process.wait()

    resumed = daemon.start().status()["model"]
    assert (resumed["samples"], resumed["lineage"]) == (2000, saved["lineage"])
    assert resumed["version"] > published["version"]
    daemon.run("feed", pump_log)
    models = (saved, published, daemon.status()["model"])
    old_ids, lost_ids, new_ids = ({context["id"] for context in model["contexts"]} for model in models)
    assert min(new_ids - old_ids) > max(lost_ids)


def test_a_backup_that_is_put_back_repeats_no_version(daemon, pump_log):
    state = daemon.directory / "model.ambit"
    daemon.start().run("feed", pump_log)
    daemon.stop()
    backup = state.read_bytes()
    daemon.start().run("feed", pump_log)
    published = daemon.status()["model"]["version"]
    daemon.stop()
    state.write_bytes(backup)
    assert daemon.start().status()["model"]["version"] > published


def test_a_closed_terminal_saves_the_state(daemon, pump_log):
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # The tests themselves may run under nohup.
    daemon.start().run("feed", pump_log)
    signal.signal(signal.SIGHUP, before)
    daemon.process.send_signal(signal.SIGHUP)
    assert daemon.process.wait(timeout=30) == 0
    assert daemon.start().status()["learned"] == 12500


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


def test_a_damaged_state_is_refused_and_left_alone(daemon, pump_log):
    daemon.start().run("feed", pump_log)
    daemon.stop()
    state = daemon.directory / "model.ambit"
    state.write_bytes(state.read_bytes()[:1000])
    assert "truncated" in daemon.refusal_of()
    assert state.stat().st_size == 1000


def test_with_no_options_all_meet_in_a_private_directory(daemon, pump_log):
    environment = os.environ | {"XDG_STATE_HOME": str(daemon.directory.parents[1])}
    daemon.process = subprocess.Popen([BIN / "ambitd"], env=environment)
    ambit("feed", pump_log, env=environment)
    assert json.loads(ambit("status", env=environment).stdout)["learned"] == 12500
    for path in [daemon.directory, *daemon.directory.iterdir()]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0
    assert "another ambitd is using" in daemon.refusal_of()


def test_unsafe_endpoints_are_refused(daemon, tmp_path):
    (tmp_path / "precious").write_text("kept")
    assert "in the way" in daemon.refusal_of("--feed", f"ipc://{tmp_path}/precious")
    assert (tmp_path / "precious").read_text() == "kept"
    taken = daemon.context.socket(zmq.SUB)
    taken.bind(f"ipc://{daemon.directory}/taken")
    assert "another program is listening" in daemon.refusal_of("--feed", f"ipc://{daemon.directory}/taken")
    assert "--insecure" in daemon.refusal_of("--feed", "tcp://*:0")


def test_commands_say_when_no_daemon_answers(daemon, pump_log):
    for command in (["status"], ["ctl", "settle"], ["feed", pump_log]):
        assert "no daemon answers" in failure_of(*command, "--dir", daemon.directory, "--timeout", 0.1)


def test_feed_says_why_the_daemon_refuses_its_table(daemon, pump_log):
    daemon.start().run("feed", pump_log)
    refusal = daemon.run("feed", "-", input="a,b,c,d\n1,2,3,4\n", succeeds=False).stderr
    assert "the channels are 'a', 'b', 'c', 'd', but the model's are 'pressure_pa'" in refusal
