"""The dashboard of a real daemon: over HTTP, in Chromium, and to promtool."""

import contextlib
import http.client
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from conftest import BIN, IS_SANITIZED, ROOT, Sender, blobs, wait_for

NAME = '<img src=x onerror="document.title=1">\\\n'


@contextlib.contextmanager
def dashboard(daemon, port=0):
    command = [BIN / "ambit", "dashboard", "--dir", daemon.directory, "--timeout=30", f"--port={port}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield int(re.search(r"serving http://127.0.0.1:(\d+)/", next(process.stderr))[1])
            assert process.poll() is None, process.stderr.read()
        finally:
            process.kill()


def fetch(port, path, method="GET", **headers):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


def metrics(port):
    lines = (line.rsplit(" ", 1) for line in fetch(port, "/metrics")[1].splitlines() if not line.startswith("#"))
    return {name: float(value) for name, value in lines}


def feed(daemon, rows, labels):
    text = "a,<b>,y\n" + "".join(f"{a},{b},{label}\n" for (a, b), label in zip(rows, labels))
    daemon.run("feed", "-", "--source", NAME, "--label", "y", input=text)


@pytest.fixture
def browser():
    if IS_SANITIZED:
        pytest.skip("the page is the same in every build")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    for flag in ("headless", "no-sandbox", "disable-gpu", "disable-background-networking", "disable-component-update",
                 "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"):
        options.add_argument("--" + flag)
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as driver:
        yield driver


def test_the_page_follows_a_daemon_through_a_fault_and_restarts(daemon, browser):
    def text_of(part):
        return browser.execute_script("return document.querySelector(arguments[0])?.innerText ?? ''", part)

    def is_offline():
        return browser.execute_script("return !document.getElementById('offline').hidden")

    healthy = blobs(2000, channels=2, groups=2)
    with dashboard(daemon.start()) as port:
        browser.get(f"http://127.0.0.1:{port}/")
        wait_for(lambda: "0 samples received" in text_of("#state"))
        feed(daemon, healthy, ["ok"] * 2000)
        wait_for(lambda: "2000" in text_of("#sources"))
        assert "<b>" in text_of("#contexts") and re.search(r"(99\.\d|100\.0)%", text_of("#contexts"))
        assert NAME.strip() in text_of("#sources") and "born" in text_of("#events")

        daemon.run("ctl", "commission")
        feed(daemon, healthy[:500] + [0, 300], [""] * 500)
        wait_for(lambda: "alarm started" in text_of("#alarms") and "(alarming)" in text_of("#contexts"))
        assert browser.execute_script("return document.querySelectorAll('#timeline path.alarm').length") == 1

        daemon.stop()
        wait_for(lambda: "The daemon is silent" in text_of("#state"))
        daemon.start()
        wait_for(lambda: "silent" not in text_of("#state") and "restarted" in text_of("#events"))
    wait_for(is_offline)
    with dashboard(daemon, port):
        wait_for(lambda: not is_offline())

    assert browser.title == "Ambit" and browser.execute_script("return document.querySelector('img, b')") is None
    requests = browser.execute_script("return performance.getEntriesByType('resource').map(entry => entry.name)")
    assert requests and all(url.startswith(f"http://127.0.0.1:{port}/") for url in requests)
    assert [entry for entry in browser.get_log("browser") if entry["source"] != "network"] == []


def test_it_only_reads_and_only_for_loopback_names(daemon):
    with dashboard(daemon.start()) as port:
        assert [fetch(port, "/", Host=host)[0] for host in ("localhost:9000", "[::1]", "127.0.0.1")] == [200] * 3
        for host in ("example.org", f"localhost.example.org:{port}", "127.0.0.1.example.org", ""):
            assert fetch(port, "/metrics", Host=host)[0] == 403
        assert (fetch(port, "/live", "POST")[0], fetch(port, "/../model.ambit")[0]) == (405, 404)
        assert f"0100007F:{port:04X} 00000000:0000 0A" in open("/proc/net/tcp").read()
        assert "already in use" in daemon.run("dashboard", "--port", port, succeeds=False).stderr


def test_the_metrics_are_the_daemons_figures_and_promtool_accepts_them(daemon, proto):
    sender = Sender(daemon.start("-k", 2, "--half-life", 1000), proto)
    random = np.random.default_rng(0)
    sender.send(run=9, values=[0, 100] * 50)
    with dashboard(daemon) as port:
        # Around 0 a tenth of the labels is "b", and around 100 half.
        for first in range(0, 3000, 30):
            values = random.normal(size=30) + 100 * (np.arange(30) % 2)
            labels = ["ab"[random.random() < (0.1 if value < 50 else 0.5)] for value in values]
            sender.send(first_index=first, values=values, labels=labels)
        sender.send(run=2, first_index=7, values=[0, np.inf])
        sender.feed.send(sender.encode(source=NAME, values=[0]))
        found = wait_for(lambda: (now := metrics(port)).get('ambit_samples_total{outcome="learned"}') == 3102 and now)
        for name, count in (("received", 3102), ("rejected", 1), ("lost", 7)):
            assert found[f'ambit_source_{name}_samples_total{{source="s"}}'] == count
        low, high = (context["id"] for context in sorted(daemon.status()["model"]["contexts"],
                                                         key=lambda context: context["centroid"]))
        assert found[f'ambit_context_accuracy_ratio{{context="{low}"}}'] == pytest.approx(0.9, abs=0.05)
        assert found[f'ambit_context_accuracy_ratio{{context="{high}"}}'] == pytest.approx(0.5, abs=0.1)
        assert found['ambit_novelty{statistic="usual"}'] == pytest.approx(0.6, abs=0.3)

        for step in range(30):
            sender.send(run=3, first_index=200 * step, values=random.normal(step / 10, size=200))
        model = daemon.status()["model"]
        (moved,) = [context for context in model["contexts"] if context["id"] == low]
        radii = moved["centroid"][0] / model["scales"][0] / moved["radius"]
        wait_for(lambda: metrics(port)[f'ambit_context_drift_radii{{context="{low}"}}'] == pytest.approx(radii, 0.2))
        promtool = shutil.which("promtool", path=f"{os.environ['PATH']}:{ROOT}/build/prometheus/usr/bin")
        subprocess.run([promtool, "check", "metrics"], input=fetch(port, "/metrics")[1], text=True, check=True)

        daemon.stop()
        wait_for(lambda: metrics(port) == {"ambit_up": 0})
