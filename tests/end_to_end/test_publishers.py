"""Publishers that know nothing of Ambit, and one on a microcontroller."""

import json
import math
import shutil
import subprocess
import sys

import numpy as np
import pytest
import zmq
from conftest import ROOT, Sender, ambit_json, counts, free_endpoint, output_of, read_table, wait_for


def publisher(daemon):
    socket = daemon.context.socket(zmq.XPUB)
    socket.sndhwm = 0
    return socket, f"tcp://127.0.0.1:{socket.bind_to_random_port('tcp://127.0.0.1')}"


def wait_until_taken(daemon, received, malformed=0):
    return wait_for(lambda: (now := daemon.status())["received"] >= received and now["malformed"] >= malformed and now)


def floats(rows):
    return np.asarray(rows, "<f4").tobytes()


def text(rows):
    return json.dumps(np.asarray(rows).tolist()).encode()


@pytest.mark.parametrize(
    "options, rows_per_message, message",
    [
        (["--format=floats"], 1, lambda rows: [floats(rows)]),
        (["--format=floats", "--channels=4", "--topic=pump"], 100, lambda rows: [b"pump7", floats(rows)]),
        (["--format=floats", "--topic=pump7 "], 1, lambda rows: [b"pump7 " + floats(rows)]),
        (["--format=json"], 1, lambda rows: [text(rows[0])]),
        (["--format=json"], 100, lambda rows: [b"pump7", text(rows)]),
        (["--format=json", "--topic=pump"], 1, lambda rows: [b"pump7 " + text(rows[0])]),
    ],
)
def test_each_framing_gives_the_model_that_learn_makes(daemon, pump_log, tmp_path, options, rows_per_message, message):
    log = tmp_path / "start.csv"
    log.write_text("".join(pump_log.read_text().splitlines(keepends=True)[:3001]))
    rows = read_table(log).astype(np.float32)
    socket, endpoint = publisher(daemon)
    daemon.start("--feed", f"connect:{endpoint}", *options)
    socket.recv()
    for part in np.split(rows, len(rows) // rows_per_message):
        socket.send_multipart(message(part))
    (source,) = wait_until_taken(daemon, len(rows))["sources"]
    assert source["source"] == ("pump7" if message(rows[:1])[0].startswith(b"pump7") else endpoint)
    assert counts(source) == [3000, 3000, 0, None]
    assert json.loads(daemon.run("ctl", "settle", "--json").stdout)["contexts"] == ambit_json("learn", log)["contexts"]


def test_several_endpoints_and_a_topic_filter(daemon):
    (first, here), (second, there) = publisher(daemon), publisher(daemon)
    daemon.start(f"--feed=connect:{here}", f"--feed=connect:{there}", "--format=json", "--topic=pump")
    for socket in (first, second):
        socket.recv()
        socket.send(b"fan [1, 2, 3]")
        socket.send(b"pump [1, 2]")
    wait_until_taken(daemon, 2)
    daemon.run("feed", "-", input="3,4\n")
    status = daemon.status()
    assert {source["source"] for source in status["sources"]} == {f"{here} pump", f"{there} pump", "feed"}
    assert counts(status) == [3, 3, 0, 0]


def test_protobuf_under_a_topic(daemon, proto):
    sender = Sender(daemon.start("--topic", "pump"), proto)
    sender.feed.send_multipart([b"fan", sender.encode(values=[1])])
    sender.feed.send_multipart([b"pump", sender.encode(values=[1, 2])])
    assert sender.answer().next_index == 2


def test_json_with_gaps_is_learned_and_other_json_is_malformed(daemon):
    feed = daemon.start("--format", "json").feed()
    bad = [b"", b"[]", b"[[]]", b"5", b'{"a": [1, 2]}', b'["1", "2"]', b"[1, [2]]", b"[[1], 2]", b"[[1, 2], [3]]",
           b"[[[1, 2]]]", b"[1, 2", b"[1, 2] [3, 4]", b"[" * 100_000, b"[1, None]", b"[[1, 2], []]"]
    for message in bad:
        feed.send(message)
    feed.send_json([[1, 2], [None, 2], [math.nan, 2], [True, 2], [-math.inf, 2], [1e300, 2]])
    feed.send_multipart([b"\xff\xfe", b" [1,\n 2]\n"])
    status = wait_until_taken(daemon, 7)
    assert (status["malformed"], status["learned"], status["rejected_for"]) == (len(bad), 5, {"value": 2})
    assert status["sources"][-1]["source"] == "fffe"


def test_floats_that_do_not_fit_are_malformed(daemon):
    feed = daemon.start("--format", "floats", "--channels", 2).feed()
    for message in (b"", b"12345", floats([1, 2, 3]), floats([1, 2, 3, 4])):
        feed.send(message)
    status = wait_until_taken(daemon, 2)
    assert (status["malformed_for"], status["learned"]) == ({"encoding": 2, "shape": 1}, 2)


def test_the_example_publisher(daemon):
    endpoint = free_endpoint()
    daemon.start("--feed", f"connect:{endpoint}", "--format", "json", "--channels", "pressure,flow")
    assert daemon.status()["unconnected"] == [f"connect:{endpoint}"]
    with output_of(sys.executable, ROOT / "examples/publisher.py", endpoint):
        assert wait_until_taken(daemon, 20)["sources"][0]["source"] == "pump7"


def test_a_batch_from_nanopb_is_learned(daemon, proto, tmp_path):
    protos = ROOT / "proto"
    generator = [sys.executable, shutil.which("nanopb_generator.py"), "-q", "-I", protos, "-D", tmp_path]
    subprocess.run([*generator, protos / "ambit/v1/feed.proto"], check=True)
    sources = [ROOT / "examples/nanopb_batch.c", tmp_path / "ambit/v1/feed.pb.c"]
    flags = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-I", tmp_path]
    subprocess.run(["cc", *flags, *sources, "-lprotobuf-nanopb", "-o", tmp_path / "encode"], check=True)

    sender = Sender(daemon.start("-k", 1), proto)
    sender.feed.send(subprocess.check_output(tmp_path / "encode"))
    status = wait_until_taken(daemon, 32)
    assert counts(status) == [32, 32, 0, 0] and not status["loss_unknown"]
    model = json.loads(daemon.run("ctl", "settle", "--json").stdout)
    assert model["channels"] == ["pressure", "flow"]
    assert model["contexts"][0]["centroid"] == pytest.approx([101325 + 15.5, 4.25])
