"""`ambit export --c`, compiled and compared with `ambit assign`."""

import csv
import subprocess

import numpy as np
import pytest
from conftest import ROOT, ambit, blobs, failure_of

PROGRAM = r"""
#include <stdio.h>
#include "pump.h"
int main(void) {
    float sample[pump_channels], scratch[pump_scratch];
    while (fread(sample, sizeof sample, 1, stdin) == 1) {
        const ambit_fixed_assignment found = ambit_fixed_assign(&pump, sample);
        const int answer = ambit_fixed_classify(&pump, sample, scratch);
        printf("%d\t%g\t%g\t%d\t%s\t%g\n", (int)found.id, found.distance, found.novelty, found.is_outlier,
               answer < 0 ? "" : pump.labels[answer], answer < 0 ? 0 : scratch[answer]);
    }
}
"""
LABELS = ["*/ ??/", 'a\\"b', "ü"]


def table(rows, labels):
    return "a*/,b,c,stuck,y\n" + "".join(
        ",".join(map(str, row)) + ',"' + label.replace('"', '""') + '"\n' for row, label in zip(rows, labels))


@pytest.mark.parametrize("compiler, options", [
    ("cc -std=c99", ["--label", "y"]),
    ("c++ -x c++", ["--label", "y", "--algorithm", "fuzzy", "--error-trained"]),
    ("cc -std=c99", ["--ignore", "y"]),
])
def test_it_answers_as_the_model_does(tmp_path, compiler, options):
    rows = np.c_[blobs(3000, channels=3, groups=3) * [1, 100, 0.01] + 1000, np.full(3000, 7)].astype(np.float32)
    labels = [LABELS[int(row[0]) % 3] for row in rows]
    ambit("learn", "-", "-k", 6, *options, "-o", tmp_path / "m", input=table(rows, labels))
    ambit("export", "--c", tmp_path / "m", "--name", "pump", "-o", tmp_path / "pump.h")
    (tmp_path / "main.c").write_text(PROGRAM)
    subprocess.run([*compiler.split(), "-Wall", "-Wpedantic", "-Werror", "-I", ROOT / "lib/include", "main.c", "-lm"],
                   cwd=tmp_path, check=True)

    probes = rows[:400] + np.random.default_rng(0).normal(size=(400, 4)).astype(np.float32) * np.float32([1, 99, 0, 0])
    probes[:5, :] = [[1000, np.nan, 1000, 7], [1000, 1000, 1000, 8], [1e9, 1000, 1000, 7], [1e20] * 4, [np.nan] * 4]
    printed = subprocess.check_output(tmp_path / "a.out", input=probes.tobytes()).decode().splitlines()
    expected = csv.DictReader(ambit("assign", tmp_path / "m", "-", input=table(probes, labels)).stdout.splitlines())
    for i, (line, wanted) in enumerate(zip(printed, expected, strict=True)):
        context, distance, novelty, outlier, label, probability = line.split("\t")
        assert (context, outlier) == (wanted["context"] or "0", wanted["outlier"] or "0") or i == 2
        if i not in (1, 3, 4):
            assert [float(distance), float(novelty)] == pytest.approx(
                [float(wanted["distance"]), float(wanted["novelty"])], rel=1e-3, abs=1e-3)
        if i > 2:
            assert float(probability) == pytest.approx(float(wanted.get("probability") or 0), abs=2e-3)
            assert label == wanted.get("label", "") or float(probability) < 0.502


def test_what_cannot_be_exported_is_refused(tmp_path):
    ambit("learn", "-", "--algorithm", "gk", "-o", tmp_path / "m", input="a,b\n1,2\n3,5\n")
    assert "only k-means and fuzzy" in failure_of("export", "--c", tmp_path / "m")
    assert "a name for C" in failure_of("export", "--c", tmp_path / "m", "--name", "a;b")
    assert "will not overwrite" in failure_of("export", "--c", tmp_path / "m", "-o", tmp_path / "m")
