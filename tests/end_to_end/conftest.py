"""Runs the built programs as a user would, on real files and sockets."""

import contextlib
import importlib
import json
import os
import subprocess
import sys
import tempfile
import types
from pathlib import Path

import numpy as np
import pytest
import zmq

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("AMBIT_BIN", ROOT / "build/bin"))
DATA = Path(os.environ.get("AMBIT_DATA", ROOT.parent / "shared/data"))


def ambit(*arguments, succeeds=True, **options):
    done = subprocess.run([BIN / "ambit", *map(str, arguments)], capture_output=True, text=True, timeout=120, **options)
    assert (done.returncode == 0) == succeeds, done.stderr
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

    def launch(self, *options):
        with self.log.open("a") as log:
            return subprocess.Popen([BIN / "ambitd", "--dir", self.directory, *map(str, options)], stderr=log)

    def start(self, *options):
        self.process = self.launch(*options)
        self.status()
        return self

    def refusal_of(self, *options):
        assert self.launch(*options).wait(timeout=30) == 1
        return self.log.read_text().splitlines()[-1]

    def stop(self):
        self.process.terminate()
        assert self.process.wait(timeout=30) == 0, self.log.read_text()

    def run(self, *arguments, **options):
        return ambit(*arguments, "--dir", self.directory, **options)

    def status(self):
        return json.loads(self.run("status", "--timeout", 30).stdout)

    def socket(self, kind, name, *topics):
        socket = self.context.socket(kind)
        socket.connect(f"ipc://{self.directory}/{name}")
        for topic in topics:
            socket.subscribe(topic)
        return socket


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
