"""Fixtures of the Python tests, which run the program as a user does."""

import json
import os
import subprocess
from pathlib import Path

import pytest

pytest.register_assert_rewrite("differences", "torch_jobs")

os.environ["OPENCV_IO_ENABLE_OPENEXR"] = "1"
ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / os.environ.get("RAYMILL_BUILD", "build")
CASES = ROOT / "tests/cases"


@pytest.fixture(scope="session")
def raymill():
    def run(*arguments, **variables):
        return subprocess.run(
            [BUILD / "raymill", *arguments],
            capture_output=True,
            text=True,
            cwd=ROOT,
            env=os.environ | variables,
            check=False,
        )

    return run


@pytest.fixture
def dataset(raymill, tmp_path):
    """Renders a job, and returns the dataset's folder and its records."""

    def run(job, *options, code=0, name="out"):
        (tmp_path / "job.json").write_text(json.dumps(job))
        folder = tmp_path / name
        result = raymill("render", tmp_path / "job.json", "-o", folder, "--device", "cpu", *options)
        assert result.returncode == code, result.stderr
        lines = (folder / "manifest.jsonl").read_text().splitlines()
        return folder, [json.loads(line) for line in lines]

    return run


@pytest.fixture(scope="session")
def render(raymill, tmp_path_factory):
    """Renders a job of one frame, and returns its record with each file's path made absolute."""

    def run(job, **settings):
        folder = tmp_path_factory.mktemp("job")
        (folder / "job.json").write_text(json.dumps(job | {"render": job["render"] | settings}))
        result = raymill("render", folder / "job.json", "-o", folder / "out", "--device", "cpu")
        if (
            "Open Image Denoise 2, which is not installed" in result.stderr
            and not (BUILD / "oidn").exists()
        ):
            pytest.skip("no denoiser; run scripts/install-denoiser")
        assert result.returncode == 0, result.stderr
        record = json.loads((folder / "out/manifest.jsonl").read_text())
        record["paths"] = {
            key: str(folder / "out" / file["path"]) for key, file in record["files"].items()
        }
        return record

    return run
