"""The config file, `ambit ctl` and `status`, and systemd."""

import json
import os
import socket
import subprocess

import numpy as np
import pytest
import zmq
from conftest import BIN, ROOT, Daemon, ambit, ambit_json, failure_of, free_endpoint, read_table, wait_for


def test_a_config_file_does_what_the_flags_do_and_a_flag_overrides_it(daemon, pump_log, tmp_path):
    feeds = [free_endpoint(), free_endpoint()]
    config = tmp_path / "pump.toml"
    lines = ["\ufeff# As Notepad saves it.", "k = 5", 'algorithm = "fuzzy"  # soft', "half-life = 1e4"]
    lines += [f"feed = {feeds}", "scale = [1e5, 20, 5, 1.5]", "insecure = false", "no-state = true"]
    config.write_bytes("\r\n".join(lines).encode())
    assert daemon.launch("--config", config, "--check").wait() == 0
    assert not daemon.directory.exists()

    daemon.start("--config", config, "-k", 3).run("feed", pump_log, "--feed", feeds[1])
    flags = ["-k", 3, "--algorithm", "fuzzy", "--half-life", 10000, "--scale", "100000,20,5,1.5"]
    settled = json.loads(daemon.run("ctl", "settle", "--json").stdout)
    assert settled["contexts"] == ambit_json("learn", pump_log, *flags)["contexts"]
    assert not (daemon.directory / "reserved.json").exists()


@pytest.mark.parametrize(
    "text, message",
    [
        ("k = 4\nhalflife = 5", "line 2: unknown key 'halflife'; did you mean 'half-life'?"),
        ("max_contexts = 5", "did you mean 'max-contexts'?"),
        ('config = "other.toml"', "unknown key 'config'"),
        ("algorithm = fuzzy", 'key = "text"'),
        ("k = 4\nk = 5", "line 2"),
        ("k = 4\ncontexts = 5", "--contexts is set twice"),
        ("[model]\nk = 4", "no sections"),
        ("[&", "line 1"),
        ("k = [[4]]", "takes a number, text"),
        ('insecure = "no way"', "takes true or false"),
        ("checkpoint-interval = -1", "line 1: --checkpoint-interval"),
        ("fuzziness = 0.5\nalgorithm = 'fuzzy'", "--fuzziness 0.5"),
        ("format = 'csv'", "line 1: --format"),
        ("feed = 'tcp://*:5555'", "--insecure"),
        ("feed = 'localhost:5555'", "is not an endpoint"),
        ("feed = 'tcp://127.0.0.1:70000'", "is not an endpoint"),
        ("feed = ['connect:ipc://a', 'connect:ipc://a']", "given twice"),
        ("checkpoint-interval = nan", "must be a number"),
        ("channels = 0", "--channels"),
        ("key = 'missing.key_secret'", "cannot read missing.key_secret"),
        pytest.param("#" * 70_000, "larger than 64 KiB", id="large"),
        pytest.param("a." * 30_000 + "a = 1", "line 1", id="deep"),
    ],
)
def test_a_bad_config_is_refused_with_its_cause(daemon, tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    assert message in daemon.refusal_of("--config", tmp_path / "bad.toml", "--check")


def test_check_compares_with_the_state_of_a_running_daemon(daemon, pump_log):
    daemon.start("-k", 3).run("feed", pump_log)
    daemon.run("ctl", "checkpoint")
    assert daemon.launch("--check", "-k", 3).wait() == 0
    assert "-k 4 contradicts" in daemon.refusal_of("--check", "-k", 4)


def test_ctl_gives_the_model_and_assigns_without_learning(daemon, proto, pump_log, tmp_path):
    daemon.start().run("feed", pump_log)
    before, copy = daemon.status(), tmp_path / "copy.ambit"
    assert json.loads(daemon.run("ctl", "model", "--json", "-o", copy).stdout) == before["model"]
    table = ambit("assign", copy, pump_log).stdout
    assert daemon.run("ctl", "assign", pump_log).stdout == table

    control, rows = daemon.socket(zmq.REQ, "control"), read_table(pump_log)[::20]

    def ask(**batch):
        control.send(proto.Request(protocol=1, verb=proto.Request.ASSIGN, batch=batch).SerializeToString())
        return proto.Reply.FromString(control.recv())

    expected = np.loadtxt(table.splitlines()[1::20], delimiter=",")
    answer = ask(channels=4, values=rows.ravel()).assignments
    assert list(answer.contexts) == list(expected[:, 0])
    np.testing.assert_allclose(answer.novelties, expected[:, 2], rtol=1e-5)
    assert "the model has 4" in ask(channels=1, values=[1]).error
    assert "whole number" in ask(channels=4, values=[1]).error
    assert "1 to 1024" in ask(channels=4, values=[1] * 5000).error
    assert daemon.status() == before


def test_each_command_ends_when_no_daemon_answers(daemon, pump_log):
    verbs = [["model"], ["assign", pump_log], ["settle"], ["checkpoint"], ["reset"], ["reset-expert", "a"]]
    commands = [["status"], ["watch"], ["feed", pump_log, "--timeout=1"], *(["ctl", *verb] for verb in verbs)]
    running = [subprocess.Popen([BIN / "ambit", *command, "--dir", daemon.directory], stderr=subprocess.PIPE, text=True)
               for command in commands]
    for process in running:
        (line,) = process.communicate(timeout=30)[1].splitlines()
        assert process.returncode == 1 and "no daemon answers" in line


def test_one_status_covers_several_daemons(daemon, pump_log):
    other = Daemon(daemon.directory.with_name("pump7")).start()
    daemon.start().run("feed", pump_log)
    lines = ambit("status", daemon.directory, f"ipc://{other.directory}/control").stdout.splitlines()
    assert [json.loads(line)["learned"] for line in lines] == [12500, 0]

    other.stop()
    environment = os.environ | {"XDG_STATE_HOME": str(daemon.directory.parents[1])}
    done = ambit("status", "--all", "--text", "--timeout", 2, env=environment, succeeds=False)
    rows = {line.split()[0]: line.split()[1:] for line in done.stdout.splitlines()}
    assert rows[str(daemon.directory)][1:6] + rows[str(daemon.directory)][-1:] == ["12500", "0", "0", "0", "0", "ok"]
    assert rows[str(other.directory)][-1] == "silent" and "are silent" in done.stderr
    assert "excludes" in failure_of("status", "--all", "--dir", daemon.directory)


def test_systemd_hears_of_readiness_life_and_the_stop(daemon):
    path = daemon.directory.parent / "notify"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(path))
        systemd.settimeout(30)
        daemon.process = daemon.launch(env=os.environ | {"NOTIFY_SOCKET": str(path), "WATCHDOG_USEC": "200000"})
        assert systemd.recv(99) == b"READY=1"
        assert (daemon.directory / "control").is_socket()
        assert [systemd.recv(99) for _ in range(5)] == [b"WATCHDOG=1"] * 5
        daemon.process.terminate()
        wait_for(lambda: systemd.recv(99) == b"STOPPING=1")
        assert daemon.process.wait(timeout=30) == 0


def test_systemd_accepts_the_unit_and_finds_it_hardened(tmp_path):
    unit = tmp_path / "ambitd@pump7.service"
    unit.write_text((ROOT / "daemon/systemd/ambitd@.service").read_text().replace("=ambitd ", f"={BIN}/ambitd "))
    verdict = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert verdict.returncode == 0 and unit.name not in verdict.stderr, verdict.stderr
    # Exposure, from 0 to 100.
    subprocess.run(["systemd-analyze", "security", "--offline=true", "--threshold=15", unit], check=True)
