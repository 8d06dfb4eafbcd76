"""Writes the first inputs for a fuzz target: seeds.py TARGET FOLDER BIN"""

import json
import shutil
import struct
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def batch(text):
    command = ["protoc", "-I", ROOT / "proto", "--encode=ambit.v1.Batch", ROOT / "proto/ambit/v1/feed.proto"]
    return subprocess.check_output(command, input=f'protocol: 1 source: "pump" {text}'.encode())


def messages(folder, _):
    values = [i * i % 7 + 50 * (i > 100) for i in range(200)]
    scored = 'score_columns {expert: "e" label: "a"} score_columns {expert: "e" label: "b"} scores: [0.2, 0.8]'
    series = [
        [b"\x00" + batch(f"first_index: 0 channels: 2 values: {values}"), batch("first_index: 120")],
        [b"\x00" + batch('channels: 1 values: [1, nan] weights: [2, 0] times: [1, 2] channel_names: "a"')],
        [b"\x00" + batch(f'first_index: 3 kept_from: 3 channels: 1 values: 1 labels: "a" {scored}')],
        [b"\x00" + batch("channels: 1 values: [1, 2]"), batch('run: 2 late {indices: [0, 1] labels: ["a", "b"]}')],
        [b"\xff" + batch('late {indices: [0, 300] labels: ["a", ""]}')],
        [b"\x0d" + b"pump" + struct.pack("<4f", 1, 2, 3, 4), b"pump7\t\t" + struct.pack("<2f", 1, 2)],
        [b"\x20" + json.dumps([[value] for value in values]).encode()],
        [b"\x02" + b"pump [1, 2.5e3]", b"fan\t\t[[1, NaN], [null, -Infinity], [true, 0]]"],
    ]
    for number, parts in enumerate(series):
        (folder / str(number)).write_bytes(b"\n\n".join(parts))


def snapshots(folder, programs):
    for path in ROOT.glob("tests/snapshot/*.ambit"):
        shutil.copy(path, folder)
    rows = "".join(f"{i * i % 7 + 50 * (i > 100)},{i % 5}\n" for i in range(200))
    methods = [f"--algorithm={name}" for name in ("fuzzy", "noise", "art")]
    methods += ["--metric=cosine", "--half-life=100", "--window=4", "--freeze"]
    for number, method in enumerate(methods):
        command = [programs / "ambit", "learn", "-", "--max-contexts=3", "--sketch-points=64", method]
        subprocess.run([*command, "-o", folder / str(number)], input=rows.encode(), check=True, capture_output=True)


def configs(folder, _):
    (folder / "0").write_text('# A pump.\nk = 4\nhalf-life = 1e6\nfeed = ["ipc://a", \'b\']\ninsecure = true\n')
    (folder / "1").write_text('scale = [\n  1.5,\n  0x2,\n]\nfeed = """\\u00e9"""\n')
    (folder / "2").write_text('[a]\nb.c = {d = 2001-01-01T00:00:00Z}\n')


if __name__ == "__main__":
    target, folder, programs = sys.argv[1:]
    shutil.rmtree(folder, ignore_errors=True)
    Path(folder).mkdir(parents=True)
    {"message": messages, "snapshot": snapshots, "config": configs}[target](Path(folder), Path(programs))
