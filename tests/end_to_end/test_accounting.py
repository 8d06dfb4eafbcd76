"""Nothing goes missing in silence."""

import contextlib
import math
import signal
import socket
import subprocess
import threading
import time

import pytest
import zmq
from conftest import BIN, Sender, Source, blobs, counts, free_endpoint, length, wait_for, write_table


def end_run(daemon, feed, source):
    """Sends the last beacon until it has arrived, and returns the run's counts."""

    def account():
        feed.send(source.beacon())
        runs = [run for run in daemon.status()["sources"] if int(run["run"], 16) == source.run]
        return runs and runs[0]["received"] + runs[0]["lost"] == source.sent and runs[0]

    return wait_for(account)


@pytest.mark.soak
def test_overload_is_counted_to_the_sample(daemon, proto):
    daemon.start("-k", 32, "--algorithm", "fuzzy")
    watcher = daemon.socket(zmq.SUB, "publish", b"assignments/", b"codebook/", rcvhwm=0)
    watcher.recv_multipart()
    watcher.unsubscribe(b"codebook/")
    feed, source = daemon.feed(sndhwm=10), Source(proto, blobs(1024))
    for _ in range(length(3000, 100_000)):
        feed.send(source.batch())
    account = end_run(daemon, feed, source)
    assert 0 < account["lost"] < source.sent and not account["loss_unknown"]
    assert account["learned"] == daemon.status()["model"]["samples"]
    assigned = 0
    while assigned < account["learned"]:
        assigned += len(proto.Assignments.FromString(watcher.recv_multipart()[1]).contexts)
    assert assigned == account["learned"]
    print(f"\noverload: {source.sent:,} sent = {account['learned']:,} learned + {account['lost']:,} lost")


def test_a_late_start_and_both_restarts_are_counted_exactly(daemon, proto):
    source = Source(proto, blobs(10))
    source.batch()
    sender = Sender(daemon.start(), proto)
    sender.feed.send(source.batch())
    assert sender.answer().lost == 10

    daemon.stop()
    source.batch()
    sender = Sender(daemon.start(), proto)
    sender.feed.send(source.batch())
    assert sender.answer().lost == 20

    daemon.kill()
    assert counts(end_run(daemon.start(), daemon.feed(), source)) == [10, 10, 0, 30]

    feed, restarted = daemon.feed(), Source(proto, blobs(7), run=2)
    feed.send(restarted.batch())
    restarted.batch()
    assert counts(end_run(daemon, feed, restarted)) == [7, 7, 0, 7]
    assert counts(daemon.status()) == [17, 17, 0, 37]


def test_many_lossless_feeds_get_through_an_overload(daemon, tmp_path):
    table = write_table(tmp_path / "wide.csv", blobs(20_000).round(), ",".join("abcdefghijklmnop"))
    command = [BIN / "ambit", "feed", table, "--timeout=60", "--dir", daemon.start("-k", 32).directory]
    assert [feed.wait() for feed in [subprocess.Popen(command) for _ in range(16)]] == [0] * 16
    status = daemon.status()
    assert counts(status) == [320_000] * 2 + [0, 0] and status["model"]["samples"] == status["learned"]


def test_what_has_arrived_at_a_stop_is_learned(daemon, proto):
    feed, source = daemon.start().feed(), Source(proto, blobs(1))
    daemon.process.send_signal(signal.SIGSTOP)
    for _ in range(40):
        feed.send(source.batch())
    time.sleep(0.1)
    daemon.process.terminate()
    daemon.process.send_signal(signal.SIGCONT)
    assert daemon.process.wait(timeout=30) == 0
    assert counts(daemon.start().status()) == [40, 40, 0, 0]


@contextlib.contextmanager
def flaky_link(path, bytes_per_connection):
    """A TCP endpoint that leads to an ipc socket, and cuts each connection in the middle of a message."""

    def copy(reader, writer):
        with contextlib.suppress(OSError):
            left = bytes_per_connection
            while left and (data := reader.recv(min(left, 65536))):
                writer.sendall(data)
                left -= len(data)
        for end in (reader, writer):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def serve():
        with contextlib.suppress(OSError):
            while True:
                near, far = listener.accept()[0], socket.socket(socket.AF_UNIX)
                far.connect(str(path))
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=copy, args=ends, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"tcp://127.0.0.1:{listener.getsockname()[1]}"
        listener.shutdown(socket.SHUT_RDWR)


def test_dropped_connections_are_counted_or_mended(daemon, proto, pump_log):
    with flaky_link(daemon.start().directory / "feed", 150_000) as endpoint:
        feed, source = daemon.feed(endpoint), Source(proto, blobs(100, channels=4))
        for _ in range(400):
            feed.send(source.batch())
        account = end_run(daemon, feed, source)
        assert account["lost"] > 0 and account["learned"] == daemon.status()["model"]["samples"]

        daemon.run("feed", pump_log, "--feed", endpoint)
        status = daemon.status()
        assert counts(status["sources"][-1]) == [12500, 12500, 0, 0]
        assert status["model"]["samples"] == account["learned"] + 12500


@pytest.mark.parametrize("half_life", [0, 1000])
def test_rejections_have_their_reasons(daemon, proto, half_life):
    sender = Sender(daemon.start("--half-life", half_life), proto)
    sender.send(values=[1, math.inf, math.nan, 1e16, 2, 3], weights=[1, 1, 1, 1, -1, 1], times=[0] * 5 + [math.nan])
    sender.send(channels=2, values=[1, 2] * 4)
    sender.send(values=[1] * 5, score_columns=[{"expert": "lonely", "label": "a"}], scores=[1] * 5)
    status = daemon.status()
    expected = {"value": 3, "weight": 1, "channels": 4, "experts": 5} | ({"time": 1} if half_life else {})
    assert status["rejected_for"] == status["sources"][0]["rejected_for"] == expected
    assert status["rejected"] == sum(expected.values())


def test_the_loss_of_a_source_without_indices_is_unknown(daemon, proto):
    sender = Sender(daemon.start(), proto)
    sender.send(values=[1], first_index=0, run=1)
    assert not daemon.status()["loss_unknown"]
    sender.send(values=[1], run=2)
    status = daemon.status()
    assert [(run["lost"], run["loss_unknown"]) for run in status["sources"]] == [(0, False), (None, True)]
    assert status["loss_unknown"]


def test_a_source_that_starts_again_in_the_same_run_is_told(daemon, proto):
    sender = Sender(daemon.start(), proto)
    for _ in range(2):
        sender.send(values=[1, 2], first_index=0)
    assert daemon.status()["duplicates"] == 2
    assert "a new count needs a new run" in daemon.log.read_text()


@pytest.mark.parametrize("others, is_remembered", [(2000, True), (18_000, False)])
def test_a_run_that_was_folded_into_the_total_shows_no_false_loss(daemon, proto, others, is_remembered):
    sender = Sender(daemon.start(), proto, daemon.feed(sndhwm=0))
    sender.send(values=[1] * 50, first_index=0)
    for number in range(others):
        sender.feed.send(sender.encode(source=f"other {number}", values=[1], first_index=0))
    wait_for(lambda: daemon.status()["learned"] == 50 + others)
    daemon.stop()
    assert Sender(daemon.start(), proto).send(values=[1], first_index=53).next_index == 54
    status = daemon.status()
    assert (status["lost"], status["loss_unknown"]) == ((3, False) if is_remembered else (0, True))
    assert (len(status["sources"]), status["learned"]) == (1024, 51 + others)


def test_a_stray_first_batch_gives_way_to_a_source_that_keeps_coming(daemon, proto):
    Sender(daemon.start(), proto).send(channels=3, values=[1, 2, 3] * 2000)
    daemon.stop()
    sender = Sender(daemon.start(), proto)
    assert "the model has 3" in sender.send(run=1, channels=2, values=[1, 2]).refusal
    wait_for(lambda: not sender.send(run=1, channels=2, values=[1, 2]).refusal)
    assert daemon.status()["model"]["channels"] == ["x1", "x2"]
    assert (daemon.directory / "model.displaced.ambit").exists()

    # One that has proved itself stays.
    sender.send(run=1, channels=2, values=[1, 2] * 1000)
    for _ in range(7):
        assert sender.send(channels=3, values=[1, 2, 3]).refusal
        time.sleep(1.01)


def test_given_channels_keep_a_stray_first_batch_out(daemon, proto):
    sender = Sender(daemon.start("--channels", "flow,pressure"), proto)
    assert "--channels has 2" in sender.send(values=[1]).refusal
    assert "'flow', 'pressure'" in sender.send(channels=2, values=[1, 2], channel_names=["a", "b"]).refusal
    assert not sender.send(channels=2, values=[1, 2]).refusal
    assert daemon.status()["model"]["channels"] == ["flow", "pressure"]
    daemon.stop()
    assert "the saved model has 2" in daemon.refusal_of("--channels", 3)


def test_every_topic_is_numbered_and_the_heartbeat_has_the_last_numbers(daemon, proto, pump_log):
    watcher = daemon.start().socket(zmq.SUB, "publish", b"events/", b"assignments/", b"samples/0/", b"codebook/")
    watcher.recv_multipart()
    daemon.run("feed", pump_log)
    watcher.subscribe(b"heartbeat/")
    kinds = {"codebook/": proto.Codebook, "events/": proto.Event, "assignments/": proto.Assignments}
    last = {}
    for topic, body in iter(watcher.recv_multipart, None):
        if topic == b"heartbeat/":
            break
        sequence = kinds.get(topic.decode(), proto.ContextSamples).FromString(body).sequence
        assert sequence == last.get(topic.decode(), 0) + 1
        last[topic.decode()] = sequence
    assert len(last) == 4 and last.items() <= dict(proto.Heartbeat.FromString(body).sequences).items()


def test_watch_says_when_the_daemon_goes_and_comes_back(daemon):
    command = [BIN / "ambit", "watch", "--dir", daemon.start().directory, "--timeout=30"]
    daemon.run("feed", "-", input="1,2\n")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as watch:
        next(watch.stdout)
        daemon.stop()
        assert "is silent" in next(watch.stderr)
        daemon.start("--publish", free_endpoint())
        assert "has restarted" in next(watch.stderr)
        watch.kill()
