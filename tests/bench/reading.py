"""`ambit learn` on a large CSV, beside pandas reading it in chunks into `partial_fit`: reading.py [GIGABYTES]"""

import io
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import MiniBatchKMeans

AMBIT = Path(__file__).resolve().parents[2] / "build/bin/ambit"
CONTEXTS = 8
# Channels, their format, the separator, the decimal mark, and whether rows start with a time stamp.
TABLES = [(16, "%.6f", ",", ".", False), (4, "%.2f", ",", ".", True), (16, "%.3f", ";", ",", True),
          (128, "%.8e", ",", ".", False)]


def write(path: Path, size: float, channels: int, spelling: str, separator: str, mark: str, is_stamped: bool) -> None:
    """One stretch of regimes, again and again."""
    random = np.random.default_rng(0)
    centres = random.normal(100, 30, (CONTEXTS, channels))
    rows = np.repeat(centres, 400_000 // channels, axis=0)
    frame = pd.DataFrame(rows + random.normal(size=rows.shape), columns=[f"x{c}" for c in range(channels)])
    if is_stamped:
        frame.insert(0, "time", pd.date_range("2024-01-01", periods=len(frame), freq="s"))
    text = io.StringIO()
    frame.to_csv(text, index=False, sep=separator, decimal=mark, float_format=spelling)
    header, body = text.getvalue().split("\n", 1)
    with path.open("w") as file:
        print(header, file=file)
        while file.tell() < size:
            file.write(body)


def with_pandas(path: Path, channels: int, separator: str, mark: str, chunk: int) -> float:
    start = time.perf_counter()
    model = MiniBatchKMeans(CONTEXTS, n_init=1, compute_labels=False)
    columns = [f"x{c}" for c in range(channels)]
    for rows in pd.read_csv(path, sep=separator, decimal=mark, usecols=columns, dtype=np.float32, chunksize=chunk):
        model.partial_fit(rows.to_numpy())
    return time.perf_counter() - start


def with_ambit(path: Path) -> tuple[float, float]:
    """Seconds, and the peak in MiB. A child of Python would inherit Python's peak, so a small program measures it."""
    command = ["/usr/bin/time", "-f", "%e %M", str(AMBIT), "learn", str(path), "-k", str(CONTEXTS)]
    seconds, peak = subprocess.run(command, check=True, capture_output=True, text=True).stderr.split()[-2:]
    return float(seconds), int(peak) / 1024


def main() -> None:
    size = 1e9 * float(sys.argv[1] if len(sys.argv) > 1 else 1)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "log.csv"
        for channels, spelling, separator, mark, is_stamped in TABLES:
            write(path, size, channels, spelling, separator, mark, is_stamped)
            seconds, peak = min(with_ambit(path) for _ in range(2))
            peer = min(with_pandas(path, channels, separator, mark, chunk) for chunk in (10_000, 100_000))
            print(f"{path.stat().st_size / 1e9:.2f} GB, {channels} channels as {spelling.replace('.', mark)}"
                  f"{' after a time stamp' * is_stamped}: {seconds:.2f} s in {peak:.0f} MiB, pandas {pd.__version__}",
                  f"{peer:.2f} s, {peer / seconds:.1f}x", flush=True)


if __name__ == "__main__":
    main()
