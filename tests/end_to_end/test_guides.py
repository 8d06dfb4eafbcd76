"""Runs the commands of each guide, and checks what the guide says of them."""

import collections
import csv
import json
import os
import re
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from conftest import BIN, ROOT


class Guide:
    def __init__(self, folder):
        self.folder = folder

    def run(self, name):
        script = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / f"docs/guide-{name}.md").read_text(), re.DOTALL))
        (self.folder / "examples").symlink_to(ROOT / "examples")
        environment = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}", "XDG_STATE_HOME": str(self.folder)}
        with subprocess.Popen(["bash", "-euo", "pipefail", "-c", script], cwd=self.folder, env=environment,
                              start_new_session=True) as shell:
            try:
                assert shell.wait(timeout=300) == 0
            except BaseException:
                os.killpg(shell.pid, signal.SIGKILL)
                raise

    def rows(self, name):
        return list(csv.DictReader((self.folder / name).read_text().splitlines()))

    def json(self, name):
        return json.loads((self.folder / name).read_text())


@pytest.fixture
def guide():
    with tempfile.TemporaryDirectory(prefix="ambit-") as folder:
        yield Guide(Path(folder))


def test_activities(guide):
    guide.run("activities")
    truth = [row["activity"] for row in guide.rows("tomorrow.csv")]
    contexts = guide.rows("contexts.csv")
    pairs = collections.Counter((truth[int(row["index"])], row["context"]) for row in contexts).most_common(4)
    assert len({context for (_, context), _ in pairs}) == 4 and sum(count for _, count in pairs) > 0.9 * len(contexts)
    assert sum(a["context"] != b["context"] for a, b in zip(contexts, contexts[1:])) == 15
    answers = guide.rows("activities.csv")
    assert sum(row["label"] == truth[int(row["index"])] for row in answers) > 0.95 * len(answers)
    assert guide.json("status.json")["switch_rate"] == pytest.approx(15 / len(contexts))


def test_alarms(guide):
    guide.run("alarms")
    (alarm,) = guide.json("during.json")
    assert (alarm["source"], set(alarm["channels"])) == ("pump7", {"pressure", "flow"})
    assert guide.json("after.json") == []
    assert all(row["alarm"] == "1" for row in guide.rows("judged.csv")[20:])


def test_retraining(guide):
    guide.run("retraining")
    assert guide.json("before.json") == guide.json("after.json")
    assert "6000 rows, with 0 gaps" in (guide.folder / "record.log").read_text()
    truth = subprocess.check_output(["python3", ROOT / "examples/simulate.py", "wear", "tuesday"], text=True)
    pairs = zip(csv.DictReader(truth.splitlines()), guide.rows("answers.csv"), strict=True)
    assert sum(row["state"] == answer["label"] for row, answer in pairs) > 0.95 * 6000
