"""Exports and reports after a kill, and what they say about a dataset."""

import itertools
import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import BUILD

FAULT_INJECTION = BUILD / "libraymill_fault_injection.so"
TRAIN = {"sampler": "orbit", "count": 1, "distance": 5}
JOB = {
    "scene": {"objects": {"cube": {"shape": "cube"}}, "environment": {"color": 1}},
    "views": [TRAIN],
    "render": {"width": 16, "height": 12, "spp": 1},
    "outputs": {"color": ["png"], "depth": ["png"]},
}


def fault(kind, step, folder):
    assert FAULT_INJECTION.exists(), "run scripts/build raymill_fault_injection"
    return {
        "LD_PRELOAD": str(FAULT_INJECTION),
        "FAULT": f"{kind} {step} {folder}",
    }


def tree(folder):
    return {
        path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")
    }


def test_an_export_that_is_killed_at_any_step_succeeds_when_run_again(dataset, raymill, tmp_path):
    folder, _ = dataset(JOB)
    command = ("export", folder, "--format", "colmap", "--copy", "-o")
    assert raymill(*command, tmp_path / "whole").returncode == 0
    half_moved = 0
    for step in itertools.count(1):
        out = tmp_path / f"killed{step}"
        killed = raymill(*command, out, **fault("kill", step, out))
        if killed.returncode == 0:
            break
        assert killed.returncode == -signal.SIGKILL, killed.stderr
        half_moved += (out / "images").exists()
        again = raymill(*command, out)
        assert again.returncode == 0, again.stderr
        assert tree(out) == tree(tmp_path / "whole")
    assert half_moved > 0


def test_the_users_files_beside_a_killed_export_are_left_alone(dataset, raymill, tmp_path):
    folder, _ = dataset(JOB)
    out = tmp_path / "export"
    command = ("export", folder, "--format", "colmap", "-o", out)
    raymill(*command, **fault("kill", 1, out))
    (out / "images").mkdir()
    before = tree(out)
    assert "is not empty: it holds images" in raymill(*command).stderr
    assert tree(out) == before


def test_of_two_exports_to_one_folder_one_fails_and_the_other_is_whole(dataset, raymill, tmp_path):
    folder, _ = dataset(JOB)
    out = tmp_path / "export"
    command = ("export", folder, "--format", "colmap", "--copy", "-o")
    assert raymill(*command, tmp_path / "whole").returncode == 0
    first = subprocess.Popen(
        [BUILD / "raymill", *command, out],
        env=os.environ | fault("freeze", 1, out),
        stderr=subprocess.PIPE,
    )
    try:
        while ") T " not in Path(f"/proc/{first.pid}/stat").read_text():
            assert first.poll() is None
            time.sleep(0.01)
        second = raymill(*command, out)
    finally:
        first.send_signal(signal.SIGCONT)
        message = first.communicate()[1]
    assert (first.returncode, second.returncode) == (1, 0), second.stderr
    assert b"another export is writing to this folder" in message
    assert tree(out) == tree(tmp_path / "whole")


def test_a_killed_report_leaves_nothing_behind_once_it_is_run_again(dataset, raymill, tmp_path):
    folder, _ = dataset(JOB)
    page = tmp_path / "pages/look.html"
    killed = raymill("report", folder, "-o", page, **fault("kill", 1, page.parent))
    assert killed.returncode == -signal.SIGKILL
    assert raymill("report", folder, "-o", page).returncode == 0
    assert list(page.parent.iterdir()) == [page]


@pytest.mark.parametrize(
    ("views", "words"),
    [
        ([TRAIN, TRAIN | {"split": "test"}], ["test.txt", "--format nerf", "--eval"]),
        ([TRAIN | {"K": [[9, 0, 7], [0, 9, 6], [0, 0, 1]]}], ["cx and cy", "--format nerfstudio"]),
        ([TRAIN | {"K": [[9, 0, 8], [0, 9, 6], [0, 0, 1]]}], []),
    ],
)
def test_a_colmap_export_warns_of_what_gaussian_splatting_ignores(
    dataset, raymill, tmp_path, views, words
):
    folder, _ = dataset(JOB | {"views": views})
    result = raymill("export", folder, "--format", "colmap", "-o", tmp_path / "colmap")
    assert result.returncode == 0
    warnings = [line for line in result.stderr.splitlines() if "Gaussian splatting" in line]
    assert len(warnings) == (1 if words else 0)
    assert all(word in warnings[0] for word in words)
    for advised in re.findall(r"--format (\w+)", result.stderr):
        assert raymill("export", folder, "--format", advised, "-o", tmp_path / "x").returncode == 0


@pytest.fixture
def findings(dataset, raymill, tmp_path):
    """Renders objects, which may use the file box.obj, and returns the report's findings."""
    corners = "".join(f"v {x} {y} {z}\n" for x, y, z in itertools.product((-1, 1), repeat=3))
    faces = "f 1 2 4 3\nf 5 7 8 6\nf 1 5 6 2\nf 3 4 8 7\nf 1 3 7 5\nf 2 6 8 4\n"
    (tmp_path / "box.obj").write_text(corners + faces)

    def run(objects, views):
        job = JOB | {"scene": {"objects": objects}, "views": views, "outputs": {"depth": ["exr"]}}
        folder, _ = dataset(job | {"render": {"width": 48, "height": 48, "spp": 1}})
        assert raymill("report", folder).returncode == 0
        page = (folder / "report.html").read_text()
        data = json.loads(re.search(r'<script id="data"[^>]*>(.*?)</script>', page)[1])
        return {row["text"]: row["ids"] for row in data["faults"]["rows"]}

    return run


ORBIT = {"sampler": "orbit", "count": 3, "distance": 5}
ROOM = {"file": "box.obj", "scale": 9}
THING = {"file": "box.obj", "scale": 0.5}
CENTRED_AND_ASIDE = {
    "sampler": "list",
    "cameras": [{"position": [0, -5, 0]}, {"position": [0, -5, 0], "look_at": [1.8, 0, 0]}],
}


@pytest.mark.parametrize(
    "room",
    [ROOM, ROOM | {"normalize": True, "scale": 18}, {"shape": "cube", "scale": 9}],
    ids=["file", "normalized", "shape"],
)
def test_a_room_is_not_cut_off(findings, room):
    assert findings({"room": room}, ORBIT) == {}


def test_an_object_in_a_room_is_cut_off_only_where_it_leaves_the_image(findings):
    assert findings({"room": ROOM, "thing": THING}, CENTRED_AND_ASIDE) == {"cut off": "1"}


def test_only_the_named_subject_is_checked(findings):
    objects = {"thing": THING, "shelf": THING | {"position": [1.8, 0, 0]}}
    assert findings(objects, CENTRED_AND_ASIDE | {"subject": "thing"}) == {"cut off": "1"}


def test_a_normalized_mesh_that_overflows_every_image_is_still_cut_off(findings):
    objects = {"thing": {"file": "box.obj", "normalize": True}}
    assert findings(objects, ORBIT | {"distance": 0.9}) == {"cut off": "0-2"}


def test_a_panorama_cuts_nothing_off(findings):
    behind = {"thing": THING | {"position": [7, 0, 0]}}
    views = ORBIT | {"count": 1, "elevation": 0, "model": "equirectangular"}
    assert findings(behind, views) == {}
