"""raymill.torch.Frames and its example, on two ranks under torchrun."""

import json
import os
import re
import subprocess
import sys

import pytest
from devices import on_each_device
from torch_jobs import ROOT, write_list_job

pytest.importorskip("torch")


def torchrun(*arguments):
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    loopback = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    variables = {"GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    with subprocess.Popen(
        [*command, *loopback, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | variables,
    ) as process:
        try:
            output, messages = process.communicate(timeout=600)
        finally:
            process.terminate()  # Unlike a kill, this lets torchrun end its ranks.
    assert process.returncode == 0, messages
    return output, messages


# The ranks meet after every batch, so they would hang if one had fewer batches.
RANK_SCRIPT = """
import json, sys
import torch, raymill.torch
from torch import distributed

frames = raymill.torch.Frames(sys.argv[1], 2, sys.argv[2], shuffle=False)
distributed.init_process_group("gloo")
steps = []
for batch in frames:
    steps.append([None, None])
    distributed.all_gather_object(steps[-1], [batch["id"].tolist(), batch["repeated"].tolist()])
if distributed.get_rank() == 0:
    print(json.dumps({"device": str(batch["color"].device), "steps": steps}))
distributed.destroy_process_group()
"""


@on_each_device
def test_two_ranks_stay_in_step_when_all_frames_of_one_fail(tmp_path, device):
    job = write_list_job(tmp_path, "mug", "absent", views=3)
    (tmp_path / "rank.py").write_text(RANK_SCRIPT)
    output, messages = torchrun(tmp_path / "rank.py", job, "cpu" if device == "cpu" else "auto")
    result = json.loads(output.splitlines()[-1])
    assert result["device"] == device
    first, second = zip(*result["steps"], strict=True)
    assert first == ([[0, 1], [False, False]], [[2], [False]])
    assert [repeated for _, repeated in second] == [[True, True], [True]]
    assert {each for ids, _ in second for each in ids} <= {0, 1, 2}
    assert "absent.obj" in messages


@on_each_device
def test_the_example_lowers_its_loss_on_two_ranks(device):
    size = ["--steps=40", "--batch-size=8", "--size=16", "--spp=1", "--features=8"]
    output, _ = torchrun(ROOT / "scripts/examples/train_on_frames.py", *size, f"--device={device}")
    losses = [float(loss) for loss in re.findall(r"^step \d+: loss (.*)$", output, re.MULTILINE)]
    assert len(losses) == 10
    assert losses[-1] < 0.7 * losses[0]


# Each rank saves the gradient of one step of the example.
SHAPE_SCRIPT = """
import os, sys
import torch
sys.path.insert(0, sys.argv[1])
import fit_silhouettes as example

device = example.join_ranks(sys.argv[2])
renderer = example.open_renderer({"smooth": True}, 24, 2, device)
vertices, faces = (each.to(renderer.device) for each in example.icosphere(2))
mesh = example.SmoothMesh(0.4 * vertices, faces, 1)
ramp = torch.linspace(0, 1, 24, device=renderer.device)
example.differentiate(renderer, mesh, [ramp] * example.GROUPS, step=3)
torch.save(mesh.vertices.grad.cpu(), f"{sys.argv[3]}/{os.environ.get('RANK', 'alone')}.pt")
"""


@on_each_device
def test_two_ranks_give_the_gradient_of_one(tmp_path, device):
    torch = pytest.importorskip("torch")
    (tmp_path / "rank.py").write_text(SHAPE_SCRIPT)
    arguments = [tmp_path / "rank.py", ROOT / "scripts/examples", device, tmp_path]
    torchrun(*arguments)
    subprocess.run([sys.executable, *arguments], check=True)
    alone, first, second = (torch.load(tmp_path / f"{name}.pt") for name in ("alone", 0, 1))
    assert alone.abs().max() > 0
    assert torch.equal(first, second)
    assert (first - alone).abs().max() < 1e-6 * alone.abs().max()
