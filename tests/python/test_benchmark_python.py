"""The Python benchmark's raymill side at a tiny size, and its check of gradients."""

import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ.get("RAYMILL_TEST_DATA", ROOT.parent / "shared"))
TINY = "--device cpu --raymill-only --seconds 0 --size 16 --spp 1 --texture-size 8 --frame-size 8"

pytestmark = [
    pytest.mark.skipif(importlib.util.find_spec("torch") is None, reason="no PyTorch"),
    pytest.mark.skipif(
        not (DATA / "reference").is_dir(), reason="no test data at RAYMILL_TEST_DATA"
    ),
]


def benchmark(folder, options):
    file = folder / "results.json"
    command = [sys.executable, ROOT / "scripts/benchmark_python.py", *options.split()]
    result = subprocess.run(
        [*command, *TINY.split(), "--json", file], capture_output=True, text=True, check=False
    )
    assert file.exists(), result.stderr
    return result, json.loads(file.read_text())["rows"]


def test_a_failed_row_gives_its_cause_and_the_next_row_is_measured(tmp_path):
    (tmp_path / "reference").mkdir()
    (tmp_path / "reference/bust.json").symlink_to(DATA.resolve() / "reference/bust.json")
    (tmp_path / "data").symlink_to(DATA.resolve() / "data")
    result, (wall, texture) = benchmark(tmp_path, f"wall texture --data {tmp_path}")
    assert result.returncode == 1
    assert wall["raymill"] is None
    assert "cornell.json" in wall["failures"][0]
    assert wall["failures"][0] in result.stdout
    assert texture["failures"] == []
    assert texture["raymill"] > 0
    assert texture["speed_up"] is None


def test_a_step_on_vertices_has_a_time_and_a_variance(tmp_path):
    result, (row,) = benchmark(tmp_path, "vertices")
    assert result.returncode == 0, result.stdout
    assert row["raymill"] > 0
    assert float(row["notes"][0].removeprefix("raymill's variance: ")) > 0


def test_frames_have_a_rate_for_each_size_of_batch(tmp_path):
    result, rows = benchmark(tmp_path, "frames --batches 1 2")
    assert result.returncode == 0, result.stdout
    assert [row["raymill"] > 0 for row in rows] == [True, True]


def test_gradients_agree_through_noise_but_not_when_scaled_or_flipped(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    from benchmarks.step_agreement import compare_gradients

    random = np.random.default_rng(0)
    truth = np.linspace(1, 2, 48).reshape(16, 3)
    ours, theirs = truth + random.normal(0, 0.02, (2, 8, 16, 3))
    assert compare_gradients(ours, theirs)[0]
    assert not compare_gradients(1.05 * ours, theirs)[0]
    assert not compare_gradients(ours[:, ::-1], theirs)[0]
