"""Runs the built programs as a user would, on real files and sockets."""

import contextlib
import importlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import types
from pathlib import Path

import numpy as np
import pytest
import zmq

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("AMBIT_BIN", ROOT / "build/bin"))
DATA = Path(os.environ.get("AMBIT_DATA", ROOT.parent / "shared/data"))
# `./run bench soak` runs the tests marked "soak" at their full length.
IS_SOAK = "AMBIT_SOAK" in os.environ
IS_SANITIZED = "AMBIT_SANITIZED" in os.environ


def pytest_configure(config):
    config.addinivalue_line("markers", "soak: runs for long, and prints its figures, if AMBIT_SOAK is set")


def length(short, soak):
    return soak if IS_SOAK else short


def wait_for(condition):
    """Returns the first true value."""
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited for a minute"
        time.sleep(0.02)
    return value


def free_endpoint():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


def counts(status):
    return [status[name] for name in ("received", "learned", "rejected", "lost")]


def ambit(*arguments, succeeds=True, **options):
    done = subprocess.run([BIN / "ambit", *map(str, arguments)], capture_output=True, text=True, timeout=120, **options)
    assert succeeds in (None, done.returncode == 0), done.stderr
    return done


def ambit_json(*arguments):
    return json.loads(ambit(*arguments, "--json").stdout)


def failure_of(*arguments):
    lines = ambit(*arguments, succeeds=False).stderr.splitlines()
    assert len(lines) == 1, lines
    return lines[0]


@contextlib.contextmanager
def output_of(*command, **options):
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process.stdout
        finally:
            process.kill()


def data_file(name):
    if not (DATA / name).exists():
        pytest.skip(f"{name} is not in AMBIT_DATA")
    return DATA / name


def read_table(path):
    return np.loadtxt(path, delimiter=",", skiprows=1)


def write_table(path, rows, header):
    np.savetxt(path, rows, fmt="%.9g", delimiter=",", header=header, comments="")
    return path


class Daemon:
    """An ambitd in a directory of its own, and plain ZeroMQ sockets to it."""

    def __init__(self, directory):
        self.directory = directory
        self.log = directory.parent / "log"
        self.context = zmq.Context()
        self.context.linger = 0
        self.context.rcvtimeo = 30_000
        self.process = None

    def launch(self, *options, **more):
        with self.log.open("a") as log:
            return subprocess.Popen([BIN / "ambitd", "--dir", self.directory, *map(str, options)], stderr=log, **more)

    def start(self, *options, **more):
        self.process = self.launch(*options, **more)
        while self.run("status", "--timeout", 0.5, succeeds=None).returncode != 0:
            assert self.process.poll() is None, self.log.read_text()
        return self

    def refusal_of(self, *options):
        assert self.launch(*options).wait(timeout=30) == 1
        return self.log.read_text().splitlines()[-1]

    def stop(self):
        self.process.terminate()
        assert self.process.wait(timeout=30) == 0, self.log.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def memory(self, field="VmRSS"):
        """In MiB. VmHWM is the peak."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(field + ":")[1].split()[0]) / 1024

    def run(self, *arguments, **options):
        return ambit(*arguments, "--dir", self.directory, **options)

    def status(self):
        return json.loads(self.run("status", "--timeout", 30).stdout)

    def socket(self, kind, name, *topics, **options):
        """`name` is that of a socket in the directory, or an endpoint."""
        opened = self.context.socket(kind)
        for option, value in options.items():
            setattr(opened, option, value)
        opened.connect(name if "://" in name else f"ipc://{self.directory}/{name}")
        for topic in topics:
            opened.subscribe(topic)
        return opened

    def feed(self, name="feed", **options):
        """An XPUB hears the daemon subscribe, after which nothing is dropped unless its queue is full."""
        opened = self.socket(zmq.XPUB, name, **options)
        opened.recv()
        return opened


class Sender:
    """Sends batches of one channel, and waits for each answer."""

    def __init__(self, daemon, proto, feed=None):
        self.proto = proto
        self.progress = daemon.socket(zmq.SUB, "publish", b"progress/s/", b"codebook/")
        self.progress.recv_multipart()
        self.progress.unsubscribe(b"codebook/")
        self.feed = feed or daemon.feed()

    def encode(self, **fields):
        return self.proto.Batch(**{"protocol": 1, "source": "s", "channels": 1} | fields).SerializeToString()

    def answer(self):
        topic = None
        while topic != b"progress/s/":
            topic, body = self.progress.recv_multipart()
        return self.proto.Progress.FromString(body)

    def send(self, **fields):
        self.feed.send(self.encode(**fields))
        return self.answer()


class Source:
    """Encodes the batches of one run quickly: Protobuf joins two messages that follow each other."""

    def __init__(self, proto, rows, name="s", run=1):
        self.proto, self.name, self.run, self.sent = proto, name, run, 0
        self.set_rows(rows)

    def set_rows(self, rows):
        self.count = len(rows)
        self.samples = self.proto.Batch(channels=rows.shape[1], values=rows.ravel().tolist()).SerializeToString()

    def beacon(self):
        return self.proto.Batch(protocol=1, source=self.name, run=self.run, first_index=self.sent).SerializeToString()

    def batch(self):
        message = self.beacon() + self.samples
        self.sent += self.count
        return message


def blobs(rows, channels=16, groups=32, seed=0):
    random = np.random.default_rng(seed)
    centres = np.random.default_rng(0).normal(0, 10, (groups, channels))
    return centres[random.integers(groups, size=rows)] + random.normal(size=(rows, channels))


@pytest.fixture
def daemon():
    # Not pytest's tmp_path, which can be too long for a socket.
    with tempfile.TemporaryDirectory(prefix="ambit-") as parent:
        daemon = Daemon(Path(parent) / "ambit/default")
        daemon.directory.parent.mkdir()
        yield daemon
        daemon.context.destroy()
        if daemon.process and daemon.process.returncode is None:
            daemon.stop()
        assert not daemon.log.exists() or "Sanitizer" not in daemon.log.read_text()


@pytest.fixture(scope="session")
def proto(tmp_path_factory):
    """The messages, from the .proto files alone."""
    folder = tmp_path_factory.mktemp("generated")
    files = ROOT.glob("proto/ambit/v1/*.proto")
    subprocess.run(["protoc", "-I", ROOT / "proto", f"--python_out={folder}", *files], check=True)
    sys.path.insert(0, str(folder))
    messages = {"folder": folder}
    for name in ("feed", "publish", "control"):
        messages |= vars(importlib.import_module(f"ambit.v1.{name}_pb2"))
    return types.SimpleNamespace(**messages)


@pytest.fixture(scope="session")
def pump_log(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "pump.csv"
    path.write_bytes(subprocess.check_output([BIN / "example_pump_log"]))
    return path
