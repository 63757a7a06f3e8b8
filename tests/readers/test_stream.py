"""render -o -, through WebDataset and through the PyTorch examples."""

import json
import os
import signal
import subprocess
import tarfile
import time
from itertools import islice

import numpy as np
import pytest
import webdataset
from conftest import BUILD, ROOT
from reading import with_openexr, with_pillow

PROGRAM = BUILD / "raymill"
JOB = {
    "scene": {"objects": {"thing": {"normalize": True}}, "environment": {"color": [1, 1, 1]}},
    "draws": 40,
    "parameters": {"objects.thing.file": {"each": {"files": "*.obj"}}},
    "views": {"sampler": "random", "count": 3, "distance": 2},
    "render": {"width": 16, "height": 12, "spp": 2},
    "outputs": {"color": ["png", "exr"], "depth": ["png", "exr"], "instance": ["png"]},
}
ENDLESS = ("--set", "draws=300000000")


@pytest.fixture
def start(tmp_path):
    """Starts a stream of 480 frames over four meshes."""
    for name in "abcd":
        (tmp_path / f"{name}.obj").write_text(
            f"v 0 0 0\nv 1 0 0\nv 0 1 {ord(name) / 99}\nf 1 2 3\n"
        )
    (tmp_path / "job.json").write_text(json.dumps(JOB))
    started = []

    def run(*options, **variables):
        command = [PROGRAM, "render", "job.json", "-o", "-", "--device", "cpu", *options]
        started.append(
            subprocess.Popen(
                command,
                cwd=tmp_path,
                env=os.environ | variables,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        )
        return started[-1]

    yield run
    for process in started:
        process.kill()
        process.wait()


def ids_in(process):
    with tarfile.open(fileobj=process.stdout, mode="r|") as tar:
        yield from (int(member.name[:-5]) for member in tar if member.name.endswith(".json"))


@pytest.mark.usefixtures("start")
def test_webdataset_reads_the_frames_that_a_disk_would_hold(dataset, tmp_path):
    folder, records = dataset(JOB)
    before = set(tmp_path.iterdir())
    url = f"pipe:cd {tmp_path} && {PROGRAM} render job.json -o - --device cpu"
    for sample, record in zip(webdataset.WebDataset(url, shardshuffle=False), records, strict=True):
        streamed = json.loads(sample["json"])
        assert int(sample["__key__"]) == streamed["id"] == record["id"]
        assert (streamed["camera"], streamed["objects"]) == (record["camera"], record["objects"])
        for key, file in record["files"].items():
            assert sample[key] == (folder / file["path"]).read_bytes()
    assert set(tmp_path.iterdir()) == before


@pytest.mark.parametrize("count", [2, 3])
def test_a_shard_has_the_same_frames_as_on_a_disk(start, raymill, tmp_path, count):
    streamed = []
    for index in range(count):
        options = ("--shard", f"{index}/{count}", "--frames", "5-400")
        streamed.append(list(ids_in(start(*options))))
        out = tmp_path / f"shard{index}"
        raymill("render", tmp_path / "job.json", "-o", out, "--device", "cpu", *options)
        assert streamed[-1] == sorted(int(path.stem) for path in out.glob("instance/*/*/*.png"))
    assert sorted(sum(streamed, [])) == list(range(5, 401))


@pytest.mark.parametrize(
    "variables",
    [
        {"OMPI_COMM_WORLD_SIZE": "4", "OMPI_COMM_WORLD_RANK": "2", "PMIX_RANK": "2"},
        {
            "SLURM_JOB_ID": "7",
            "SLURM_STEP_NUM_TASKS": "4",
            "SLURM_PROCID": "2",
            "SLURM_LOCALID": "2",
        },
        {"SLURM_ARRAY_TASK_ID": "3"},
    ],
)
def test_the_launcher_is_the_trainers(start, variables):
    process = start(**variables)
    assert list(ids_in(process)) == list(range(480))
    assert process.wait() == 0
    refused = start("--bogus", **variables)
    assert refused.wait() == 2
    assert b"--bogus" in refused.stderr.read()


def test_failed_frames_are_skipped_with_a_message(start, tmp_path):
    (tmp_path / "b.obj").write_text("f 1 2 3\n")
    process = start()
    assert list(ids_in(process)) == [i for i in range(480) if i // 3 % 4 != 1]
    assert process.wait() == 3
    assert b"failed: b.obj" in process.stderr.read()
    url = f"pipe:cd {tmp_path} && {PROGRAM} render job.json -o - --device cpu || test $? = 3"
    assert len(list(webdataset.WebDataset(url, shardshuffle=False))) == 360


def cpu_ticks(process):
    with open(f"/proc/{process.pid}/stat") as stat:
        return sum(map(int, stat.read().rpartition(")")[2].split()[11:13]))


@pytest.mark.serial
def test_the_reader_holds_it_back_for_longer_than_the_timeout_and_may_leave(start):
    process = start(*ENDLESS, "--timeout", "1", "--shard", "7/9")
    ids = ids_in(process)
    first = next(ids)
    assert first > 0
    for _ in range(100):  # an endless job goes idle only if it is held back
        ticks = cpu_ticks(process)
        time.sleep(2.5)
        if cpu_ticks(process) - ticks < os.sysconf("SC_CLK_TCK") / 4:
            break
    else:
        pytest.fail("it renders on")
    later = [first, *islice(ids, 1500)]
    assert later == sorted(set(later))
    assert len(later) == 1501
    process.stdout.close()
    assert process.wait() == 0


def test_it_ends_within_a_frame_when_the_reader_leaves(start):
    process = start("--set", "render.spp=1000000000")
    assert b"rendering" in process.stderr.readline()
    process.stdout.close()
    assert process.wait() == 0


@pytest.mark.parametrize("reads_on", [True, False])
def test_a_signal_stops_it(start, reads_on):
    process = start(*ENDLESS)
    ids = ids_in(process)
    assert list(islice(ids, 200)) == list(range(200))
    process.send_signal(signal.SIGTERM)
    if reads_on:
        rest = list(ids)
        assert rest == list(range(200, 200 + len(rest)))
    assert process.wait() == 75


def test_a_full_or_closed_output_is_a_failure_and_a_terminal_is_refused():
    command = [
        PROGRAM,
        "render",
        ROOT / "configs/cornell.json",
        "-o",
        "-",
        "--device",
        "cpu",
        "--set",
        "render.width=8",
        "--set",
        "render.height=8",
    ]
    with open("/dev/full", "wb") as full:
        assert subprocess.run(command, stdout=full, check=False).returncode == 1
    assert subprocess.run(["sh", "-c", '"$@" >&-', "sh", *command], check=False).returncode == 1
    ends = os.openpty()
    assert subprocess.run(command, stdout=ends[1], check=False).returncode == 2
    for end in ends:
        os.close(end)


@pytest.mark.usefixtures("start")
@pytest.mark.parametrize(
    "packing", [(), ("--set", "frames_per_tar=7", "--set", "render.exr.multichannel=true")]
)
def test_the_pytorch_examples_give_the_same_samples(dataset, tmp_path, monkeypatch, packing):
    torch = pytest.importorskip("torch")
    monkeypatch.syspath_prepend(ROOT / "scripts/examples")
    from manifest_dataset import ManifestDataset
    from stream_dataset import StreamDataset

    loose, records = dataset(JOB | {"draws": 1}, name="loose")
    stored = ManifestDataset(dataset(JOB | {"draws": 1}, *packing)[0])
    stream = StreamDataset(str(tmp_path / "job.json"), ["--device", "cpu"], str(PROGRAM))
    samples = list(torch.utils.data.DataLoader(stream, batch_size=None, num_workers=2))
    assert sorted(int(sample["id"]) for sample in samples) == list(range(len(stored)))
    for sample in samples:
        files = records[sample["id"]]["files"]
        assert sample.keys() == stored[sample["id"]].keys()
        assert all(torch.equal(sample[key], value) for key, value in stored[sample["id"]].items())
        depth = with_openexr(str(loose / files["depth.exr"]["path"]))[..., 0]
        assert np.abs(sample["depth.png"][0].numpy() - depth).max() < 0.00051
        color = with_pillow(loose / files["color.png"]["path"])
        assert np.allclose(sample["color.png"].permute(1, 2, 0), color / 255)
    with pytest.raises(subprocess.CalledProcessError):
        list(StreamDataset("absent.json", program=str(PROGRAM)))
