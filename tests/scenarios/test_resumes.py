"""Resumes and concurrent runs that could leave a dataset wrong without a word."""

import re
import shutil
import signal
import tarfile
import zlib

import pytest
from runs import AssetJob, finish, run, start, wait_until_stopped, with_faults


def succeed(*command):
    result = run(*command)
    assert result.returncode == 0, result.stderr
    return result


def paused_at(path, job, *command):
    """Starts the command as if on NFS, and pauses it before it first writes to or renames to a
    name that starts with the path."""
    process = start(*with_faults(f"FAULT=freeze 1 {path}", f"FAULT_NFS={job.out}"), *command)
    wait_until_stopped(process)
    return process


def let_finish(process):
    process.send_signal(signal.SIGCONT)
    result = finish(process)
    assert result.returncode == 0, result.stderr


@pytest.fixture
def optional(tmp_path):
    """A job whose mesh is disabled in frames 0 to 2, and shown in frames 3 to 5."""
    objects = {"floor": {"shape": "sphere"}, "extra": {"file": "in/00.obj", "position": [1, 0, 0]}}
    parameters = {"objects.extra.enabled": {"each": [False, True]}}
    return AssetJob(tmp_path, assets=1, scene={"objects": objects}, parameters=parameters)


def test_a_changed_mesh_is_refused_even_if_frame_0_does_not_show_it(optional):
    succeed(*optional.render("--frames", "0-3"))
    optional.write_mesh("00", height=2)
    refused = run(*optional.render())
    assert refused.returncode == 2
    assert "the file that scene.objects.extra.file names has other contents" in refused.stderr
    assert optional.times_rendered() == 4
    optional.write_mesh("00")
    optional.check_each_frame_once(run(*optional.render()))


def test_a_mesh_that_no_finished_frame_shows_may_change(optional):
    succeed(*optional.render("--frames", "0-2"))
    optional.write_mesh("00", height=2)
    optional.check_each_frame_once(run(*optional.render()))


@pytest.fixture
def mixed(tmp_path):
    """A dataset whose first asset was edited while two tasks ran."""
    job = AssetJob(tmp_path, assets=2)
    first = paused_at(job.out / "color", job, *job.render("--frames", "0-1"))
    job.write_mesh("00", height=2)
    succeed(*job.render("--frames", "2-11"))
    let_finish(first)
    return job


def test_merge_and_status_name_an_asset_that_changed_while_two_tasks_ran(mixed):
    for command in ("merge", "status"):
        result = succeed(*mixed.command(command))
        assert "00.obj changed while it was rendered" in result.stdout + result.stderr
        assert "frames 0-1 show" in result.stdout + result.stderr
    status = mixed.status("--verify")
    assert status["exit"] == 3
    (found,) = status["mixed_inputs"]
    assert found["file"] == "00.obj"
    assert {version["ids"] for version in found["versions"]} == {"0-1", "2,6-8"}


def test_marking_has_the_frames_of_a_mixed_input_rendered_again(mixed):
    assert mixed.status("--verify", "--mark")["missing_ids"] == "0-2,6-8"
    succeed(*mixed.render())
    mixed.check_whole()
    assert "mixed_inputs" not in mixed.status()


def test_allow_mixed_accepts_a_mixed_input(mixed):
    assert "changed while it was rendered" in succeed(*mixed.render()).stderr
    succeed(*mixed.render("--allow-mixed"))
    status = mixed.status("--verify")
    assert (status["exit"], status["mixed_inputs"][0]["accepted"]) == (0, True)


@pytest.mark.parametrize("keys", [{}, {"frames_per_tar": 12}], ids=["files", "tars"])
@pytest.mark.parametrize("lost", ["all", "one"])
def test_lost_journals_are_rebuilt_before_the_manifest_is_written(tmp_path, keys, lost):
    job = AssetJob(tmp_path, **keys)
    for shard in ("0/2", "1/2"):
        succeed(*job.render("--shard", shard))
    manifest = job.records()
    if lost == "all":
        shutil.rmtree(job.out / "journals")
    else:
        max((job.out / "journals").iterdir()).unlink()
    assert "raymill merge rebuilds" in run(*job.command("status")).stderr
    result = succeed(*job.render("--frames", "0"))
    assert "rebuilt from the manifest" in result.stderr
    assert job.records() == manifest
    assert "nothing to render" in succeed(*job.render()).stderr


def test_a_record_of_a_frame_that_no_job_can_have_is_ignored(tmp_path):
    job = AssetJob(tmp_path, assets=1)
    succeed(*job.render())
    head, record = "999999999999991 ok ", '{"id":999999999999991,"status":"ok"}'
    checksum = zlib.crc32((head + record).encode())
    (job.out / "journals/stray.journal").write_text(f"{head}{checksum:08x} {record}\n")
    with (job.out / "manifest.jsonl").open("a") as manifest:
        manifest.write(f"{record}\n{record.replace('91', '92')}\n")
    assert job.status()["done"] == 6
    succeed(*job.command("merge"))
    job.check_whole()


def test_rebuilt_journals_still_notice_a_changed_asset(tmp_path):
    job = AssetJob(tmp_path, assets=2)
    succeed(*job.render("--frames", "0-1"))
    shutil.rmtree(job.out / "journals")
    job.write_mesh("00", height=2)
    result = run(*job.render())
    assert result.returncode == 3
    assert "00.obj: has changed since other frames" in result.stderr


@pytest.mark.parametrize("earlier_frames", [None, "4-5"])
@pytest.mark.parametrize("paused", ["000000.tar", ".000000.tar"], ids=["renaming", "writing"])
def test_two_runs_that_finish_one_tar_at_once_lose_no_frame(tmp_path, earlier_frames, paused):
    job = AssetJob(tmp_path, assets=1, frames_per_tar=6)
    if earlier_frames:
        succeed(*job.render("--frames", earlier_frames))
    first = paused_at(job.out / "tars/000" / paused, job, *job.render("--frames", "0-1"))
    succeed(*job.render("--frames", "2-3" if earlier_frames else "2-5"))
    let_finish(first)
    job.check_whole()
    with tarfile.open(job.out / "tars/000/000000.tar") as tar:
        assert len(tar.getnames()) == 12
    assert list(job.out.rglob(".*")) == []


def test_a_run_that_is_killed_while_it_replaces_a_tar_blocks_no_other(tmp_path):
    job = AssetJob(tmp_path, assets=1, frames_per_tar=6)
    tar = job.out / "tars/000/000000.tar"
    assert run(*with_faults(f"FAULT=kill 1 {tar}"), *job.render("--frames", "0-1")).returncode < 0
    succeed(*job.render())
    job.check_whole()
    assert list(job.out.rglob(".*")) == []


def test_on_nfs_a_merge_survives_the_removal_of_its_temporary_by_another(tmp_path):
    job = AssetJob(tmp_path, assets=2)
    succeed(*job.render())
    first = paused_at(job.out / ".manifest", job, *job.command("merge"))
    succeed(*job.command("merge"))
    let_finish(first)
    job.check_whole()


@pytest.mark.parametrize(
    ("keys", "folder"), [({}, "color/000/000/."), ({"frames_per_tar": 6}, "tars/000/.")]
)
def test_on_nfs_a_render_survives_the_removal_of_its_temporaries(tmp_path, keys, folder):
    job = AssetJob(tmp_path, assets=1, **keys)
    first = paused_at(f"{job.out}/{folder}", job, *job.render())
    succeed(*job.render())
    let_finish(first)
    job.check_whole()


def test_the_closing_time_includes_the_first_load(tmp_path):
    job = AssetJob(
        tmp_path, assets=1, scene={"objects": {"a": {"file": "in/00.obj"}}}, parameters={}
    )
    # The first load is the bulk of this run.
    (job.assets / "00.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n" + "#\n" * 20_000_000)
    log = succeed(*job.render()).stderr
    closing = float(re.search(r"rendered 3 frames in ([\d.]+) s", log)[1])
    loading = float(re.search(r"waited ([\d.]+) s for loading", log)[1])
    assert closing >= loading > 0, log
