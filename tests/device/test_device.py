"""Firmware for a Cortex-M4, measured and run in an emulator beside the host's programs. -s prints its figures."""

import csv
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build/cortex-m4"
KIB = 1024
SETTINGS = ["-k", 8, "--sketch-points", 128]
CENTRES = np.random.default_rng(0).normal(0, 8, (8, 6))


def output(*command, **options):
    return subprocess.check_output(list(map(str, command)), text=True, timeout=300, **options)


def regimes(order, seed=1):
    """One at a time and in raw units, with a glitch and some gaps. Returns the rows and the regime of each."""
    truth = np.repeat(order, 800)
    rows = (CENTRES[truth] + np.random.default_rng(seed).normal(size=(len(truth), 6))) * [1, 1, 1e3, 0.01, 1, 5] + 100
    rows[::777, 4] = np.nan
    rows[1234] = 1e9
    return rows.astype(np.float32), truth


def memory_of(program):
    """Flash and RAM."""
    assert "malloc" not in output("arm-none-eabi-nm", program)
    text, data, zeroed = map(int, output("arm-none-eabi-size", program).splitlines()[1].split()[:3])
    return text + data, data + zeroed


class Bench:
    def __init__(self, folder):
        self.folder = folder

    def device(self, program, rows):
        """Sets the figures, and returns each sample's context and answer."""
        rows.tofile(self.folder / "samples.bin")
        self.figures = json.loads(output("qemu-system-arm", "-M", "mps2-an386", "-semihosting", "-icount", "shift=5",
                                         "-display", "none", "-serial", "none", "-kernel", program, cwd=self.folder))
        return np.fromfile(self.folder / "results.bin", dtype=np.int32).reshape(-1, 2).T

    def host(self, *arguments, rows, labels=None):
        table = "a,b,c,d,e,f,y\n" + "".join(
            ",".join(map(str, [*row, "" if labels is None else labels[i]])) + "\n" for i, row in enumerate(rows))
        roles = ["--ignore" if labels is None else "--label", "y"]
        return output(ROOT / "build/bin/ambit", *arguments, "-", *roles, input=table, cwd=self.folder)

    def assigned(self, model, rows, column="context"):
        return np.array([row[column] for row in csv.DictReader(self.host("assign", model, rows=rows).splitlines())])


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


@pytest.mark.parametrize("algorithm", ["kmeans", "fuzzy"])
def test_it_learns_the_regimes_as_the_host_does_within_its_memory(bench, algorithm):
    rows, truth = regimes([*range(8), *range(8)])
    contexts, _ = bench.device(BUILD / f"bin/{algorithm}_emulated", rows)
    bench.host("learn", *SETTINGS, "--algorithm", algorithm, "-o", "m", rows=rows)
    second_lap = slice(len(rows) // 2, None)
    assert adjusted_rand_score(truth[second_lap], contexts[second_lap]) > 0.99
    assert adjusted_rand_score(bench.assigned("m", rows)[second_lap], contexts[second_lap]) > 0.99

    flash, ram = memory_of(BUILD / f"bin/{algorithm}_bare")
    print(f"\n{algorithm}: flash {flash}, RAM {ram},", bench.figures)
    assert flash <= 48 * KIB and ram <= 16 * KIB and bench.figures["stack"] <= 2 * KIB
    bench.device(BUILD / f"bin/{algorithm}_emulated", np.tile(rows, (6, 1)))
    print(f"{algorithm}, {6 * len(rows)} samples:", bench.figures)


@pytest.mark.parametrize("part", ["snapshots", "windows", "classifiers"])
def test_the_other_parts_run_without_a_heap(bench, part):
    contexts, _ = bench.device(BUILD / f"bin/{part}_emulated", regimes([*range(8), *range(8)])[0])
    assert len(set(contexts) - {0}) >= 8
    print("\nk-means with {}: flash {}, RAM {},".format(part, *memory_of(BUILD / f"bin/{part}_bare")), bench.figures)


def test_a_model_from_the_host_goes_on_learning_in_the_field_and_comes_back(bench):
    known, _ = regimes(range(7))
    bench.host("learn", *SETTINGS, "-o", "stored.ambit", rows=known)
    rows, truth = regimes([3, 7, *range(8)], seed=2)
    contexts, _ = bench.device(BUILD / "bin/snapshots_emulated", rows)
    assert set(contexts[:100].astype(str)) <= set(bench.assigned("stored.ambit", rows[:800]))
    assert adjusted_rand_score(truth, bench.assigned("saved.ambit", rows)) > 0.99
    resumed = json.loads(bench.host("learn", "--resume", "saved.ambit", "--json", rows=known))
    assert resumed["samples"] == 2 * len(known) + len(rows)


def test_classifiers_from_the_host_answer_on_the_device(bench):
    rows, truth = regimes(range(8))
    labels = np.where(truth % 2 == 0, "even", "odd")
    bench.host("learn", *SETTINGS, "--prototypes", 16, "-o", "stored.ambit", rows=rows, labels=labels)
    # The firmware teaches labels of its own, so each run asks once.
    assert [bench.device(BUILD / "bin/classifiers_emulated", rows[[i]])[1][0] for i in (400, 1200)] == [0, 1]


def test_an_exported_model_answers_as_the_host_does_in_under_a_kibibyte(bench):
    rows, truth = regimes([*range(8), *range(8)])
    labels = (rows[:, 0] - 100 > CENTRES[truth, 0]).astype(int) + truth % 2
    bench.host("learn", "-k", 8, "-o", "m", rows=rows, labels=labels)
    output(ROOT / "build/bin/ambit", "export", "--c", "m", "-o", "exported.h", cwd=bench.folder)
    flags = "-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 -Os -Wl,--gc-sections".split()
    output("arm-none-eabi-gcc", *flags, "-std=c99", "-Wall", "-Wextra", "-Wconversion", "-Wdouble-promotion", "-Werror",
           "-I.", "-I", ROOT / "lib/include", "-c", ROOT / "tests/device/assigner.c", cwd=bench.folder)
    for board, parts, link in (("bare", [], "--specs=nano.specs --specs=nosys.specs"), (
            "emulated", ["reset"], "--specs=rdimon.specs -Wl,--section-start=.vectors=0,--undefined=vectors")):
        objects = [next(BUILD.rglob(f"{part}.cpp.obj")) for part in [f"{board}_board", *parts]]
        output("arm-none-eabi-g++", *flags, *link.split(), "assigner.o", *objects, "-o", board, cwd=bench.folder)

    contexts, answers = bench.device(bench.folder / "emulated", rows)
    classes = np.array(json.loads(output(ROOT / "build/bin/ambit", "show", bench.folder / "m", "--json"))["classes"])
    assert np.mean(contexts.astype(str) == bench.assigned("m", rows)) > 0.9995
    assert np.mean(classes[answers] == bench.assigned("m", rows, "label")) > 0.999
    flash, ram = memory_of(bench.folder / "bare")
    print(f"\nexported: flash {flash}, RAM {ram},", bench.figures)
    assert ram + bench.figures["stack"] < KIB
