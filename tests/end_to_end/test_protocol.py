"""Senders written from the .proto files, good and bad."""

import math
import signal
import time

import pytest
import zmq
from conftest import Sender


@pytest.fixture
def sender(daemon, proto):
    return Sender(daemon.start("--max-memory", 1), proto)


def test_malformed_messages_are_counted_and_logged_and_learning_goes_on(daemon, sender):
    messages = [
        [b""],
        [b"\xff" * 50],
        [sender.encode(values=[1.0] * 9)[:-3]],
        [sender.encode(values=[1], source="ab").replace(b"ab", b"\xff\xfe")],
        [b"topic", sender.encode(values=[1])],
        [sender.encode(values=[1], protocol=2)],
        [sender.encode(values=[1], channels=0)],
        [sender.encode(values=[1, 2, 3], channels=2)],
        [sender.encode(values=[1] * 5000, channels=5000)],
        [sender.encode(values=[1, 2], weights=[1])],
        [sender.encode(values=[1, 2], times=[1])],
        [sender.encode(values=[1], channel_names=["a", "b"])],
        [sender.encode(values=[1], channel_names=["a" * 300])],
        [sender.encode(values=[1], source="s" * 200)],
        [sender.encode(values=[1], first_index=2**64 - 1)],
        [sender.encode(values=[1] * 1_100_000)],
        [sender.encode(values=[1] * 70_000, labels=[""] * 70_000)],
        [sender.encode(channels=0, late={"indices": [0] * 200_000})],
        [sender.encode(values=[1, 2], labels=["a"])],
        [sender.encode(values=[1], scores=[0.5])],
        [sender.encode(values=[1], score_columns=[{"expert": "x", "label": "a"}])],
        [sender.encode(values=[1], late={"indices": [0], "labels": ["a"]})],
        [sender.encode(channels=0, late={"indices": [0, 1], "labels": ["a"]})],
    ]
    for message in messages:
        sender.feed.send_multipart(message)
    assert sender.send(values=[1, 2, 3]).next_index == 3
    status = daemon.status()
    assert (status["malformed"], status["received"], status["learned"]) == (len(messages), 3, 3)
    assert status["malformed_for"] == {"protocol": 2, "encoding": 3, "frames": 1, "size": 6, "shape": 11}
    assert "malformed message" in daemon.log.read_text()


def test_waiting_batches_share_answers_but_never_across_a_run_or_a_gap(daemon, sender, proto):
    sender.send(first_index=0, values=[i % 7 for i in range(5000)])
    listener = daemon.socket(zmq.SUB, "publish", b"assignments/", b"codebook/")
    listener.recv_multipart()
    stretches = [(0, range(5000, 5040)), (2, range(5040, 5060)), (0, range(5040, 5050)), (0, range(5051, 5070))]
    sent = [(run, index) for run, indices in stretches for index in indices]
    daemon.process.send_signal(signal.SIGSTOP)
    for run, index in sent:
        sender.feed.send(sender.encode(run=run, first_index=index, values=[index % 7]))
    time.sleep(0.2)
    daemon.process.send_signal(signal.SIGCONT)

    assigned, sequences = [], []
    while len(assigned) < len(sent):
        topic, body = listener.recv_multipart()
        if topic == b"assignments/":
            message = proto.Assignments.FromString(body)
            assert len(message.contexts) == len(message.distances) == len(message.alarms)
            assigned += [(message.run, message.first_index + i) for i in range(len(message.contexts))]
            sequences.append(message.sequence)
    assert assigned == sent
    assert sequences == list(range(sequences[0], sequences[0] + len(sequences))) and len(sequences) < len(sent) / 2
    answers = []
    while (0, 5070) not in answers:
        answer = sender.answer()
        answers.append((answer.run, answer.next_index))
    assert (2, 5060) in answers and len(answers) < len(sent) / 2


def test_a_long_row_of_waiting_batches_is_answered_on_the_way(daemon, sender):
    sender.send(first_index=0, values=[0, 1])
    daemon.process.send_signal(signal.SIGSTOP)
    for first in range(2, 4002, 200):
        sender.feed.send(sender.encode(first_index=first, values=[i % 7 for i in range(200)]))
    time.sleep(0.2)
    daemon.process.send_signal(signal.SIGCONT)
    answered = 2
    while answered < 4002:
        before, answered = answered, sender.answer().next_index
        assert answered - before <= 400


def test_every_index_is_learned_rejected_or_lost_once(daemon, sender):
    assert sender.send(first_index=5, values=[1, 2, 3]).lost == 5
    assert sender.send(first_index=6, values=[2, 3, math.inf, 4]).rejected == 1
    assert sender.send(first_index=5, values=[1, 2, 3]).next_index == 10
    assert "2 channels, but the model has 1" in sender.send(first_index=10, channels=2, values=[1, 2]).refusal
    assert sender.send(first_index=20).lost == 14
    assert sender.send(first_index=0, run=2, values=[1]).next_index == 1
    status = daemon.status()
    assert [status[name] for name in ("received", "learned", "rejected", "lost")] == [7, 5, 2, 14]
    assert status["model"]["samples"] == 5
    assert (status["duplicates"], status["loss_unknown"]) == (5, False)


def test_the_daemon_waits_for_what_a_sender_still_keeps(daemon, sender):
    assert sender.send(first_index=2, kept_from=0, values=[3]).next_index == 0
    assert sender.send(first_index=0, kept_from=0, values=[1, 2]).next_index == 2
    assert sender.send(first_index=2, kept_from=2, values=[3]).next_index == 3
    assert daemon.status()["lost"] == 0


def test_a_useless_first_batch_does_not_decide_the_channels(daemon, sender):
    assert sender.send(channels=2, values=[math.nan, math.nan]).rejected == 1
    assert "--max-memory" in sender.send(channels=4000, values=[0] * 4000).refusal
    assert sender.send(channels=3, values=[1, 2, 3]).refusal == ""
    assert daemon.status()["model"]["channels"] == ["x1", "x2", "x3"]


def test_names_stay_text_in_the_log_and_on_the_terminal(daemon, sender):
    sender.feed.send(sender.encode(source="a\n\x1b[2J\x9b\u202e", values=[1]))
    sender.send()
    assert r"from source 'a\x0a\x1b[2J\u009b\u202e'" in daemon.log.read_text()
    assert daemon.run("status").stdout.removesuffix("\n").isprintable()


def test_a_bad_request_gets_an_error(daemon, proto):
    control = daemon.start().socket(zmq.REQ, "control")
    for request in (b"\xff\xff", proto.Request(protocol=1).SerializeToString()):
        control.send(request)
        assert proto.Reply.FromString(control.recv()).error


def test_the_daemon_can_connect_to_a_publisher_over_tcp(daemon, proto):
    feed = daemon.context.socket(zmq.XPUB)
    port = feed.bind_to_random_port("tcp://127.0.0.1")
    daemon.start("--feed", f"connect:tcp://127.0.0.1:{port}")
    feed.recv()
    assert Sender(daemon, proto, feed).send(values=[1, 2]).next_index == 2
