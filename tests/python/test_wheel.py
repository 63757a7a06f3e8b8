"""A wheel works in a fresh environment, without the checkout, PyTorch or MPI."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import runs
from conftest import BUILD, ROOT
from fbx_and_dae import fbx

TINY = ["--device", "cpu", "--frames", "0"]
TINY += ["--set", "render.width=16", "--set", "render.height=16", "--set", "render.spp=2"]
OF_THE_SYSTEM = r"(ld-linux.*|lib(c|m|mvec|dl|rt|pthread|util|z|stdc\+\+|gcc_s))\.so"
PROGRAMS = ["raymill", "raymill-no-mpi", "raymill-loader"]

# The real back end reads the real pyproject.toml. It builds this project in place of the sources,
# and so runs the install rules of the build folder without compiling anything.
INSTALL_THE_BUILD = """cmake_minimum_required(VERSION 3.22)
project(built NONE)
install(SCRIPT [[{script}]] COMPONENT wheel)
"""

# The mesh reflects nothing, and stands before a red sky.
RENDER = """
import sys, raymill
job = {
    "scene": {
        "objects": {"it": {"file": sys.argv[1], "normalize": True, "material": "black"}},
        "materials": {"black": {"base_color": [0, 0, 0], "specular": 0}},
        "environment": {"color": [1, 0, 0]},
        "camera": {"position": [2, 1, 1]},
    },
    "render": {"width": 16, "height": 12, "spp": 2},
    "outputs": {"color": ["exr"]},
}
color = raymill.Renderer(job, device="cpu").render()["color"]
assert color.shape[:3] == (1, 12, 16), color.shape
assert abs(color[..., 0].max() - 1) < 1e-3 and color[..., 0].min() < 1e-3
assert color[..., 1:3].max() < 1e-3
"""
PRINT_MAPS = "\nprint(open('/proc/self/maps').read())"


def run(*command, cwd="/", **variables):
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    result = subprocess.run(
        command, capture_output=True, text=True, cwd=cwd, env=environment | variables, check=False
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def needed_by(binary):
    return re.findall(r"NEEDED +(\S+)", run("objdump", "-p", binary))


def mapped_libraries(maps):
    return {Path(path) for path in re.findall(r" (/.*\.so[.\w]*)$", maps, flags=re.MULTILINE)}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """A new virtual environment, into which the wheel is installed."""
    folder = tmp_path_factory.mktemp("wheel")
    project = folder / "project"
    project.mkdir()
    script = BUILD / "cmake_install.cmake"
    (project / "CMakeLists.txt").write_text(INSTALL_THE_BUILD.format(script=script))
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
    settings = [
        "--no-deps",
        "--no-build-isolation",
        f"--config-settings=cmake.source-dir={project}",
    ]
    run(*pip, "wheel", *settings, "--wheel-dir", folder, ROOT)
    (wheel,) = folder.glob("raymill-*.whl")
    environment = folder / "fresh environment"
    run(sys.executable, "-m", "venv", "--without-pip", environment)
    run(*pip, "--python", environment / "bin/python", "install", wheel)
    return environment


@pytest.fixture(scope="module")
def package(prefix):
    (folder,) = prefix.glob("lib/python3*/site-packages/raymill")
    return folder


@pytest.fixture(scope="module")
def core(package):
    (file,) = package.glob("_core.*.so")
    return file


def test_the_import_needs_neither_pytorch_nor_mpi(prefix, package):
    code = "import importlib.util, raymill; assert not importlib.util.find_spec('torch')"
    loaded = mapped_libraries(run(prefix / "bin/python", "-c", code + PRINT_MAPS))
    assert any(path.parent == package for path in loaded)
    assert not [path for path in loaded if re.match(r"lib(mpi|pmi|open-|cudart)", path.name)]


def test_the_wheel_the_module_and_the_command_have_one_version(prefix):
    code = (
        "import importlib.metadata as m, raymill as r; print(m.version('raymill'), r.__version__)"
    )
    version = run(BUILD / "raymill", "--version").split()[1]
    assert run(prefix / "bin/python", "-c", code).split() == [version, version]
    assert run(prefix / "bin/raymill", "--version").split()[1] == version


def test_the_types_the_examples_and_the_manual_are_there(prefix, package):
    for name in ["py.typed", "_core.pyi", "torch/__init__.py"]:
        assert (package / name).is_file()
    for pattern in ["configs/*", "docs/*.md", "scripts/slurm/*", "scripts/examples/*.py"]:
        for file in ROOT.glob(pattern):
            assert (prefix / "share/raymill" / file.relative_to(ROOT)).is_file()


def test_the_module_exports_only_its_entry_point(core):
    symbols = run("nm", "--dynamic", "--defined-only", core)
    assert [line.split()[-1] for line in symbols.splitlines()] == ["PyInit__core"]


def test_every_library_but_the_systems_resolves_within_the_package(package, core):
    libraries = package / "lib/raymill"
    assert any(libraries.glob("libassimp*"))
    for binary in [core, *(package / "bin" / name for name in PROGRAMS), *libraries.iterdir()]:
        found = dict(re.findall(r"(\S+) => (.*) \(0x", run("ldd", binary)))
        for name in needed_by(binary):
            is_mpi_of_program = binary.name == "raymill" and name.startswith("libmpi")
            if not is_mpi_of_program and not re.match(OF_THE_SYSTEM, name):
                assert Path(found[name]).resolve().parent == libraries, f"{binary} needs {name}"


@pytest.mark.parametrize("name", ["mesh.obj", "mesh.fbx"])
def test_the_module_renders_a_mesh_file_beside_other_libraries_of_the_same_names(
    prefix, package, tmp_path, name
):
    # Each decoy has the name of a library of the build, and none of its functions.
    names = [re.sub(r"-[0-9a-f]{8}\.so", ".so", f.name) for f in package.glob("lib/raymill/*")]
    for decoy in names:
        run("cc", "-shared", f"-Wl,-soname,{decoy}", "-xc", os.devnull, "-o", tmp_path / decoy)
    load = f"import ctypes; decoys = [ctypes.CDLL('./' + name) for name in {names}]"
    (tmp_path / "mesh.obj").write_text(runs.TETRAHEDRON.format(height=1))
    (tmp_path / "mesh.fbx").write_text(fbx())
    maps = run(prefix / "bin/python", "-c", load + RENDER + PRINT_MAPS, name, cwd=tmp_path)
    assert any(path.parent == package / "lib/raymill" for path in mapped_libraries(maps))


def test_no_bundled_library_takes_the_name_of_another_packages(package):
    for library in package.glob("lib/raymill/*"):
        assert re.search(r"SONAME +\S+-[0-9a-f]{8}\.so", run("objdump", "-p", library))


def test_the_command_renders_an_example_as_the_build_does(prefix, tmp_path):
    job = "configs/relighting.json"  # which reads meshes and skies
    installed = [prefix / "bin/raymill", "render", prefix / "share/raymill" / job]
    run(*installed, "-o", tmp_path / "installed", *TINY)
    run(BUILD / "raymill", "render", ROOT / job, "-o", tmp_path / "built", *TINY)
    first, second = (
        json.loads((tmp_path / name / "manifest.jsonl").read_text())["files"]
        for name in ("installed", "built")
    )
    assert first
    assert first == second


def test_the_command_reads_an_fbx_file(prefix, tmp_path):
    (tmp_path / "a.fbx").write_text(fbx())
    run(prefix / "bin/raymill", "render", "a.fbx", "-o", "out", *TINY, cwd=tmp_path)
    assert json.loads((tmp_path / "out/manifest.jsonl").read_text())["status"] == "ok"


def test_the_command_imports_neither_numpy_nor_the_package(prefix):
    command = [prefix / "bin/python", "-X", "importtime", prefix / "bin/raymill", "--version"]
    imported = [line.split("|")[-1].strip() for line in runs.run(*command).stderr.splitlines()]
    assert "_raymill_command" in imported
    assert not {"numpy", "raymill"} & set(imported)


def test_the_command_becomes_the_program_with_the_default_signals(prefix, package, tmp_path):
    # The shell stands in for the program, which sets some signals itself.
    shutil.copy(package.parent / "_raymill_command.py", tmp_path)
    program = tmp_path / "raymill/bin/raymill"
    program.parent.mkdir(parents=True)
    program.write_text('#!/bin/sh\necho $$ "$1"\ngrep SigIgn /proc/$$/status\nexit 3\n')
    program.chmod(0o755)
    process = runs.start("env", f"PYTHONPATH={tmp_path}", prefix / "bin/raymill", "é word")
    result = runs.finish(process)
    assert result.returncode == 3, result.stderr
    identity, ignored = result.stdout.splitlines()
    assert identity == f"{process.pid} é word"
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        assert not int(ignored.split()[1], 16) >> (number - 1) & 1


def test_the_command_uses_mpi_where_the_machine_has_it(prefix, tmp_path):
    job = runs.AssetJob(tmp_path)
    result = runs.run(*runs.mpirun(2), prefix / "bin/raymill", *job.render()[1:])
    job.check_each_frame_once(result)
    assert "on 2 ranks" in result.stderr


def test_the_command_works_where_the_machine_lacks_mpi(prefix, package, tmp_path):
    shutil.copy(package.parent / "_raymill_command.py", tmp_path)
    program = shutil.copytree(package, tmp_path / "raymill") / "bin/raymill"
    (library,) = [name for name in needed_by(program) if name.startswith("libmpi")]
    patchelf = Path(sys.executable).with_name("patchelf")
    run(patchelf, "--replace-needed", library, "libmpi-absent.so", program)

    command = ["env", f"PYTHONPATH={tmp_path}", prefix / "bin/raymill"]
    assert "MPI: none" in run(*command, "--version")
    job = runs.AssetJob(tmp_path)
    job.check_each_frame_once(runs.run(*command, *job.render()[1:]))
