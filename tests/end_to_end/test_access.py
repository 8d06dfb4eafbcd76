"""Who can reach the daemon, and what they may do."""

import json
import os
import stat
import subprocess

import pytest
import zmq
import zmq.auth
from conftest import BIN, ambit, failure_of, free_endpoint, output_of, wait_for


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


class Network:
    """A daemon on TCP with keys. The sensor may feed and watch, and the admin may also control."""

    def __init__(self, daemon, folder):
        self.folder = folder
        for name in ("gateway", "sensor", "stranger"):
            ambit("keygen", folder / name)
        zmq.auth.create_certificates(folder, "admin")
        (folder / "admin.key_secret").chmod(0o600)
        self.endpoints = {name: free_endpoint() for name in ("feed", "publish", "control")}
        self.flags = [f"--{name}={endpoint}" for name, endpoint in self.endpoints.items()]
        self.guard = ["--key", folder / "gateway.key_secret", "--allow", folder / "sensor.key"]
        self.daemon = daemon.start(*self.flags, *self.guard, "--allow-control", folder / "admin.key")

    def as_(self, name, daemon_key="gateway"):
        keys = ["--key", self.folder / f"{name}.key_secret", "--daemon-key", self.folder / f"{daemon_key}.key"]
        return [*self.flags, *keys]


@pytest.fixture
def network(daemon, tmp_path):
    return Network(daemon, tmp_path)


def test_a_listed_key_feeds_and_watches_but_does_not_control(network, pump_log):
    ambit("feed", pump_log, *network.as_("sensor"))
    with output_of(BIN / "ambit", "watch", "--timeout=30", *network.as_("sensor")) as lines:
        assert json.loads(next(lines))["samples"] == 12500
    assert "allow this client's key" in failure_of("ctl", "reset", "--timeout", 0.5, *network.as_("sensor"))
    wait_for(lambda: "is not in --allow-control" in network.daemon.log.read_text())
    assert json.loads(ambit("status", "--timeout=30", *network.as_("admin")).stdout)["model"]["samples"] == 12500


def test_others_get_nothing(network, pump_log):
    for client in (network.as_("stranger"), network.as_("sensor", daemon_key="stranger"), network.flags):
        for command in (["feed", pump_log], ["watch"], ["status"]):
            assert "no daemon answers" in failure_of(*command, "--timeout", 0.3, *client)
    status = network.daemon.status()
    assert status["received"] == 0 and {"key", "handshake"} <= status["dropped_for"].keys()


def test_an_abstract_socket_has_no_owner_and_so_needs_a_key(network):
    endpoint = f"ipc://@{network.daemon.directory}"
    network.daemon.stop()
    network.daemon.start("--control", endpoint, *network.guard, "--allow-control", network.folder / "admin.key")
    assert "no daemon answers" in failure_of("status", "--control", endpoint, "--timeout", 0.3)
    ambit("status", endpoint, "--timeout=30", *network.as_("admin")[3:])


def test_pyzmq_reads_the_keys(network):
    public, secret = zmq.auth.load_certificate(network.folder / "sensor.key_secret")
    gateway, none = zmq.auth.load_certificate(network.folder / "gateway.key")
    keys = {"curve_publickey": public, "curve_secretkey": secret, "curve_serverkey": gateway}
    socket = network.daemon.socket(zmq.SUB, network.endpoints["publish"], b"codebook/", **keys)
    assert (socket.recv_multipart()[0], none) == (b"codebook/", None)


def test_keys_that_would_guard_nothing_are_refused(daemon, tmp_path):
    ambit("keygen", tmp_path / "a")
    secret, public = tmp_path / "a.key_secret", tmp_path / "a.key"
    assert stat.S_IMODE(secret.stat().st_mode) == 0o600
    assert "never overwritten" in failure_of("keygen", tmp_path / "a")
    assert "go together" in daemon.refusal_of("--feed", "tcp://*:0", "--key", secret)
    assert "go together" in daemon.refusal_of("--feed", "tcp://*:0", "--allow", public)
    assert "has no secret-key" in daemon.refusal_of("--key", public, "--allow", public)
    assert daemon.launch("--check", "--feed", "tcp://*:0", "--key", secret, "--allow", public).wait() == 0
    assert daemon.launch("--check", "--feed", "tcp://*:0", "--insecure").wait() == 0
    secret.chmod(0o644)
    assert "every user can read" in daemon.refusal_of("--key", secret, "--allow", public)


def test_a_request_on_the_feed_is_no_command(daemon, proto, pump_log):
    daemon.start().run("feed", pump_log)
    reset = proto.Request(protocol=1, verb=proto.Request.RESET).SerializeToString()
    daemon.socket(zmq.XSUB, "publish").send(reset)
    daemon.feed().send(reset)
    wait_for(lambda: len(daemon.status()["sources"]) == 2)
    assert daemon.status()["model"]["samples"] == 12500
