"""The daemon's state outlasts stops, crashes, full disks and damage."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
import zmq
from conftest import BIN, ROOT, Sender, Source, ambit_json, counts, length, wait_for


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
    status = daemon.start().status()
    assert status["model"]["version"] > published and status["loss_unknown"]


def test_a_closed_terminal_saves_the_state(daemon, pump_log):
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # The tests themselves may run under nohup.
    daemon.start().run("feed", pump_log)
    signal.signal(signal.SIGHUP, before)
    daemon.process.send_signal(signal.SIGHUP)
    assert daemon.process.wait(timeout=30) == 0
    assert daemon.start().status()["learned"] == 12500


def test_a_damaged_state_is_refused_and_left_alone(daemon, pump_log):
    daemon.start().run("feed", pump_log)
    daemon.stop()
    state = daemon.directory / "model.ambit"
    state.write_bytes(state.read_bytes()[:1000])
    assert "truncated" in daemon.refusal_of()
    assert state.stat().st_size == 1000


def ids_in(model):
    return {context["id"] for context in model["contexts"]}


@pytest.mark.soak
def test_each_kill_leaves_a_whole_model_and_no_id_is_reused(daemon, proto):
    """Regimes come and expire, each at a place of its own, so new ids are given out all the time."""
    options = ["--scale", "none", "--expiry", 3000, "--checkpoint-interval", 0.01]
    moments, noise = random.Random(1), np.random.default_rng(1)
    births, seen, lineages, versions = [], set(), set(), [0]
    source = Source(proto, np.zeros((1, 2)))
    daemon.start(*options).feed().send(source.batch())
    wait_for(lambda: daemon.status()["learned"])
    daemon.run("ctl", "checkpoint")
    daemon.kill()
    saved, kills = 1, length(12, 200)
    for _ in range(kills):
        # Also while it starts.
        daemon.process = daemon.launch(*options)
        time.sleep(moments.uniform(0, 0.02))
        daemon.kill()

        status = daemon.start(*options).status()
        assert status["model"]["samples"] == status["learned"] >= saved
        assert status["model"]["version"] > versions[-1]
        saved = status["learned"]
        watcher, feed = daemon.socket(zmq.SUB, "publish", b"codebook/", rcvhwm=0), daemon.feed()
        watcher.poll()
        deadline = time.monotonic() + moments.uniform(0, 0.15)
        while time.monotonic() < deadline:
            source.set_rows(noise.normal(size=(500, 2)) + 100 * noise.integers(-500, 500, 2))
            feed.send(source.batch())
            time.sleep(0.001)
        daemon.kill()
        while watcher.poll(20):
            codebook = proto.Codebook.FromString(watcher.recv_multipart()[1])
            lineages.add(codebook.lineage)
            versions.append(codebook.version)
            new = [event.id for event in codebook.events if event.kind in (event.BORN, event.SPLIT)]
            assert not seen & set(new)
            births += new
            seen |= {context.id for context in codebook.contexts}
        watcher.close()
        feed.close()

    assert len(lineages) == 1 and len(set(births)) == len(births) > kills
    assert "damaged" not in daemon.log.read_text()
    sender = Sender(daemon.start(*options), proto)
    progress = sender.send(run=1, channels=0, first_index=source.sent)
    assert daemon.status()["learned"] + progress.lost == source.sent
    print(f"\n{2 * kills} kills, half of them at the start: a whole model each time; {len(births)} ids, none twice")


def test_ids_go_on_after_a_crash_before_the_first_checkpoint(daemon, pump_log):
    daemon.start().run("feed", pump_log)
    published = ids_in(daemon.status()["model"])
    daemon.kill()
    daemon.start().run("feed", pump_log)
    status = daemon.status()
    assert min(ids_in(status["model"])) > max(published)
    assert (status["crashes"], status["loss_unknown"]) == (1, True)


def test_a_change_is_saved_within_the_interval(daemon, pump_log):
    daemon.start("--checkpoint-interval", 0.05).run("feed", pump_log)
    state = daemon.directory / "model.ambit"
    wait_for(lambda: state.exists() and ambit_json("show", state)["samples"] == 12500)


def test_learning_goes_on_while_the_disk_hangs(daemon, pump_log):
    daemon.start().run("feed", pump_log)
    # Opening a pipe waits for its reader.
    draft = daemon.directory / f"model.ambit.{daemon.process.pid}.draft"
    os.mkfifo(draft)
    with subprocess.Popen([BIN / "ambit", "ctl", "checkpoint", "--dir", daemon.directory]) as checkpoint:
        wait_for(lambda: len(os.listdir(f"/proc/{daemon.process.pid}/task")) > 3)
        daemon.run("feed", pump_log)
        assert (daemon.status()["learned"], checkpoint.poll()) == (25000, None)
        draft.read_bytes()
    daemon.run("ctl", "checkpoint")
    assert ambit_json("show", daemon.directory / "model.ambit")["samples"] == 25000


def limit_files(daemon, size):
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def test_a_full_disk_leaves_the_good_state_and_says_so(daemon, pump_log):
    state = daemon.directory / "model.ambit"
    daemon.start().run("feed", pump_log)
    daemon.run("ctl", "checkpoint")
    good, lineage = state.read_bytes(), daemon.status()["model"]["lineage"]
    limit_files(daemon, len(good) // 2)
    daemon.run("feed", pump_log)
    assert f"cannot write {state}" in daemon.run("ctl", "checkpoint", succeeds=False).stderr
    assert "cannot write" in daemon.run("ctl", "reset", succeeds=False).stderr
    assert "cannot write" in daemon.status()["checkpoint_error"]
    assert "the last checkpoint stays" in daemon.log.read_text()
    assert (state.read_bytes(), daemon.status()["model"]["samples"]) == (good, 25000)

    limit_files(daemon, resource.RLIM_INFINITY)
    daemon.run("ctl", "checkpoint")
    assert daemon.status()["checkpoint_error"] is None
    daemon.run("feed", pump_log)
    limit_files(daemon, len(good) // 2)
    daemon.process.terminate()
    assert daemon.process.wait(timeout=30) == 1
    model = daemon.start().status()["model"]
    assert (model["samples"], model["lineage"]) == (25000, lineage)
    assert not list(daemon.directory.glob("*.draft"))


def test_a_daemon_that_cannot_record_its_ids_starts_a_new_lineage(daemon, pump_log):
    daemon.start().run("feed", pump_log)
    before = daemon.status()["model"]
    daemon.stop()

    def forbid_writing():
        # ThreadSanitizer writes a file before the daemon can ignore the signal itself.
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    daemon.start(preexec_fn=forbid_writing)
    after = daemon.status()["model"]
    daemon.kill()
    assert after["contexts"] == before["contexts"] and after["lineage"] != before["lineage"]


def test_a_damaged_checkpoint_gives_way_to_the_one_before(daemon, pump_log):
    state = daemon.directory / "model.ambit"
    daemon.start().run("feed", pump_log)
    daemon.run("ctl", "checkpoint")
    daemon.run("feed", pump_log)
    published = daemon.status()["model"]
    daemon.stop()
    damaged = state.read_bytes()[:5000] + b"rot" + state.read_bytes()[5003:]
    state.write_bytes(damaged)

    model = daemon.start().status()["model"]
    assert (model["samples"], model["lineage"]) == (12500, published["lineage"])
    assert model["version"] > published["version"]
    assert "the checkpoint before it is used" in daemon.log.read_text()
    assert [path.read_bytes() for path in daemon.directory.glob("model.damaged-*.ambit")] == [damaged]


def test_a_model_that_is_moved_away_does_not_come_back(daemon, pump_log):
    daemon.start().run("feed", pump_log)
    daemon.run("ctl", "checkpoint")
    daemon.stop()
    (daemon.directory / "model.ambit").unlink()
    assert daemon.start().status()["model"]["samples"] == 0
    assert [ambit_json("show", path)["samples"] for path in daemon.directory.glob("model.orphan-*")] == [12500]


def test_a_copied_or_damaged_reservation_starts_one_new_lineage(daemon, pump_log):
    daemon.start().run("feed", pump_log)
    lineages, path = [daemon.status()["model"]["lineage"]], daemon.directory / "reserved.json"
    for spoil in (lambda record: json.dumps(record | {"time": record["time"] - 3600}), lambda _: "x" * 512, json.dumps):
        daemon.stop()
        path.write_text(spoil(json.loads(path.read_text())))
        lineages.append(daemon.start().status()["model"]["lineage"])
    assert len(set(lineages[:3])) == 3 and lineages[3] == lineages[2]


def test_a_reset_goes_back_to_the_model_to_resume(daemon, pump_log, tmp_path):
    shipped = ambit_json("learn", pump_log, "-o", tmp_path / "shipped.ambit")
    daemon.start("--resume", tmp_path / "shipped.ambit").run("feed", pump_log)
    daemon.run("ctl", "reset")
    assert daemon.status()["model"]["contexts"] == shipped["contexts"]


def test_without_state_nothing_is_written_or_read(daemon, pump_log, tmp_path):
    shipped = ambit_json("learn", pump_log, "-o", tmp_path / "shipped.ambit")
    for _ in range(2):
        daemon.start("--no-state", "--resume", tmp_path / "shipped.ambit")
        assert daemon.status()["model"]["contexts"] == shipped["contexts"]
        daemon.run("feed", pump_log)
        assert "--no-state" in daemon.run("ctl", "checkpoint", succeeds=False).stderr
        daemon.stop()
        assert all(path.is_socket() for path in daemon.directory.iterdir())


def test_a_reset_keeps_the_old_model_aside_and_the_counts_going(daemon, proto, pump_log):
    daemon.start().run("feed", pump_log)
    assert Sender(daemon, proto).send(first_index=0, channels=4, values=[101325, 0, 20, 0]).next_index == 1
    old = daemon.status()["model"]
    message = daemon.run("ctl", "reset").stderr
    (aside,) = daemon.directory.glob("model.*ambit")
    assert aside.name in message and ambit_json("show", aside)["contexts"] == old["contexts"]

    daemon.stop()
    progress = Sender(daemon.start(), proto).send(first_index=1, values=[5])
    assert (progress.next_index, progress.lost, progress.refusal) == (2, 0, "")
    status = daemon.status()
    assert counts(status) == [12502, 12502, 0, 0]
    assert status["model"]["lineage"] != old["lineage"] and min(ids_in(status["model"])) > max(ids_in(old))


def test_the_directory_of_release_0_2_opens_whole(daemon, proto):
    stored = ROOT / "tests/snapshot/daemon_0.2"
    shutil.copytree(stored, daemon.directory)
    before, after = json.loads((stored / "status.json").read_text()), daemon.start().status()
    for name in ("received", "learned", "rejected", "lost", "malformed", "labels"):
        assert after[name] == before[name]
    assert before["model"].items() <= after["model"].items()
    progress = Sender(daemon, proto).send(first_index=206, run=7, channels=2, values=[1, 2])
    assert (progress.next_index, progress.lost, progress.rejected, after["crashes"]) == (207, 5, 1, 0)
