"""The installed package's clients, against a real daemon."""

import itertools
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from ambit import client

BIN = Path(__file__).resolve().parents[2] / "build/bin"
SIDES = np.arange(2000) % 2
SAMPLES = np.random.default_rng(0).normal(size=(2000, 2)) + np.outer(SIDES, [100, 50])


@pytest.fixture
def daemon():
    with (
        tempfile.TemporaryDirectory() as directory,
        subprocess.Popen([BIN / "ambitd", "-k2", "--dir", directory]) as own,
    ):
        yield directory
        own.terminate()


def test_what_is_published_comes_back_as_codebooks_assignments_and_predictions(daemon):
    subscriber = client.Subscriber(daemon, assignments=True, predictions=True)
    assert subscriber.receive(30).version == 0 and subscriber.receive(0.05) is None
    with client.Publisher("pump", daemon, channels=["a", "b"]) as publisher:
        publisher.send(pd.DataFrame({"b": SAMPLES[:, 1], "a": SAMPLES[:, 0]}), labels=[None, *SIDES[1:]])
        publisher.label(0, 0)
        publisher.send([np.inf, 0])
        publisher.send(SAMPLES[1])
        receipt = publisher.flush()
    assert (receipt.samples, receipt.rejected, receipt.unused_labels) == (2002, 1, 0)

    heard = defaultdict(list)
    for message in itertools.takewhile(bool, (subscriber.receive(1) for _ in itertools.count())):
        heard[type(message)].append(message)
    codebook = heard[client.Codebook][-1]
    assert codebook.channels == ["a", "b"] and heard[client.Event][0].kind == "BORN"
    assert np.sort(codebook.centroids, axis=0) == pytest.approx(np.array([[0, 0], [100, 50]]), abs=0.5)
    contexts = np.concatenate([some.contexts for some in heard[client.Assignments]])
    assert contexts[-3:].tolist() == [high := codebook.ids[codebook.centroids[:, 0].argmax()], 0, high]
    assert heard[client.Predictions][-1].labels == ["1"]


def test_a_router_calls_each_contexts_handler_and_follows_a_reset(daemon):
    seen = defaultdict(list)

    def handler_for(context):
        return lambda samples, rows: seen[context].extend(rows)

    router = client.Router(daemon, make_handler=handler_for, fallback=handler_for(0))
    assert not router.wait(0.05) and router.route(SAMPLES[:3]).tolist() == [0, 0, 0] and seen.pop(0) == [0, 1, 2]
    with client.Publisher("pump", daemon) as publisher:
        publisher.send(frame := pd.DataFrame(SAMPLES, columns=["a", "b"]).convert_dtypes())
    subprocess.run([BIN / "ambit", "ctl", "freeze", "--dir", daemon], check=True)
    pinned = client.Router(
        daemon, make_handler=handler_for, fallback=handler_for(0), pin=client.Subscriber(daemon).receive(30).fingerprint
    )
    assert pinned.wait(30)
    ids = pinned.route([*SAMPLES[:4], [1e6, 0]])
    assert seen == {ids[0]: [0, 2], ids[1]: [1, 3], 0: [4]}
    assert np.array_equal(pinned.route(frame[["b", "a"]][:4]), ids[:4])
    with pytest.raises(ValueError, match="does not match the model"):
        pinned.route([1, 2, 3])

    while not router.handlers:
        router.route(SAMPLES[0])
    subprocess.run([BIN / "ambit", "ctl", "reset", "--dir", daemon], check=True)
    while router.handlers or not pinned.differs:
        router.route(SAMPLES[0])
        assert pinned.route(SAMPLES[0]) == ids[0]


def test_a_daemon_that_is_not_there_is_an_error(tmp_path):
    with pytest.raises(client.Error, match="no daemon"), client.Publisher("pump", tmp_path, timeout=0.1) as publisher:
        publisher.send([1, 2])
