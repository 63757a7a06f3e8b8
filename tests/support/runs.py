"""Runs the program under launchers, on a job of tiny frames, and checks what it leaves."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from conftest import BUILD, ROOT

LOOPBACK_MPI = [
    "OMPI_MCA_btl=self,vader",
    "OMPI_MCA_pml=ob1",
    "OMPI_MCA_oob_tcp_if_include=lo",
    "OMPI_MCA_odls_base_sigkill_timeout=0",
    "UCX_TLS=self,sm",
]

# Open MPI's launchers race to make and remove a folder, so each test process has its own.
SCRATCH = tempfile.TemporaryDirectory()

# This only ends a test that hangs. No test passes by being fast.
PATIENCE_SECONDS = 120

TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 {height}\nf 1 2 3\nf 1 3 4\nf 1 4 2\nf 2 4 3\n"


def start(*command, **options):
    """Starts a command that sees no variable of a Slurm job that the tests themselves run in."""
    inherited = ("SLURM_", "SBATCH_", "PMIX_", "PMI_")
    variables = {key: value for key, value in os.environ.items() if not key.startswith(inherited)}
    variables["TMPDIR"] = SCRATCH.name
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    words = [str(word) for word in command]
    return subprocess.Popen(words, env=variables, cwd=ROOT, text=True, **streams | options)


def finish(process):
    try:
        out, err = process.communicate(timeout=PATIENCE_SECONDS)
    finally:
        process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def run(*command, **options):
    return finish(start(*command, **options))


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)


def line(*command):
    """The command as one line for a shell."""
    return shlex.join(str(word) for word in command)


def mpirun(ranks):
    launcher = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
    return ["env", *LOOPBACK_MPI, *launcher, "-n", ranks]


def hydra(ranks):
    launcher = ["mpiexec.hydra", "-launcher", "fork", "-hosts", "127.0.0.1", "-iface", "lo"]
    return ["env", *LOOPBACK_MPI, *launcher, "-n", ranks]


class AssetJob:
    """A job over a folder of meshes, each of which has three views under two skies."""

    def __init__(self, folder, assets=8, **keys):
        self.folder = folder
        self.assets = folder / "in"
        self.assets.mkdir()
        for i in range(assets):
            self.write_mesh(f"{i:02}")
        self.frames = 6 * assets * keys.get("draws", 1)
        self.file = folder / "job.json"
        self.out = folder / "datasets/out"
        self.out.parent.mkdir()
        job = {
            "scene": {"objects": {"a": {"normalize": True}}},
            "parameters": {
                "objects.a.file": {"each": {"files": "in/*.obj"}},
                "environment.color": {"each": [1, 2]},
            },
            "views": {"sampler": "random", "count": 3, "distance": 2},
            "render": {"width": 8, "height": 8, "spp": 2},
            "outputs": {"color": ["exr"]},
        }
        self.file.write_text(json.dumps(job | keys))

    def write_mesh(self, name, height=1):
        (self.assets / f"{name}.obj").write_text(TETRAHEDRON.format(height=height))

    def render(self, *options, program="raymill", out=None):
        device = "cuda" if program == "raymill_fake_cuda" else "cpu"
        folder = out or self.out
        return [BUILD / program, "render", self.file, "-o", folder, "--device", device, *options]

    def command(self, name, *options):
        return [BUILD / "raymill", name, self.out, *options]

    def status(self, *options):
        result = run(*self.command("status", "--json", *options))
        return json.loads(result.stdout) | {"exit": result.returncode}

    def records(self, out=None):
        lines = ((out or self.out) / "manifest.jsonl").read_text().splitlines()
        return [json.loads(record) for record in lines]

    def times_rendered(self):
        journals = (self.out / "journals").glob("*.journal")
        return sum(journal.read_text().count('"status":"ok"') for journal in journals)

    def check_whole(self):
        """Checks that the dataset has every frame, with the bytes of an undisturbed run."""
        assert run(*self.render(out=self.folder / "reference")).returncode == 0
        files = [record.get("files") for record in self.records()]
        assert files == [record["files"] for record in self.records(self.folder / "reference")]
        assert self.status("--verify")["exit"] == 0

    def check_each_frame_once(self, result):
        assert result.returncode == 0, result.stderr
        assert self.times_rendered() == self.frames, result.stderr
        self.check_whole()


def require(*programs):
    """Skips the test unless these programs are built or installed."""
    for program in programs:
        if not (BUILD / program).exists() and not shutil.which(program):
            pytest.skip(f"{program} is not available")


def with_faults(*settings):
    """The start of a command that runs with tests/fault_injection preloaded."""
    return ["env", f"LD_PRELOAD={BUILD / 'libraymill_fault_injection.so'}", *settings]


def wait_until_stopped(process):
    status = Path(f"/proc/{process.pid}/stat")
    wait_until(lambda: process.poll() is not None or ") T " in status.read_text())
    assert process.poll() is None, process.stderr.read()
