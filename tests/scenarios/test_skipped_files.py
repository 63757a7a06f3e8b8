"""A pattern or a folder says which files it skips."""

import json
import re
import shlex

import pytest
from listed_job import PARAMETER, ListedJob


@pytest.fixture
def job(raymill, tmp_path):
    return ListedJob(raymill, tmp_path)


def test_plan_and_render_count_a_folders_files_of_other_types(job, raymill):
    job.add_meshes("in/a.obj", "in/b.blend", "in/sub/c.BLEND", "in/d.usdz", "in/.hidden")
    small = [f"--set={each}" for each in ("render.width=4", "render.height=4", "views.count=1")]
    for command in (["plan"], ["render", "-o", job.out, "--device", "cpu"]):
        result = raymill(*command, job.folder / "in", *small)
        assert result.returncode == 0, result.stderr
        assert "skipped 3 files of other types: 2 .blend, 1 .usdz" in result.stderr
    assert len(job.records()) == 1


def test_a_name_in_another_case_is_counted_and_the_advised_pattern_takes_it(job):
    job.add_meshes("a.obj", "B.OBJ", "c.Obj")
    job.use({"files": "*.obj"})
    assert job.entries() == ["a.obj"]
    messages = job.messages()
    assert 'skipped 2 files in another letter case, such as "B.OBJ"' in messages
    job.use({"files": re.search(r"brackets, as in (\S+)", messages)[1]})
    assert job.entries() == ["B.OBJ", "a.obj", "c.Obj"]
    assert "skipped" not in job.messages()


def test_a_pattern_that_matches_nothing_says_what_it_skipped(job):
    job.add_meshes("B.OBJ")
    job.use({"files": "*.obj"})
    assert "skipped 1 file in another letter case" in job.messages(code=2)


def test_a_linked_folder_is_counted_and_the_advised_pattern_takes_it(job):
    job.add_meshes("in/own/a.obj", "elsewhere/b.obj")
    (job.folder / "in/linked").symlink_to("../elsewhere")
    job.use({"files": "in/**"})
    assert 'skipped 1 linked folder, such as "linked"' in job.messages()
    job.use({"files": "in/*/**"})
    assert job.entries() == ["linked/b.obj", "own/a.obj"]


def test_fbx_dae_and_off_files_leave_a_mixed_folders_frame_ids_alone_unless_asked_for(job, raymill):
    job.add_meshes("in/a.fbx", "in/b.obj", "in/c.OFF", "in/d.dae", "in/e.off")

    def plan(*options):
        result = raymill(
            "plan", job.folder / "in", "--set=views.count=1", "--set=views.distance=3", *options
        )
        assert result.returncode == 0, result.stderr
        frames = map(json.loads, result.stdout.splitlines())
        return [frame["parameters"][PARAMETER] for frame in frames], result.stderr

    files, messages = plan()
    assert files == ["b.obj"]
    assert "skipped 4 mesh files (2 .off, 1 .dae, 1 .fbx)" in messages
    advice = shlex.split(re.search(r"render to a new folder and add (.*)", messages)[1])
    assert plan(*advice)[0] == ["a.fbx", "b.obj", "c.OFF", "d.dae", "e.off"]

    (job.folder / "in/b.obj").unlink()
    files, messages = plan()
    assert files == ["a.fbx", "c.OFF", "d.dae", "e.off"]
    assert "skipped" not in messages
