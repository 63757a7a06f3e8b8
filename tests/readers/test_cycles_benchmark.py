"""The comparison with Cycles translates jobs and judges images rightly. No time is checked.

Only the last test needs bpy. RAYMILL_BPY_PYTHON names the Python that has it.
"""

import os
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import BUILD, ROOT
from test_benchmarks import DATA, benchmark

sys.path.insert(0, str(ROOT / "scripts"))

import assemble_cycles_kernel as assembly  # noqa: E402

from benchmarks import (  # noqa: E402
    cycles_comparison,
    cycles_job,
    cycles_process,
    images,
    material_table,
    report,
    settings,
)

BPY_PYTHON = os.environ.get("RAYMILL_BPY_PYTHON")
needs_data = pytest.mark.skipif(
    not (DATA / "reference").is_dir(), reason="no test data at RAYMILL_TEST_DATA"
)


def cube_job(**render):
    scene = {
        "materials": {"grey": {"base_color": [0.5, 0.5, 0.5], "specular": 0}},
        "objects": {"cube": {"shape": "cube", "material": "grey", "position": [1, 2, 3]}},
        "camera": {"position": [0, -9, 0], "look_at": [0, 0, 0], "fov_x": 90},
    }
    return {"scene": scene, "render": {"width": 4, "height": 2, "spp": 1, "bounces": 3} | render}


def frames(scale=1.0):
    """Two equal frames of 48 x 32 pixels, which leave no allowance for noise."""
    return np.full((2, 32, 48, 4), 0.5) * scale


def test_the_description_has_the_records_camera_and_placement_and_cycles_count_of_bounces(dataset):
    _, [record] = dataset(cube_job())
    description = cycles_job.describe(cube_job(), record)
    assert description["max_bounces"] == 2
    assert description["focal_length_in_widths"] == pytest.approx(0.5)
    assert np.array(description["camera_to_world"])[:3, 3] == pytest.approx([0, -9, 0])
    assert np.array(description["objects"][0]["imported_to_world"])[:3, 3].tolist() == [1, 2, 3]


def test_a_gltf_file_is_not_stood_upright_twice():
    upright = [[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]]
    assert cycles_job.placed({"file": "a.glb"}, upright)["imported_to_world"] == np.eye(4).tolist()


@pytest.mark.parametrize(
    "render", [{"clamp": 10}, {"filter": "gaussian"}, {"bounces": 0}, {"denoise": True}]
)
def test_a_setting_that_cycles_would_not_share_is_refused(render):
    with pytest.raises(report.BenchmarkError, match="Cycles"):
        cycles_job.describe(cube_job(**render), {})


def test_a_material_of_the_job_that_is_not_lambertian_is_refused():
    with pytest.raises(report.BenchmarkError, match="only Lambertian"):
        cycles_job.lambertian("paint", {"base_color": [1, 1, 1]})


def test_whitening_replaces_only_the_materials_of_files():
    job = cube_job()
    job["scene"]["objects"]["chair"] = {"file": "chair.glb"}
    objects = cycles_comparison.whitened(job)["scene"]["objects"]
    assert [each["material"] for each in objects.values()] == ["grey", "white"]
    assert "material" not in job["scene"]["objects"]["chair"]


@needs_data
def test_pile_keeps_its_own_size_by_default(tmp_path):
    options = settings.Settings(BUILD / "raymill", "cpu", DATA, tmp_path, 512, 128, 60)
    render = cycles_comparison.gltf_job(options, "pile")["render"]
    assert (render["width"], render["height"]) == (640, 480)


def test_only_the_wider_test_allows_a_difference_of_three_percent():
    assert not images.compare(frames(1.03), frames()).holds
    assert images.compare(frames(1.03), frames(), cycles_comparison.DIFFERENT_MODELS).holds
    assert not images.compare(frames(1.1), frames(), cycles_comparison.DIFFERENT_MODELS).holds


def test_the_wider_test_refuses_a_moved_shadow_that_keeps_the_mean():
    left, right = frames(), frames()
    left[:, :, :6] = right[:, :, -6:] = 0.25
    assert not images.compare(left, right, cycles_comparison.DIFFERENT_MODELS).holds


@pytest.fixture
def run_row(monkeypatch, capsys):
    """Runs the row of pile on made-up frames, and returns what it printed.

    `scales` has the brightness of Cycles' image for each back end, and None for one that fails.
    """
    run = SimpleNamespace(model="a GPU", seconds=1, frames=2, summary=[])
    timing = SimpleNamespace(seconds_each=1, steady_seconds_each=1, single=run, long=run)
    monkeypatch.setattr(cycles_comparison, "gltf_job", lambda *_: cube_job())
    monkeypatch.setattr(cycles_comparison, "time_job", lambda *_: timing)

    def row(scales, white_scale=1.0):
        def in_cycles(name, _ours, back_end, _count):
            if scales[back_end] is None:
                raise cycles_process.CyclesError("it finds no GPU")
            scale = white_scale if name.endswith("white") else scales[back_end]
            seconds = {"cuda": [0.1, 4, 3], "optix": [9, 2, 5]}[back_end]
            return cycles_process.CyclesFrames(frames(scale), seconds, "a GPU", "5")

        ours = SimpleNamespace(images=frames(), trial=SimpleNamespace(run=run))
        renderer = SimpleNamespace(
            settings=SimpleNamespace(spp=1), in_raymill=lambda *_: ours, in_cycles=in_cycles
        )
        measure = cycles_comparison.CyclesComparison(renderer, list(scales), 1, 2)
        report.attempt("pile", lambda: measure.row("pile"))
        return capsys.readouterr().out

    return row


def test_the_back_end_with_the_fastest_warm_frame_counts(run_row):
    assert "2.00 x without start-up, against optix" in run_row({"cuda": 1, "optix": 1})


@pytest.mark.parametrize("scale", [None, 0.5])
def test_a_back_end_that_fails_or_disagrees_is_reported_and_skipped(run_row, scale):
    output = run_row({"cuda": 1, "optix": scale})
    assert "optix back end is skipped" in output
    assert "3.00 x without start-up, against cuda" in output


@pytest.mark.parametrize(("scale", "white_scale"), [(0.5, 1), (1, 0.97)])
def test_no_time_is_reported_unless_both_pairs_of_images_agree(run_row, scale, white_scale):
    output = run_row({"cuda": scale}, white_scale)
    assert "FAILED" in output
    assert "ms a frame" not in output


def test_a_row_of_the_table_has_the_silhouettes_overlap_and_the_ratios_of_the_means():
    ours, theirs = np.zeros((2, 1, 1, 5, 4))
    ours[..., :3, :], theirs[..., :4, :] = [4, 2, 1, 1], [3, 3, 3, 1]
    assert material_table.table_row("A", ours, theirs) == "| A | 75.00% | 1.00, 0.50, 0.25 |"


def test_an_interpreter_that_fails_is_named_with_its_last_words(tmp_path):
    python = tmp_path / "python"
    python.write_text("#!/bin/sh\necho No module named bpy >&2\nexit 1\n")
    python.chmod(0o755)
    with pytest.raises(cycles_process.CyclesError, match=r"--bpy-python(.|\n)*No module named bpy"):
        cycles_process.Cycles(python, tmp_path, 60).read_images([])


def test_the_newest_ptx_that_the_gpu_can_run_is_assembled(tmp_path):
    for capability in (52, 75, 120):
        (tmp_path / f"kernel_compute_{capability}.ptx.zst").touch()
    assert assembly.closest_ptx(tmp_path, 90).name == "kernel_compute_75.ptx.zst"
    with pytest.raises(assembly.AssemblyError, match="no PTX"):
        assembly.closest_ptx(tmp_path, 50)


def test_a_failed_assembly_leaves_no_kernel_for_cycles_to_load(tmp_path, monkeypatch):
    def fail(*_):
        raise assembly.AssemblyError

    (tmp_path / "kernel_compute_75.ptx.zst").touch()
    monkeypatch.setattr(assembly, "assemble", fail)
    with pytest.raises(assembly.AssemblyError):
        assembly.install(tmp_path, 90, "ptxas")
    assert not list(tmp_path.glob("kernel_sm_*"))


@needs_data
@pytest.mark.skipif(not BPY_PYTHON, reason="RAYMILL_BPY_PYTHON names no Python with bpy")
def test_cycles_agrees_on_the_cornell_box_and_is_timed():
    options = ["--size=32", "--spp=32", "--frames=2", f"--bpy-python={BPY_PYTHON}"]
    output = benchmark("benchmark_cycles.py", "cornell", *options)
    assert "agrees with Cycles'" in output
    assert "ms a frame with cpu" in output
