"""Machines with a cgroup's limits, GPUs that the build may not support, and crashing decoders."""

import json
import re
import shutil
from pathlib import Path

import pytest
from conftest import BUILD
from hosts import why_no_namespaces
from runs import AssetJob, require, run, with_faults


def in_cgroup(tmp_path, files):
    """The start of a command that sees these files of version 2, or their like of version 1, as
    those of its cgroup."""
    if reason := why_no_namespaces():
        pytest.skip(reason)
    for name, text in files.items():
        (tmp_path / "cgroup" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "cgroup" / name).write_text(text)
    assert Path("/proc/self/cgroup").read_text()
    script = f'mount --bind "{tmp_path}/cgroup" /sys/fs/cgroup && exec "$@"'
    return ["unshare", "--mount", "sh", "-c", script, "sh"]


def test_threads_are_sized_by_the_cgroups_quota(tmp_path):
    files = {
        "cpu.max": "100000 100000",
        "cpu/cpu.cfs_quota_us": "100000",
        "cpu/cpu.cfs_period_us": "100000",
    }
    devices = [BUILD / "raymill", "devices", "--json", "--device", "cpu"]
    assert json.loads(run(*in_cgroup(tmp_path, files), *devices).stdout)["cores"] == 1


def test_an_asset_that_exceeds_the_cgroups_memory_fails_alone(tmp_path):
    limit = str(256 << 20)
    cgroup = in_cgroup(tmp_path, {"memory.max": limit, "memory/memory.limit_in_bytes": limit})
    job = AssetJob(tmp_path, assets=4)
    # Only a load that runs alone has room for the first of these.
    for name, mebibytes in (("01.obj", 70), ("02.obj", 200)):
        with (job.assets / name).open("a") as mesh:
            mesh.writelines(["#" * 1023 + "\n"] * 1024 * mebibytes)
    result = run(*cgroup, *job.render())
    assert result.returncode == 3
    (failure,) = job.status()["failures"]
    assert "02.obj: does not fit in memory: loading it takes more than 128 MiB" in failure["error"]


@pytest.mark.parametrize("error", [209, 222])
def test_a_gpu_without_machine_code_is_refused_before_the_dataset_is_started(tmp_path, error):
    require("raymill_fake_cuda")
    job = AssetJob(tmp_path, assets=1)
    result = run("env", f"FAKE_CUDA_LOAD_ERROR={error}", *job.render(program="raymill_fake_cuda"))
    assert result.returncode == 1
    assert (
        f"(CUDA error {error}). Build raymill with -DCMAKE_CUDA_ARCHITECTURES=75" in result.stderr
    )
    assert not job.out.exists()


def test_the_default_build_has_machine_code_from_turing_to_blackwell():
    banner = run(BUILD / "raymill", "--version").stdout
    toolkit = re.search(r"CUDA: (\d+)\.(\d+), for architectures (.*)", banner)
    if not toolkit or not shutil.which("nvcc") or "," not in toolkit[3]:
        pytest.skip("this is not a default build with CUDA")
    expected = {75, 80, 90} | (
        {100, 120} if (int(toolkit[1]), int(toolkit[2])) >= (12, 8) else set()
    )
    # Each cubin holds the options that ptxas made it with.
    program = (BUILD / "raymill").read_bytes()
    assert {int(number) for number in re.findall(rb"-arch sm_(\d+)", program)} >= expected


def test_inspect_names_a_file_that_crashes_its_decoder(tmp_path):
    job = AssetJob(tmp_path, assets=0)
    job.write_mesh("crash")
    result = run(*with_faults(), BUILD / "raymill", "inspect", job.assets / "crash.obj")
    assert (result.returncode, "crash.obj: crashed its loader" in result.stderr) == (2, True)
