"""An installed or unpacked raymill works wherever it is moved, without the checkout."""

import json
import os
import re
import shutil
import subprocess
from itertools import takewhile
from pathlib import Path

import pytest
from conftest import BUILD, ROOT
from fbx_and_dae import fbx

TINY = ["--device", "cpu", "--frames", "0"]
TINY += ["--set", "render.width=16", "--set", "render.height=16", "--set", "render.spp=2"]


def run(*command, cwd=None, **variables):
    environment = {key: value for key, value in os.environ.items() if key != "RAYMILL"}
    result = subprocess.run(
        command, capture_output=True, text=True, cwd=cwd, env=environment | variables, check=False
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def run_path(program):
    return re.search(r"RPATH +(.*)", run("objdump", "-p", program))[1].split(":")


def library_folders(prefix, program):
    # conda-forge's compiler puts its environment before all that the build asks for.
    ahead = takewhile(lambda folder: not folder.startswith("$ORIGIN"), run_path(program))
    return {Path(folder).resolve() for folder in [*ahead, prefix / "lib/raymill"]}


@pytest.fixture(scope="module", params=["install", "archive"])
def prefix(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "install":
        tree = folder / "first place"
        run("cmake", "--install", BUILD, "--prefix", tree)
    else:
        run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder, cwd=folder)
        (archive,) = folder.glob("raymill-*.tar.gz")
        run("tar", "-xf", archive, cwd=folder)
        shutil.rmtree(folder / "_CPack_Packages")
        tree = folder / archive.name.removesuffix(".tar.gz")
    return tree.rename(folder / "déplacé ici")


@pytest.fixture(params=["raymill", "raymill-loader"])
def program(request, prefix):
    """Each program that the build makes must be installed, or `ldd` and `objdump` fail on it."""
    if not (BUILD / request.param).exists():
        pytest.skip(f"the build has no {request.param}")
    return prefix / "bin" / request.param


def test_an_example_gives_the_same_images_as_in_the_checkout(prefix, tmp_path):
    job = "configs/relighting.json"  # which reads meshes and skies
    installed = [prefix / "bin/raymill", "render", prefix / "share/raymill" / job]
    run(*installed, "-o", "installed", *TINY, cwd=tmp_path)
    run(BUILD / "raymill", "render", ROOT / job, "-o", "built", *TINY, cwd=tmp_path)
    record = json.loads((tmp_path / "installed/manifest.jsonl").read_text())
    assert record["files"]
    for file in record["files"].values():
        path = file["path"]
        assert (tmp_path / "installed" / path).read_bytes() == (
            tmp_path / "built" / path
        ).read_bytes()


def test_every_example_and_page_is_there(prefix, tmp_path):
    for pattern in ["configs/*", "docs/*", "scripts/slurm/*", "scripts/examples/*.py"]:
        for file in ROOT.glob(pattern):
            assert (prefix / "share/raymill" / file.relative_to(ROOT)).is_file()
    for job in prefix.glob("share/raymill/configs/*.json"):
        run(prefix / "bin/raymill", "plan", job, "--summary", cwd=tmp_path)


def test_libraries_travel_but_not_those_of_the_node(prefix, program):
    loaded = dict(re.findall(r"(\S+) => (.*) \(0x", run("ldd", program)))
    bundled = {file.name for file in (prefix / "lib/raymill").iterdir()}
    for name in bundled & loaded.keys():
        assert Path(loaded[name]).resolve().parent in library_folders(prefix, program)
    for name in bundled:
        assert not re.match(r"lib(c|m|stdc\+\+|gcc_s|cuda|mpi.*|open-.*|pmix|hwloc)\.so", name)
    for name in loaded:
        if re.match(r"lib(OpenEXR|Imath|draco|meshopt|spng|fmt|turbojpeg|webp|deflate)", name):
            assert name in bundled


def test_each_bundled_library_is_loaded_from_the_tree_to_render_an_fbx_file(prefix, tmp_path):
    (tmp_path / "a.fbx").write_text(fbx())
    command = [prefix / "bin/raymill", "render", "a.fbx", "-o", "out", *TINY]
    run(*command, cwd=tmp_path, LD_DEBUG="files", LD_DEBUG_OUTPUT="linker")
    log = "".join(file.read_text() for file in tmp_path.glob("linker.*"))
    loaded = {Path(path).name: Path(path) for path in re.findall(r"calling init: (.*)", log)}
    bundled = {file.name for file in (prefix / "lib/raymill").iterdir()}
    assert any(name.startswith("libassimp") for name in bundled)
    for name in bundled:
        assert loaded[name].resolve().parent in library_folders(prefix, prefix / "bin/raymill")


def test_the_run_path_has_neither_the_build_nor_the_working_directory(program):
    for folder in run_path(program):
        assert folder.startswith(("/", "$ORIGIN"))
        assert not Path(folder).is_relative_to(BUILD)


@pytest.mark.parametrize("script", ["array", "multi-node", "requeue"])
def test_a_batch_script_finds_raymill_on_the_path(prefix, tmp_path, script):
    srun = tmp_path / "srun"  # stands in for Slurm, which also runs a copy of the script
    srun.write_text('#!/bin/sh\nshift 2\nexec "$@"\n')
    srun.chmod(0o755)
    share = prefix / "share/raymill"
    copy = shutil.copy(share / f"scripts/slurm/{script}.sbatch", tmp_path)
    slurm = {"SLURM_CPUS_PER_TASK": "1"}
    if script == "array":
        slurm |= {"SLURM_ARRAY_TASK_ID": "0", "SHARDS": "1"}
    path = os.pathsep.join([str(tmp_path), str(prefix / "bin"), os.environ["PATH"]])
    arguments = [share / "configs/cornell.json", "out", *TINY]
    run("bash", copy, *arguments, cwd=tmp_path, PATH=path, **slurm)
    assert len(list(tmp_path.glob("out/color/*/*/*.exr"))) == 1


def test_the_version_names_each_part(prefix, tmp_path):
    text = run(prefix / "bin/raymill", "--version", RAYMILL_OIDN=str(tmp_path))
    assert re.fullmatch(
        r"raymill [\d.]+\nCUDA: .+\nMPI: .*\d.*\nDenoiser: not found.*\nAVX2: (on|off).*\n", text
    )
