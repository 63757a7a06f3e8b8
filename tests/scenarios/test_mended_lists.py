"""--retry-failed takes a mended list if no finished frame would change, or says why it cannot."""

import json

import pytest
from listed_job import ListedJob

SOME_FRAMES_FAILED = 3


@pytest.fixture
def job(raymill, tmp_path):
    listed = ListedJob(raymill, tmp_path)
    listed.add_meshes("a.obj", "b.obj", "c.obj")
    return listed


@pytest.mark.parametrize("packing", [{}, {"frames_per_tar": 2}])
def test_a_mended_entry_renders_as_if_the_list_had_been_right(job, raymill, packing):
    job.use({"list": "assets.txt"}, draws=2, **packing)
    job.write("assets.txt", "a.obj\ntypo.obj\nc.obj\n")
    job.render(code=SOME_FRAMES_FAILED)
    job.write("assets.txt", "a.obj\nb.obj\nc.obj\n")
    job.render(out="clean")

    messages = job.render("--retry-failed")
    assert "takes the mended entries" in messages
    assert "rendered 2 frames" in messages
    assert job.records() == job.records("clean")
    assert (job.out / "dataset.json").read_text() == (job.folder / "clean/dataset.json").read_text()
    assert raymill("status", job.out, "--verify").returncode == 0
    (job.folder / "assets.txt").unlink()
    assert "nothing to render" in job.render()
    assert "could not be read again" in job.render("--retry-failed")


def test_a_mended_copy_of_the_list_serves_too(job):
    job.use_list("old.csv", "file,category\na.obj,x\ntypo.obj,y\n")
    job.render(code=SOME_FRAMES_FAILED)
    job.use_list("new.csv", "file,category\na.obj,x\nb.obj,y\n")
    job.render("--retry-failed")
    assert [record["objects"][0]["category"] for record in job.records()] == ["x", "y"]


@pytest.mark.parametrize(
    ("mended", "words"),
    [
        (["a.obj"], "the number of entries, which is 1 and was 2. Correct each failed entry"),
        (["b.obj", "a.obj"], 'entry 1 is "b.obj", but frame 0 was rendered from "a.obj"'),
        (["a.obj", {"file": "b.obj", "category": "new"}], "would change the class ids"),
    ],
)
def test_a_change_that_would_alter_finished_frames_is_explained_and_not_taken(job, mended, words):
    job.use_list("assets.jsonl", '"a.obj"\n"typo.obj"\n')
    job.render(code=SOME_FRAMES_FAILED)
    before = job.records(), (job.out / "dataset.json").read_text()
    job.write("assets.jsonl", "\n".join(map(json.dumps, mended)))
    assert words in job.render("--retry-failed", code=SOME_FRAMES_FAILED)
    assert (job.records(), (job.out / "dataset.json").read_text()) == before


def test_a_mended_choice_is_not_taken_once_a_frame_is_done(job):
    job.use({"list": "assets.txt"}, kind="choice", draws=12)
    job.write("assets.txt", "a.obj\ntypo.obj\n")
    job.render(code=SOME_FRAMES_FAILED)
    job.write("assets.txt", "a.obj\nb.obj\n")
    messages = job.render("--retry-failed", code=SOME_FRAMES_FAILED)
    assert "Put the files where the old entries name them" in messages


def test_a_folder_with_no_finished_frame_can_simply_be_deleted(job):
    job.use_list("assets.txt", "x.obj\ny.obj\n")
    job.render(code=SOME_FRAMES_FAILED)
    job.write("assets.txt", "a.obj\n")
    assert "delete that folder" in job.render("--retry-failed", code=SOME_FRAMES_FAILED)


def test_a_mended_list_is_not_written_if_the_job_differs_otherwise(job):
    job.use_list("assets.txt", "a.obj\ntypo.obj\n")
    job.render(code=SOME_FRAMES_FAILED)
    before = (job.out / "dataset.json").read_text()
    job.write("assets.txt", "a.obj\nb.obj\n")
    assert "different job" in job.render("--retry-failed", "--set", "seed=1", code=2)
    assert (job.out / "dataset.json").read_text() == before


def test_a_dataset_that_kept_a_header_as_an_entry_resumes_from_a_moved_list(job):
    # While a file has the header's name, it is kept as an entry, as release 0.2 always kept it.
    job.write("path", "")
    job.use_list("assets.txt", "path\na.obj\nb.obj\n")
    job.render("--frames", "1")
    (job.folder / "path").unlink()
    job.use_list("moved.txt", "path\na.obj\nb.obj\n")
    job.render("--frames", "2")
    assert job.records()[1]["parameters"] == {"objects.subject.file": "b.obj"}
