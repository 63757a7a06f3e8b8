"""The optimisation examples at a small size on the CPU, and the tutorial as it is printed."""

import importlib
import re
import sys

import pytest
from manual import DOCS
from PIL import Image

torch = pytest.importorskip("torch")

ROOT = DOCS.parent


@pytest.fixture(autouse=True)
def one_torch_thread():
    """PyTorch's idle threads spin, which takes the cores from the renderer."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture
def run_example(monkeypatch, capsys, tmp_path):
    """Runs a script outside the checkout, and returns its printed figures by their labels."""
    monkeypatch.syspath_prepend(ROOT / "scripts/examples")
    monkeypatch.chdir(tmp_path)

    def run(name, options):
        monkeypatch.setattr(sys, "argv", [name, "--device", "cpu", *options.split()])
        importlib.import_module(name).main()
        lines = re.findall(r"^(.+): ([0-9.]+)(?: dB)?$", capsys.readouterr().out, re.MULTILINE)
        return {label: float(figure) for label, figure in lines}

    return run


def check_picture(path):
    assert path.stat().st_size < 150_000
    assert f"]({path.name})" in "".join(
        (DOCS / page).read_text() for page in ("python.md", "geometry.md")
    )
    with Image.open(path) as picture:
        darkest, brightest = picture.convert("L").getextrema()
    assert brightest - darkest > 200


def test_the_walls_colour_is_recovered(run_example, tmp_path):
    figures = run_example("recover_wall_color", "--size 32 --samples 8 --steps 80 --pictures out")
    assert figures["largest error"] < 0.01
    check_picture(tmp_path / "out/wall_color.jpg")


def test_a_texture_and_a_sky_are_recovered_from_grey(run_example, tmp_path):
    start = run_example("recover_texture", "--size 8 --samples 1 --steps 1")
    end = run_example("recover_texture", "--size 24 --samples 2 --steps 150 --pictures out")
    for region in ("on the object", "whole images"):
        label = f"PSNR of unseen views, {region}"
        assert start[label] < 20
        assert end[label] > 30
    check_picture(tmp_path / "out/texture_and_sky.jpg")


def test_a_stools_colours_are_recovered_through_a_network(run_example, tmp_path):
    options = "--network-device cpu --size 48 --samples 4 --steps 100 --pictures out"
    assert run_example("optimize_through_network", options)["largest error"] < 0.02
    check_picture(tmp_path / "out/through_network.jpg")


def test_a_sphere_is_deformed_to_a_trees_silhouettes(run_example, tmp_path):
    figures = run_example(
        "fit_silhouettes", "--size 64 --samples 2 --steps 100 --levels 3 --pictures out"
    )
    assert figures["intersection over union of unseen views"] > 0.97
    check_picture(tmp_path / "out/silhouettes.jpg")


def test_a_stools_pose_and_its_cameras_are_recovered(run_example, tmp_path):
    figures = run_example("recover_poses", "--size 40 --samples 4 --steps 70 --pictures out")
    assert len(figures) == 4
    assert max(figures.values()) < 0.5
    check_picture(tmp_path / "out/poses.jpg")


def test_a_vase_is_recovered_from_a_nerf_dataset(run_example, raymill, tmp_path):
    settings = ["render.width=48", "render.height=48", "render.spp=16", "views.0.count=30"]
    settings += [
        "views.1.count=1",
        "views.2.count=6",
        "scene.objects.subject.file=scenes/meshes/vase.obj",
    ]
    options = ["--device=cpu", *(f"--set={setting}" for setting in settings)]
    raymill("render", "configs/nerf_synthetic.json", "-o", tmp_path / "vase", *options)
    raymill("export", tmp_path / "vase", "--format", "nerf", "-o", tmp_path / "nerf")
    start = run_example("recover_object", "nerf --size 48 --samples 1 --steps 1 --levels 3")
    end = run_example(
        "recover_object", "nerf --size 48 --samples 2 --steps 200 --levels 3 --pictures out"
    )
    label = "PSNR of test views, on the object"
    assert start[label] < 12
    assert end[label] > 22
    assert end["intersection over union"] > 0.95
    check_picture(tmp_path / "out/object.jpg")


@pytest.mark.parametrize(
    ("page", "name", "expected"),
    [("python.md", "color", [0.13, 0.46, 0.1]), ("geometry.md", "position", [0, 0, 0])],
)
def test_a_tutorial_runs_and_prints_what_its_comments_say(
    monkeypatch, capsys, page, name, expected
):
    monkeypatch.chdir(ROOT)
    snippets = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    names = {}
    for snippet in snippets:
        exec(snippet, names)
        printed = capsys.readouterr().out.splitlines()
        comments = re.findall(r"print\(.*\)  # (.*)", snippet)
        for line, comment in zip(printed, comments, strict=True):
            if comment.startswith("... "):
                assert line.endswith(comment.removeprefix("... "))
            elif not comment.startswith("It is near"):
                assert line == comment
    assert names[name].tolist() == pytest.approx(expected, abs=0.05)
