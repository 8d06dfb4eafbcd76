"""Tables as devices, programs and spreadsheets save them."""

import csv
import gzip
import io
import itertools
import json
import os
import pty
import random
import subprocess
import time

import numpy as np
import pytest
from conftest import BIN, ambit, ambit_json, data_file, failure_of, output_of

CLEAN = "a,b\n1,10\n1.5,11\n8,20\n9,21\n"
ROWS = CLEAN[4:]


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "table.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "table.csv"

    return save


def with_column(name, cells):
    return "".join(f"{cell},{line}\n" for cell, line in zip([name, *cells], CLEAN.splitlines()))


def channels_of(*arguments):
    return ambit_json("learn", *arguments)["channels"]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,\n"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", "\t\t"),
        CLEAN.replace(",", ";").replace(".", ",").replace("\n", ",,\n"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        '"a","b"\n"1",+10\n15e-1,11\n8.,20\n9,21\n',
        'a,b\n1,10\n"1,5",11\n8,20\n9,21\n',
        "# a,b\n" + ROWS,
        "a,b\nbar,[l/min]\n" + ROWS,
        "a b\n--- ---\n" + ROWS.replace(",", " "),
        'Pump 7, hall B\n5" pipe\n\n' + CLEAN,
        "Device,pump\nRate,100,Hz\n" + CLEAN,
        CLEAN[:16] + "\ufeffa,b\n# restarted, at 10\n" + CLEAN[16:],
        with_column("", range(4)),
        with_column("Time", [f"15 Jan 2024 10:0{i}" for i in range(4)]),
        with_column("site", [f"Room 10{i} north" for i in range(4)]),
        with_column("Time (s)", [0, 0.5, "", 1.5]),
        with_column("ts", [1700000180, 1700000120, 1700000060, 1700000000]),
        with_column("millis", [100, 200, 300, 100]),
        "".join(f"10:00:01.123 -> {line}\n" for line in CLEAN.splitlines()),
        "Rate,0.5\n" + CLEAN,
        with_column("t", range(4)).replace("\n", '\n"TS","Volts","Deg C"\n"","Min","Max"\n', 1),
        "a|b\n--+--\n" + ROWS.replace(",", "|"),
        with_column("No", [3, 5, 6, 9]),
        with_column("t", [0, 0.1, 0.25, 0.3]),
        with_column("when", [1700000000123, 1700000000123, 1700000000400, 1700000000900]),
        with_column("when", ["18.00.00", "19.00.00", "", "21.00.00"]),
        with_column("note", ["", '"two\nlines, ""quoted"""', "ok", "=1+1"]),
        "a,b\n" + with_column("", ["w", "x", "y", "z"]).split("\n", 1)[1],
        gzip.compress(CLEAN[:10].encode()) + gzip.compress(CLEAN[10:].encode()),
    ],
)
def test_spellings_of_a_table_give_the_same_model(saved, content):
    model = ambit_json("learn", saved(content), "-k", 2)
    assert model["channels"] == ["a", "b"]
    assert sorted(context["centroid"] for context in model["contexts"]) == [[1.25, 10.5], [8.5, 20.5]]


def respelled(names, rows, choose):
    """As a device or a spreadsheet might, with each habit chosen at random."""
    separator = choose([",", ";", "\t", " "])
    mark = choose([".", ","]) if separator != "," else "."
    missing = choose(["NA", "NaN", "-200"] + [""] * (separator != " "))
    extra, cell_of = choose([(None, None), ("Time", "2024-03-10T10:00:{:02}".format), ("row", str),
                             ("unit", "pump{}".format)])
    table = [[missing if np.isnan(value) else f"{value:.4f}".replace(".", mark) for value in row] for row in rows]
    table = [[extra] * bool(extra) + names] + [([cell_of(i % 60 if extra == "Time" else i)] if extra else []) + row
                                               for i, row in enumerate(table)]
    padding = choose([[], [""]]) if separator != " " else []
    text, line_end = io.StringIO(), choose(["\n", "\r\n", "\r"])
    text.write(choose(["", "\ufeff"]) + choose(["", "Log of 2024-03-10\n\n", "# rate 100\n"]).replace("\n", line_end))
    writer = csv.writer(text, delimiter=separator, lineterminator=line_end,
                        quoting=choose([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    for row in table:
        writer.writerows([row + padding] + choose([[]] * 9 + [[[]]]))
    return text.getvalue()


@pytest.mark.parametrize("seed", range(40))
def test_any_mix_of_habits_gives_the_same_model(saved, seed):
    choose = random.Random(seed).choice
    shape = choose([5, 40, 3000]), choose([2, 3, 7])
    rows = np.random.default_rng(seed).normal(0, 10.0 ** choose([0, 4]), shape)
    rows[2::7, -1] = np.nan
    names = [f"flow {c}" for c in range(shape[1])]
    clean = ",".join(names) + "\n" + "".join(",".join(f"{value:.4f}" for value in row) + "\n" for row in rows)
    expected = ambit_json("learn", saved(clean), "-k", 2)
    assert ambit_json("learn", saved(respelled(names, rows, choose)), "-k", 2, "--missing", -200) == expected


@pytest.mark.parametrize(
    "name, separator, first, dropped, options",
    [
        ("AirQualityUCI.csv", ";", 2, [], ["--missing", -200]),
        ("beijing_pm25.csv", ",", 5, ["cbwd"], []),
        ("occupancy_datatest.txt", ",", 1, [], []),
        ("skab_valve1_0.csv", ";", 1, [], []),
    ],
)
def test_real_logs_give_the_model_of_a_cleaned_copy(saved, name, separator, first, dropped, options):
    path = data_file(f"raw/{name}")
    header, *rows = csv.reader(path.read_text().splitlines(), delimiter=separator)
    rows = [row[1:] for row in rows] if len(rows[0]) > len(header) else rows
    kept = [c for c in range(first, len(header)) if header[c].strip(",") and header[c] not in dropped]
    cells = ([row[c].replace(",", ".") for c in kept] for row in [header, *rows])
    clean = "".join(",".join("" if cell in ("NA", "-200", "-200.0") else cell for cell in row) + "\n" for row in cells)
    assert ambit_json("learn", path, *options) == ambit_json("learn", saved(clean))


@pytest.mark.parametrize(
    "content, options, values",
    [
        ("x;y\n1.234,5;1\n−2 000,25;1\n", [], [1234.5, -2000.25]),
        ('x,y\n"1,234.5",1\n"12,000",1\n', [], [1234.5, 12000]),
        ("x;y\n1.234;0,5\n987;1\n", [], [1234, 987]),
        ("x;y\n1,234;1\n2,500;1\n", [], [1.234, 2.5]),
        ("x\ty\n1,234\t1\n2,500\t1\n", ["--decimal", "."], [1234, 2500]),
        ("x\n1,5\n2,25\n", ["--decimal", ","], [1.5, 2.25]),
        ("0,1\n5,7\n", ["--header", 0], [0, 5]),
        ("t,s,x\n10:00,off,NA\n10:01,off,NA\n10:02,on,5\n10:03,on,6\n", [], [5, 6]),
        ("Log\n1.5,2\n3,4\n", [], [1.5, 3]),
        ("x,y\nERR,1\n4,1\n-9.0,1\n6,1\n", ["--missing", "ERR", "--missing", -9], [4, 6]),
    ],
)
def test_numbers_have_their_values(saved, content, options, values):
    model = ambit_json("fit", saved(content), "-k", 2, "--columns", "x" if "x" in content else "x1", *options)
    assert sorted(context["centroid"][0] for context in model["contexts"]) == pytest.approx(sorted(values))


def test_one_line_tells_which_columns_were_used_and_why_not_the_others(saved):
    table = "n,stamp,year,month,site,T,spare,y\n" + "".join(
        f"{i},10:{i:02},2024,1,north,{i * i},{i % 3},{i % 2}\n" for i in range(20))
    done = ambit("learn", "-", "--ignore", "spare", "--label", "y", input="Title\n" + table)
    assert done.stderr == (
        "ambit: standard input: header on line 2; used 'T', 'y' (label); left out 'n' (a row counter), 'stamp' (time "
        "stamps), 'year' (part of a date), 'month' (part of a date), 'site' (text), 'spare' (--ignore)\n")
    assert channels_of(saved(table), "--columns", "n,month") == ["n", "month"]
    assert channels_of(saved(",0\n0,5.3\n1,5.8\n")) == ["0"]
    assert channels_of(saved("HR,Minute\n71,0\n75,3\n72,2\n")) == ["HR", "Minute"]
    assert channels_of(saved("x\n" + "".join(f"{i}\n" for i in range(20)))) == ["x"]


@pytest.mark.parametrize(
    "content, cause",
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b\nx,y\n", "no column of measurements"),
        ("a,b\r\n1,2\r\n\r\n3,x\r\n", "line 4, column 'b': 'x' is not a number"),
        ("a,b\nERR,2\n3,4\n", "line 2, column 'a': 'ERR' is not a number"),
        ('a,b,c\n1,2,"x\ny"\n3,z,x\n', "line 4, column 'b'"),
        pytest.param(CLEAN + "1,2\n" * 50000 + "3,4x\n", "line 50006, column 'b': '4x'", id="far down"),
        ("a,b\n45%,1\n50%,2\n", "line 2, column 'a': '45%' is not a number"),
        ("a,b\n1,2\n3\n", "line 3: there are 1 cells, but the table has 2"),
        ("a,b\n1.5,2,5\n2.5,3,1\n", "line 2: there are 3 cells, but the table has 2"),
        ("a\tb\n1,234\t1\n2,500\t1\n", "line 2, column 'a': '1,234' could have a decimal mark or one for thousands"),
        ("a;b\n987;1\n1.234;1\n", "line 3, column 'a': '1.234' could have a decimal mark"),
        ("a;b\n1,5;1\n2,5;1\n3.5;1\n", "line 4, column 'a'"),
        ("a\n1,5\n2,25\n", "line 2: '1,5' could be one number or two"),
        ("a;b\n5,3;48.100\n5,2;48.107\n", "line 2, column 'b': '48.100' could have"),
        pytest.param("a;b\n" + "5,9;1\n" * 1100 + "1.234;1\n", "line 1102, column 'a'", id="late thousands"),
        ("a,b\n1,2\n3,4\na,b,c\n1,2,3\n4,5,6\n7,8,9\n", "line 2: it looks like a sample"),
        ("a,b\n512,3,7\n498,4,9\n", "line 2: there are 3 cells"),
        ("a,b\n5.5,50.8 m3/h\n", "'50.8 m3/h' is not a number"),
        ("a,b\n1.5,2\n#####,3\n2.5,1\n", "'#####' is not a number"),
        (with_column("site", ["n", "s", "e", "Total"]), "with 'Total' the row looks like no sample"),
        ("0,1\n5,6\n", "could be a header or a sample"),
        (with_column("time", ["10:00", "10:01", "10:02", "Total"]), "line 5, column 'time': with 'Total'"),
        ("a,a\n1,2\n", "2 columns named 'a'"),
        ("a,,c\n0,2,3\n", "column 2 has no name"),
        ('a,b\n1,"2\n3,4\n', "line 2: a quote is not closed"),
        ('a,b\n1,2\n3,"4"5\n', "line 3: a quote is misplaced"),
        ("a,b\n1,2\n3,\x1b[2J\n", r"'\x1b[2J'"),
        ("a,b\n1,2\n\0\0\0", "line 3: it has zero bytes"),
        ("a,b\ninf,1\nNA,NA\n", "2 of 2 rows were rejected"),
        pytest.param("a,b\n1," + "9" * 3_000_000, "line 2: it is longer than 1 MiB", id="endless line"),
        pytest.param("1," * 20_000, "more than 16384 columns", id="endless row"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("°C,b\n1,2\n".encode("latin-1"), "line 1, column 1: the name is not UTF-8"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-6], "truncated"),
    ],
)
def test_a_bad_table_gets_one_line_and_spares_the_old_model(saved, tmp_path, content, cause):
    (tmp_path / "m").write_text("AMBITSNP old")
    assert cause in failure_of("learn", saved(content), "-o", tmp_path / "m")
    assert (tmp_path / "m").read_text() == "AMBITSNP old"


HOURS = np.datetime64("2024-03-12T20:00") + np.arange(48) * np.timedelta64(10, "m")


@pytest.mark.parametrize(
    "header, spelling, options",
    [
        ("at", "%Y-%m-%dT%H:%M:%S.000+01:00", []),
        ("at", "%m/%d/%Y %I:%M %p", []),
        ("day,clock", "%d/%m/%Y,%H.%M.%S", []),
        ("year,month,day,hour,minute", "%Y,%m,%d,%H,%M", []),
        ("at", "%H:%M:%S", []),
        ("at", "%s000", []),
        ("at (µs)", "%s000000", []),
        ("at", "%Y%m%d%H%M%S", []),
        ("at", "%d.%m.%Y %H.%M", []),
        ("at", "%y%j_%H%M", ["--time-format", "%y%j_%H%M"]),
    ],
)
def test_with_time_stamps_the_half_life_is_a_duration(saved, header, spelling, options):
    table = f"{header},x\n" + "".join(f"{at.item().strftime(spelling)},{i % 2}\n" for i, at in enumerate(HOURS))
    model = ambit_json("learn", saved(table), "--time", header, "--half-life", "2h", "-k", 1, *options)
    assert model["contexts"][0]["weight"] == pytest.approx(sum(0.5 ** (np.arange(48) / 12)), rel=0.07)


def test_time_is_never_guessed(saved, tmp_path):
    path = saved("at,x\n01/02/2024 10:00,1\n02/02/2024 10:00,2\n")
    assert "'%d/%m/%Y %H:%M' or '%m/%d/%Y %H:%M'" in failure_of("learn", path, "--time", "at")
    assert "--time must name" in failure_of("learn", path, "--half-life", "2h")
    path = saved("at,x\n2024-01-01,1\n2024-01-02,2\n")
    ambit("learn", path, "--time", "at", "--half-life", 3600, "-o", tmp_path / "timed")
    assert "--time must name" in failure_of("learn", path, "--resume", tmp_path / "timed")
    ambit("learn", path, "--half-life", 3600, "-o", tmp_path / "counted")
    assert "count samples" in failure_of("learn", path, "--resume", tmp_path / "counted", "--time", "at")
    assert "line 3, column 'at': 'soon'" in failure_of("learn", saved("at,x\n10:00,1\nsoon,2\n"), "--time", "at")


def test_a_daemon_with_a_duration_stamps_samples_that_have_no_time(daemon):
    daemon.start("--half-life", "1h", "-k", 1).run("feed", "-", input="x\n" + "0\n1\n" * 20000)
    assert json.loads(daemon.run("ctl", "settle", "--json").stdout)["contexts"][0]["weight"] > 39000


def test_keep_passes_the_columns_through_as_text(saved, tmp_path):
    ambit("learn", saved(CLEAN), "-k", 2, "-o", tmp_path / "m")
    path = saved('context;b;=a;a\n"=cmd|x; ""y""";10;@sum;-1,5\n-3;21;+;9\n')
    header, *rows = csv.reader(ambit("assign", tmp_path / "m", path, "--keep").stdout.splitlines())
    assert header[:6] == ["context", "b", "'=a", "a", "ambit_context", "distance"]
    assert [row[:4] for row in rows] == [["'=cmd|x; \"y\"", "10", "'@sum", "-1.5"], ["-3", "21", "'+", "9"]]
    assert rows[0][4] != rows[1][4]

    ambit("learn", saved(CLEAN), "--window", 2, "--hop", 2, "-o", tmp_path / "m")
    kept = ambit("assign", tmp_path / "m", saved(CLEAN), "--keep").stdout.splitlines()
    assert [line.split(",")[:2] for line in kept] == [["a", "b"], ["1.5", "11"], ["9", "21"]]


def test_a_slow_pipe_gets_each_answer_before_the_next_row(saved, tmp_path):
    ambit("learn", saved(CLEAN), "-o", tmp_path / "m")
    reading, writing = os.pipe()
    with output_of(BIN / "ambit", "assign", tmp_path / "m", "-", stdin=reading) as answers:
        os.write(writing, b"b;a\r\n")
        for row in itertools.islice(itertools.cycle([b"10;1,5\r", b"\n20;8\r\n"]), 4):
            os.write(writing, row)
            assert next(line for line in answers if not line.startswith("context")).count(",") == 4


def test_long_work_shows_progress_on_a_terminal():
    screen, terminal = pty.openpty()
    with subprocess.Popen([BIN / "ambit", "learn", "-"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL,
                          stderr=terminal, bufsize=0) as learning:
        for _ in range(8):
            learning.stdin.write(b"1,2\n" * 2000)
            time.sleep(0.15)
    assert learning.returncode == 0 and b" rows\x1b[K" in os.read(screen, 4096)
