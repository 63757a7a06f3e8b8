"""The report's data, and the page as Chromium draws it."""

import base64
import io
import json
import re
import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest
from clips import keys
from reading import with_pillow

ODD = '<img src=x onerror="document.title=1"><!--<script>&amp;'
VIEWS = [
    {"position": [0, -3, 1]},
    {"position": [0, -3, 1], "look_at": [0, -9, 9]},  # empty
    {"position": [0, -3, 0], "look_at": [1, 0, 0]},  # cut off
]
JOB = {
    "scene": {
        "objects": {"thing": {"normalize": True, "up": "z", "category": "</script>" + ODD}},
        "environment": {"color": [1, 1, 1], "visible": False},
    },
    "parameters": {
        "environment.strength": {"each": [1, 0]},  # the second is black
        "objects.thing.file": {"each": {"files": "*.obj"}},
        "objects.thing.position": {"uniform": [[0, 0, 0], [0.01, 0.01, 0.01]]},
    },
    "views": {"sampler": "list", "cameras": VIEWS, "split": ODD},
    "render": {"width": 384, "height": 256, "spp": 1},
    "outputs": {"color": ["exr"], "depth": ["png"], "normal": ["exr"], "instance": ["png"]},
}


@pytest.fixture
def flawed(dataset, tmp_path):
    (tmp_path / "a.obj").write_text("mtllib gone.mtl\nv 0 0 0\nv 1 0 0\nv 0 0 1\nf 1 2 3\n")
    (tmp_path / f"b{ODD}.obj").write_text("f 1 2 3\n")
    return dataset(JOB, code=3)


def report_of(raymill, folder):
    result = raymill("report", folder)
    assert result.returncode == 0, result.stderr
    page = (folder / "report.html").read_text()
    return json.loads(re.search(r'<script id="data"[^>]*>(.*?)</script>', page)[1])


def ids_by_text(table):
    return {row["text"]: row["ids"] for row in table["rows"]}


def test_it_finds_what_is_wrong(raymill, flawed):
    folder, records = flawed
    data = report_of(raymill, folder)
    assert (data["frames"], data["done"], data["failed"]) == (12, 6, 6)
    assert ids_by_text(data["faults"]) == {"empty": "1,7", "cut off": "2,8", "black": "6,8"}
    assert ids_by_text(data["failures"]) == {records[3]["error"]: "3-5,9-11"}
    missing_library, blank_frame = records[1]["warnings"]
    assert ids_by_text(data["warnings"]) == {missing_library: "0-2,6-8", blank_frame: "1,7"}
    figures = {figure["name"]: figure for figure in data["parameters"]["figures"]}
    assert figures["environment.strength"]["bars"] == [
        {"value": 0, "count": 3},
        {"value": 1, "count": 3},
    ]
    assert "objects.thing.position.2" in figures
    assert np.allclose(
        sorted(data["cameras"][ODD]), sorted([view["position"] for view in VIEWS] * 2)
    )
    seconds = sum(record["worker"]["seconds"] for record in records if record["status"] == "ok")
    assert [worker["rate"] for worker in data["workers"]] == [pytest.approx(6 / seconds)]

    card = next(card for card in data["cards"] if card["id"] == 0)
    assert card["boxes"][0]["box"] == records[0]["objects"][0]["bbox"]
    for url in card["images"].values():
        assert with_pillow(io.BytesIO(base64.b64decode(url.split(",")[1]))).shape == (128, 192, 4)
    mask = with_pillow(io.BytesIO(base64.b64decode(card["images"]["instance"].split(",")[1])))
    assert mask[..., 3].sum() / 255 * 4 == pytest.approx(
        records[0]["objects"][0]["pixels"], rel=0.01
    )


def test_it_needs_neither_a_manifest_nor_sound_files(raymill, flawed):
    folder, records = flawed
    (folder / "manifest.jsonl").unlink()
    (folder / records[0]["files"]["normal.exr"]["path"]).write_bytes(b"torn")
    data = report_of(raymill, folder)
    assert (data["done"], data["failed"]) == (6, 6)
    assert ids_by_text(data["faults"])["damaged"] == "0"
    assert raymill("report", folder, "-o", folder / "dataset.json").returncode == 2


def test_a_dataset_of_the_first_release_has_no_boxes_and_no_times(raymill, flawed):
    folder, records = flawed
    for record in records:
        del record["worker"]["seconds"]
        for each in record.get("objects", []):
            del each["bbox"], each["pixels"]
    lines = [json.dumps(record, separators=(",", ":")) + "\n" for record in records]
    (folder / "manifest.jsonl").write_text("".join(lines))
    data = report_of(raymill, folder)
    assert ids_by_text(data["faults"]) == {"black": "6,8"}
    assert [(worker["frames"], worker["rate"]) for worker in data["workers"]] == [(6, None)]


class Elements(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)


needs_browser = pytest.mark.skipif(not shutil.which("chromium"), reason="no chromium")


def drawn(file, tmp_path, *more_options):
    options = [
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={tmp_path / 'profile'}",
        "--dump-dom",
    ]
    command = ["chromium", *options, *more_options, file.as_uri()]
    return Elements(subprocess.run(command, capture_output=True, text=True, check=True).stdout)


@needs_browser
def test_a_browser_draws_it_and_names_stay_text(raymill, flawed, tmp_path):
    folder, records = flawed
    report_of(raymill, folder)
    page = drawn(folder / "report.html", tmp_path)
    sources = [attributes["src"] for _, attributes in page.tags if "src" in attributes]
    assert len(sources) == 6 + 5  # all frames, and those that look wrong
    assert all(source.startswith("data:image/png") for source in sources)
    assert not any("onerror" in attributes for _, attributes in page.tags)
    assert sum(tag == "circle" for tag, _ in page.tags) == 3 * 6
    assert records[3]["error"] in page.texts
    assert "</script>" + ODD in page.texts


@pytest.fixture
def clip(dataset):
    """A card moves four pixels to the right in each of five steps."""
    card = {"shape": "rectangle", "scale": 6, "position": keys((0, [-8, 0, 0]), (4, [8, 0, 0]))}
    camera = {"model": "orthographic", "ortho_width": 32, "position": [0, 0, 9], "up": [0, 1, 0]}
    job = {
        "scene": {"objects": {"card": card}, "environment": {"color": 1}, "camera": camera},
        "time": {"steps": 5, "fps": 1},
        "render": {"width": 32, "height": 16, "spp": 1, "tracks": 7},
        "outputs": {"color": ["png"], "flow": ["exr"], "flow_backward": ["exr"], "tracks": ["npy"]},
    }
    return dataset(job)


def test_flow_has_the_colours_of_the_middlebury_wheel(raymill, clip):
    (shown,) = report_of(raymill, clip[0])["clips"]
    for name, color in (("flow", [255, 0, 0]), ("flow_backward", [0, 197, 255])):
        url = shown["images"][name][2]
        image = with_pillow(io.BytesIO(base64.b64decode(url.split(",")[1])))[..., :3]
        assert image[4:12, 12:20].mean((0, 1)) == pytest.approx(color, abs=10)  # It is a JPEG.
        assert image[0, 0].min() > 243


@needs_browser
def test_a_browser_plays_a_clip_with_its_tracks(raymill, clip, tmp_path):
    folder, records = clip
    (shown,) = report_of(raymill, folder)["clips"]
    page = drawn(folder / "report.html", tmp_path, "--virtual-time-budget=3500")
    assert "3 · variant 0 · view 0 · step 3" in page.texts
    (image,) = [a for tag, a in page.tags if a.get("alt") == "the clip of frame 0"]
    assert image["src"] == shown["images"]["color"][3]
    tails = [a["points"].split() for tag, a in page.tags if tag == "polyline" and "fill" in a]
    tracks = np.load(folder / records[3]["files"]["tracks.npy"]["path"])
    assert [len(tail) for tail in tails] == [4] * 7
    heads = np.array([tail[0].split(",") for tail in tails], float)
    assert heads == pytest.approx(tracks[:, :2], abs=0.06)
