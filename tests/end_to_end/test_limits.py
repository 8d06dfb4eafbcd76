"""Memory stays bounded, and what is past a limit is refused and counted while the feed goes on.

Most of these are traps of libzmq or Protobuf, which bound much less than they seem to.
"""

import signal
import time

import pytest
import zmq
from conftest import IS_SANITIZED, Sender, Source, blobs, free_endpoint, length, wait_for


def check_memory(daemon, case, early=None):
    """`early` is the memory once the case had got going; it must not have grown since."""
    peak, now = daemon.memory("VmHWM"), daemon.memory()
    print(f"\n{case}: peak {peak:.1f} MiB, at the end {now:.1f}" + (f", early {early:.1f}" if early else ""))
    assert IS_SANITIZED or (peak < 64 and now < (early or now) + 4)


def stream(sender, source, batches):
    """As fast as the daemon takes them, and with no loss."""
    for sent in range(batches + 8):
        if sent < batches:
            sender.feed.send(source.batch())
        if sent >= 8:
            sender.answer()


@pytest.fixture
def sender(daemon, proto):
    return Sender(daemon.start("-k", 32), proto)


@pytest.mark.soak
@pytest.mark.parametrize("rows, senders", [(1, 4), (1024, 1)] + length([], [(1024, 16), (8000, 8), (65_000, 2)]))
def test_a_flood(daemon, proto, rows, senders):
    """The larger batches stay within the bound only while the daemon gets its share of the processor."""
    daemon.start("-k", 32, "--algorithm", "fuzzy")
    depth = 4 if rows > 1 else 1000
    feeds = [(daemon.feed(sndhwm=depth), Source(proto, blobs(rows), run=run)) for run in range(senders)]
    deadline = time.monotonic() + length(1, 10)
    while time.monotonic() < deadline:
        for feed, source in feeds:
            feed.send(source.batch())
    sent = sum(source.sent for _, source in feeds)

    def is_accounted_for():
        for feed, source in feeds:
            feed.send(source.beacon())
        status = daemon.status()
        return status["learned"] + status["lost"] == sent

    wait_for(is_accounted_for)
    check_memory(daemon, f"flood of {senders} x batches of {rows:,}, {daemon.status()['lost'] / sent:.0%} lost")


def test_a_burst_of_ordinary_batches_is_held_back_and_not_shed(daemon, proto):
    feed, source = daemon.start("-k", 32).feed(sndhwm=0), Source(proto, blobs(1024))
    for _ in range(800):
        feed.send(source.batch())
    wait_for(lambda: daemon.status()["learned"] == source.sent)
    check_memory(daemon, "a burst of 50 MB")


def test_a_sender_that_closes_after_a_burst_loses_nothing(daemon, proto):
    feed, source = daemon.start().feed(), Source(proto, blobs(10))
    for _ in range(250):
        feed.send(source.batch())
    feed.close(linger=30_000)
    wait_for(lambda: daemon.status()["learned"] == source.sent)


def test_a_flood_of_large_batches_is_shed_and_shuts_nobody_out(daemon, proto):
    sender = Sender(daemon.start("-k", 128, "--algorithm", "fuzzy"), proto)
    feed, flood, modest = daemon.feed(sndhwm=4), Source(proto, blobs(65_000), name="flood"), Source(proto, blobs(10))

    def has_shed():
        for _ in range(20):
            feed.send(flood.batch())
            sender.feed.send(modest.batch())
        return daemon.status()["shed"] >= 10

    wait_for(has_shed)
    while (progress := sender.answer()).next_index != modest.sent:
        pass
    assert progress.lost == 0


@pytest.mark.soak
def test_stalled_subscribers_slow_nobody(daemon, proto, sender):
    source, batches = Source(proto, blobs(1024)), length(300, 20_000)
    stream(sender, source, 50)
    stalled = []
    for _ in range(4):
        # Each stalls at another time, so they share no messages.
        stalled.append(daemon.socket(zmq.SUB, "publish", b"", rcvhwm=1))
        stalled[-1].recv_multipart()
        stream(sender, source, batches)
    status = daemon.status()
    assert (status["learned"], status["lost"]) == (source.sent, 0)
    assert status["dropped_for"]["backlog"] >= 1
    check_memory(daemon, f"4 stalled subscribers of everything, {source.sent:,} samples")
    # By default ZeroMQ would wait for them for ever.
    daemon.stop()


def test_a_subscriber_that_keeps_up_misses_nothing_beside_a_stalled_one(daemon, proto):
    sender = Sender(daemon.start("-k", 1), proto)
    source = Source(proto, blobs(1024, groups=1))
    stalled = daemon.socket(zmq.SUB, "publish", b"", rcvhwm=1)
    healthy = daemon.socket(zmq.SUB, "publish", b"assignments/", b"codebook/", rcvhwm=0)
    for subscriber in (stalled, healthy):
        subscriber.recv_multipart()
    wait_for(lambda: stream(sender, source, 300) or daemon.status()["dropped_for"])
    done = 0
    while done < source.sent:
        topic, body = healthy.recv_multipart()
        if topic == b"assignments/":
            run = proto.Assignments.FromString(body)
            assert run.first_index == done
            done += len(run.contexts)


@pytest.mark.soak
def test_many_source_names(daemon, proto):
    sender = Sender(daemon.start("-k", 32, "--checkpoint-interval", 0.5), proto, daemon.feed(sndhwm=0))
    names, rows, early = length(4000, 100_000), blobs(100), None
    for number in range(names):
        values = rows[number % 100].tolist()
        sender.feed.send(sender.encode(source=f"{number:0128}", first_index=0, channels=16, values=values))
        if number == names // 2:
            sender.send(channels=0)
            daemon.run("ctl", "checkpoint")
            early = daemon.memory("VmHWM")
    sender.send(channels=0)
    status = daemon.status()
    assert (status["learned"], status["lost"], len(status["sources"])) == (names, 0, 1024)
    check_memory(daemon, f"{names:,} source names", early)


@pytest.mark.soak
def test_a_long_stream(daemon, proto):
    sender = Sender(daemon.start("-k", 32, "--checkpoint-interval", 1), proto)
    source, rounds, started, early = Source(proto, blobs(8000)), length(4, 100), time.monotonic(), None
    for seed in range(rounds):
        source.set_rows(blobs(8000, seed=seed))
        stream(sender, source, length(15, 1250))
        early = early or daemon.memory("VmHWM")
    status = daemon.status()
    assert (status["learned"], status["lost"], len(status["model"]["contexts"])) == (source.sent, 0, 32)
    check_memory(daemon, f"{source.sent:,} samples in {time.monotonic() - started:.0f} s", early)


def test_small_messages_that_pin_buffers(daemon, proto):
    daemon.start()
    feeds = [(daemon.feed(), Source(proto, blobs(1), run=run)) for run in range(100)]
    for _ in range(20):
        for feed, source in feeds:
            feed.send(source.batch())
    # What a sender leaves behind when it goes is still learned.
    for feed, _ in feeds:
        feed.close(linger=30_000)
    wait_for(lambda: daemon.status()["learned"] == 2000)
    check_memory(daemon, "100 senders")


def test_a_message_of_many_frames_is_refused(daemon, sender):
    sender.feed.send_multipart([b"x" * 100] * 30_000)
    assert sender.send(values=[1]).next_index == 1
    assert daemon.status()["malformed_for"] == {"frames": 1}
    check_memory(daemon, "30,000 frames")


@pytest.mark.parametrize("field", [b"\x62\x00", b"\x5a\x00", b"\x3a\x00", b"\x72\x02\x1a\x00", b"\x72\x04\x12\x02\0\0"])
def test_a_message_that_would_swell_is_not_parsed(daemon, sender, field):
    """Empty score columns, labels, names and late labels, and packed indices."""
    sender.feed.send(sender.encode() + field * (4_000_000 // len(field)))
    assert sender.send(values=[1]).next_index == 1
    assert daemon.status()["malformed_for"] == {"size": 1}
    assert IS_SANITIZED or daemon.memory("VmHWM") < 24


def test_messages_of_changing_shapes_leave_no_memory_behind(daemon, sender):
    for long_one in range(200):
        sender.send(values=[1] * 200, labels=["x" * 400_000 if i == long_one else "" for i in range(200)])
    check_memory(daemon, "a long label in each place")


@pytest.mark.parametrize("is_bound", [True, False])
def test_the_feed_goes_on_after_a_frame_that_ends_the_connection(daemon, proto, is_bound):
    endpoint = free_endpoint()
    feed = daemon.context.socket(zmq.XPUB)
    (feed.connect if is_bound else feed.bind)(endpoint)
    daemon.start("--feed", endpoint if is_bound else f"connect:{endpoint}")
    feed.recv()
    source = Source(proto, blobs(1))
    feed.send(source.batch() + bytes(17 << 20))

    def is_learning():
        feed.send(source.batch())
        return (status := daemon.status())["learned"] and status

    status = wait_for(is_learning)
    assert status["lost"] >= 1 and status["malformed"] == (0 if is_bound else 1)


def test_a_daemon_that_was_suspended_on_a_full_queue_goes_on(daemon, proto):
    """With ZeroMQ's heartbeats it could abort. A signal also interrupts its calls."""
    feed = daemon.context.socket(zmq.XPUB)
    daemon.start("--feed", f"connect:tcp://127.0.0.1:{feed.bind_to_random_port('tcp://127.0.0.1')}")
    feed.recv()
    source = Source(proto, blobs(100))
    for _ in range(5):
        daemon.process.send_signal(signal.SIGSTOP)
        for _ in range(150):
            feed.send(source.batch())
        time.sleep(0.2)
        daemon.process.send_signal(signal.SIGCONT)
        wait_for(lambda: daemon.status()["learned"] == source.sent)


def test_a_connection_too_many_waits_for_a_place(daemon, proto):
    first = daemon.start("--max-connections", 2).feed()
    sender = Sender(daemon, proto)
    third, source = daemon.socket(zmq.PUB, "feed"), Source(proto, blobs(1, channels=1), name="third")
    wait_for(lambda: daemon.status()["dropped_for"].get("connections", 0) >= 2)
    assert sender.send(values=[1]).next_index == 1
    first.close()
    wait_for(lambda: third.send(source.batch()) or len(daemon.status()["sources"]) == 2)


def test_a_subscriber_with_too_many_topics_is_dropped(daemon, sender):
    greedy = daemon.socket(zmq.XSUB, "publish", sndhwm=0, reconnect_ivl=-1)
    for number in range(1000):
        greedy.send(b"\1%d" % number + b"x" * 300)
    wait_for(lambda: daemon.status()["dropped_for"].get("subscriptions"))
    assert sender.send(values=[1]).next_index == 1
    check_memory(daemon, "300 kB of topics")


def test_stray_messages_to_the_publish_socket_are_thrown_away(daemon, sender):
    stray = daemon.socket(zmq.XSUB, "publish", sndhwm=0)
    for _ in range(30_000):
        stray.send(b"x" * 4000)
    stray.send(b"\1codebook/")
    stray.recv_multipart()
    check_memory(daemon, "120 MB sent upstream")


def test_a_topic_is_not_the_prefix_of_another(daemon, proto):
    watcher = daemon.start("-k", 16).socket(zmq.SUB, "publish", b"samples/1/", b"samples/12/", b"codebook/")
    watcher.recv_multipart()
    sender, source = Sender(daemon, proto), Source(proto, blobs(1024, groups=16))
    stream(sender, source, 10)
    watcher.subscribe(b"heartbeat/")
    topics = set(iter(lambda: watcher.recv_multipart()[0], b"heartbeat/"))
    assert b"samples/1/" in topics and topics <= {b"codebook/", b"samples/1/", b"samples/12/"}


def test_a_large_request_gets_an_error(daemon, proto):
    control = daemon.start().socket(zmq.REQ, "control")
    control.send(proto.Request(protocol=1, verb=proto.Request.STATUS, expert="x" * 300_000).SerializeToString())
    assert "256 KiB" in proto.Reply.FromString(control.recv()).error


def test_a_lasting_fault_writes_few_lines_and_hides_no_other(daemon, sender):
    for _ in range(500):
        sender.feed.send(b"junk")
    sender.send(first_index=7, values=[1])
    lines = daemon.log.read_text().splitlines()
    assert daemon.status()["malformed"] == 500
    assert len(lines) < 15 and "lost 7 samples" in lines[-2]
