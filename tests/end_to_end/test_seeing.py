"""The table of contexts, and the pictures."""

import contextlib
import fcntl
import os
import pty
import re
import struct
import subprocess
import termios
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import BIN, ROOT, ambit, ambit_json, blobs, failure_of, write_table
from sklearn.decomposition import PCA

FIRST_COLOURS = {1: "#0072b2", 2: "#e69f00", 3: "#009e73"}
CENTRES = np.array([[1000, 5, 0], [3000, 5, 0], [1000, 9, 40]])


@pytest.fixture
def log(tmp_path):
    noise = np.random.default_rng(0).normal(size=(4000, 3)) * [20, 0.05, 0.5]
    rows = np.repeat(CENTRES, [2000, 1000, 1000], axis=0) + noise
    return write_table(tmp_path / "log.csv", rows, "speed,flow,heat")


@contextlib.contextmanager
def on_terminal(columns, *arguments):
    """Yields a function that reads until some text has appeared."""
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 40, columns, 0, 0))

    def read_until(text, seen=""):
        return seen if text in seen else read_until(text, seen + os.read(screen, 65536).decode())

    with subprocess.Popen([BIN / "ambit", *map(str, arguments)], stdout=terminal) as process:
        os.close(terminal)
        yield read_until
        process.kill()


class Picture:
    def __init__(self, *arguments, **options):
        self.source = ambit("plot", *arguments, **options).stdout
        self.elements = list(ElementTree.fromstring(self.source).iter())
        self.texts = [element.text for element in self.find("text")]
        assert {element.tag.split("}")[1] for element in self.elements} <= {"svg", "title", "rect", "path", "text"}
        assert not re.search(r"href|url\(|\b(nan|inf)\b", self.source)

    def find(self, tag, **attributes):
        return [element for element in self.elements if element.tag.endswith("}" + tag)
                and all(element.get(name.replace("_", "-")) == value for name, value in attributes.items())]

    def points(self, path):
        return np.array(re.findall(r"[ML]([\d.]+) ([\d.]+)", path.get("d")), dtype=float)

    def values_at(self, pixels, axis):
        """Reads them off the labels of the first chart, as a person would."""
        ticks = [(float(text.get("xy"[axis])) - 4 * axis, float(text.text))
                 for text in self.find("text", font_size="11", text_anchor=["middle", "end"][axis])
                 if re.fullmatch(r"[-\d.e+]+", text.text)]
        return np.polyval(np.polyfit(*zip(*ticks), 1), pixels)


def test_the_table_has_shares_raw_centroids_and_what_sets_each_context_apart(log):
    header, *rows = (re.split(r"\s\s+", line.strip()) for line in ambit("learn", log).stdout.splitlines()[1:])
    assert header == ["context", "share", "set apart by", "speed", "flow", "heat"]
    assert [row[1] for row in rows] == ["50.0%", "25.0%", "25.0%"]
    assert rows[1][2] == "high speed" and set(rows[2][2].split(", ")) == {"high flow", "high heat"}
    assert np.array([row[3:] for row in rows], dtype=float) == pytest.approx(CENTRES, rel=0.01, abs=0.1)


def test_a_wide_table_comes_in_parts_that_fit_the_terminal(tmp_path):
    names = [f"sensor_{c}" for c in range(30)]
    wide = write_table(tmp_path / "wide.csv", blobs(200, 30, 2), ",".join(names))
    with on_terminal(80, "learn", wide, "-k", 1) as read_until:
        lines = read_until("sensor_29").splitlines()
    assert max(map(len, lines)) <= 80
    assert [word for line in lines for word in line.split() if word.startswith("sensor")] == names


def test_watch_is_a_live_table_on_a_terminal(daemon, log):
    with on_terminal(100, "watch", "--dir", daemon.start().directory, "--timeout", 30) as read_until:
        read_until("no contexts yet")
        daemon.run("feed", log)
        assert "\x1b[H" in read_until("high heat")


def test_samples_lie_where_the_axes_say_in_the_colour_of_their_id(log):
    picture = Picture(log, "--kind", "samples", "--axes", "speed,heat")
    assert {"speed", "heat", "high speed", "50.0%"} <= set(picture.texts)
    for context in ambit_json("learn", log)["contexts"]:
        (cloud,) = picture.find("path", stroke=FIRST_COLOURS[context["id"]])
        x, y = np.median(picture.points(cloud), axis=0)
        assert picture.values_at(x, 0) == pytest.approx(context["centroid"][0], abs=15)
        assert picture.values_at(y, 1) == pytest.approx(context["centroid"][2], abs=0.4)


def test_the_principal_components_are_those_of_the_scaled_channels(tmp_path):
    rows = blobs(1000, channels=6, groups=4) * [1, 1000, 1, 1, 0.01, 1] + 1e4
    titles = Picture(write_table(tmp_path / "log.csv", rows, "a,b,c,d,e,f"), "--kind", "samples").source
    shares = np.array(re.findall(r"\(([\d.]+)% of the variance", titles), dtype=float) / 100
    assert shares == pytest.approx(PCA(2).fit(rows / rows.std(axis=0)).explained_variance_ratio_, abs=0.01)


def test_the_path_of_a_centroid_follows_its_drift_or_the_solver(tmp_path):
    rows = np.random.default_rng(0).normal(size=(20000, 2)) + np.linspace([0, 0], [10, 0], 20000)
    path = write_table(tmp_path / "log.csv", rows, "a,b")
    picture = Picture(path, "--kind", "samples", "-k", 1, "--half-life", 200)
    drift = picture.values_at(picture.points(*picture.find("path", **{"class": "path"}))[:, 0], 0)
    assert drift.min() < 0.5 and drift[-1] > 9.5 and len(drift) < 70

    fit = ambit_json("fit", path, "-k", 2, "--init", "random", "--path", tmp_path / "steps", "-o", tmp_path / "m")
    picture = Picture(tmp_path / "m", path, "--kind", "samples", "--path", tmp_path / "steps")
    paths = picture.find("path", **{"class": "path"})
    assert len(paths) == 2 and all(len(picture.points(each)) > fit["iterations"] for each in paths)


def test_the_timeline_shows_when_each_context_and_the_alarm_were_on(log, tmp_path):
    ambit("learn", "-", "-o", tmp_path / "m", input="".join(log.read_text().splitlines(keepends=True)[:3001]))
    picture = Picture(tmp_path / "m", "-", "--kind", "time", input=log.read_text())

    def rows_of(stroke):
        left, length = map(float, re.fullmatch(r"M(\d+) \d+h(\d+)", stroke.get("d")).groups())
        return picture.values_at([left, left + length], 0)

    (second,) = picture.find("path", stroke=FIRST_COLOURS[2], stroke_width="12.0")
    assert rows_of(second) == pytest.approx([2000, 3000], abs=20)
    assert rows_of(*picture.find("path", **{"class": "alarm"})) == pytest.approx([3000, 4000], abs=20)
    timed = "at,x\n" + "".join(f"2024-03-13 {hour:02}:00,{hour % 2}\n" for hour in range(20))
    (tmp_path / "timed.csv").write_text(timed)
    assert "hours since the first row" in Picture(tmp_path / "timed.csv", "--time", "at").texts
    (tmp_path / "timed.csv").write_text(timed + timed.replace("-13", "-23"))
    picture = Picture(tmp_path / "timed.csv", "--time", "at", "-k", 1)
    (lane,) = picture.find("path", stroke=FIRST_COLOURS[1], stroke_width="12.0")
    assert [int(length) < 100 for length in re.findall(r"h(\d+)", lane.get("d"))] == [True, True]


def test_profiles_memberships_the_index_and_the_map(log, tmp_path):
    model = ambit_json("learn", log, "--algorithm", "fuzzy", "-o", tmp_path / "m")
    assert {"speed", "flow", "heat"} <= set(Picture(tmp_path / "m").texts)
    memberships = Picture(tmp_path / "m", log, "--kind", "memberships")
    assert all(memberships.find("path", fill=FIRST_COLOURS[context["id"]]) for context in model["contexts"])

    index = Picture(log, "--kind", "index", "-k", "2..5")
    assert "silhouette: higher is better, best at 3" in index.texts

    heights = ambit_json("fit", log, "--algorithm", "som", "--grid", "3x4", "-o", tmp_path / "m")["u_matrix"]
    cells = Picture(tmp_path / "m", "--kind", "map").find("rect")[1:13]
    darkness = np.array([245 - int(cell.get("fill")[1:3], 16) for cell in cells]) / 205
    assert darkness == pytest.approx(np.array(heights) / max(heights), abs=0.01)


@pytest.mark.parametrize("table", ["x\n1\n", "x,y\n1,2\n1,2\n", "x,y,z\n1,,2\n1e15,,3\n-1e15,,1e-30\n1e20,,1\n",
                                   '"<script>&\x1b",\uffff,"]]>"\n1,2,3\n4,5,7\n'])
@pytest.mark.parametrize("kind", ["overview", "memberships", "index"])
def test_odd_tables_give_sound_pictures(tmp_path, table, kind):
    (tmp_path / "<b>.csv").write_text(table)
    assert Picture(tmp_path / "<b>.csv", "--kind", kind).texts[0].startswith("<b>.csv")


def test_the_picture_in_the_readme_is_that_of_the_demo(pump_log):
    assert Picture(pump_log).texts[:13] == [
        text.text for text in ElementTree.parse(ROOT / "docs/demo.svg").findall("{*}text")[:13]]


def test_a_long_table_gives_a_small_file(tmp_path):
    rows = write_table(tmp_path / "part.csv", blobs(10000, channels=4, groups=8), "a,b,c,d").read_text()
    (tmp_path / "long.csv").write_text(rows * 30)
    assert len(Picture(tmp_path / "long.csv").source) < 150_000


def test_what_cannot_be_drawn_is_named_and_no_other_file_is_overwritten(log, tmp_path):
    ambit("learn", log, "-o", tmp_path / "m")
    assert "no channel 'colour'" in failure_of("plot", tmp_path / "m", log, "--axes", "colour")
    assert "needs a model of --algorithm som" in failure_of("plot", tmp_path / "m", "--kind", "map")
    assert "needs a table" in failure_of("plot", tmp_path / "m", "--kind", "time")
    assert "two passes" in failure_of("plot", "-")
    assert "will not overwrite" in failure_of("plot", log, "-o", log)
    for _ in range(2):
        ambit("plot", log, "-o", tmp_path / "log.svg")
    assert (tmp_path / "log.svg").read_text() == Picture(log).source
