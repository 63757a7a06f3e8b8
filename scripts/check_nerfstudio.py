#!/usr/bin/env python3
"""Loads raymill's exports with nerfstudio's two dataparsers, which are too heavy for the tests.

    pip install nerfstudio OpenEXR torch==2.11.0    # nerfstudio 1.1.5 needs torch.jit.script
    check_nerfstudio.py [PROGRAM]

For each kind of camera, nerfstudio's ray through each pixel must pass within 0.1 px of the point
that the position pass has there. Its depth, masks, splits and starting points are checked too.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import OpenEXR
from nerfstudio.data.dataparsers.blender_dataparser import BlenderDataParserConfig
from nerfstudio.data.dataparsers.nerfstudio_dataparser import NerfstudioDataParserConfig
from nerfstudio.data.datasets.base_dataset import InputDataset
from nerfstudio.data.datasets.depth_dataset import DepthDataset
from numpy.typing import NDArray

PROGRAM = sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parents[1] / "build/raymill"
SPLITS = {"train": 4, "val": 2, "test": 3}
OFF_CENTRE = [[90, 0, 29.3], [0, 101, 51.8], [0, 0, 1]]
CASES: list[tuple[str, dict[str, Any]]] = [
    ("nerf", {"fov_x": 40}),
    ("nerfstudio", {"fov_x": 40}),
    ("nerfstudio", {"K": OFF_CENTRE}),
    ("nerfstudio", {"K": OFF_CENTRE, "distortion": [-0.2, 0.05, 0.01, -0.02, 0.1]}),
    ("nerfstudio", {"model": "orthographic", "ortho_width": 2.5}),
    ("nerfstudio", {"model": "equirectangular"}),
]


def require(holds: object, what: str) -> None:
    if not holds:
        sys.exit(f"wrong: {what}")


def export(folder: Path, layout: str, camera: dict[str, Any]) -> dict[str, list[NDArray[Any]]]:
    """Returns the position pass of each split's views."""
    job = {
        "scene": {
            "objects": {"cube": {"shape": "cube", "scale": 0.7}},
            "environment": {"color": [1, 1, 1], "visible": False},
            "camera": camera,
        },
        "views": [
            {"split": split, "sampler": "random", "count": count, "distance": 3, "roll": 20}
            for split, count in SPLITS.items()
        ],
        "render": {"width": 64, "height": 96, "spp": 4},
        "outputs": {name: ["exr"] for name in ("color", "depth", "position", "instance")},
    }
    (folder / "job.json").write_text(json.dumps(job))
    for command in (
        "render job.json -o out --device cpu",
        f"export out --format {layout} -o export",
    ):
        subprocess.run(
            [Path(PROGRAM).resolve(), *command.split()],
            cwd=folder,
            check=True,
            stderr=subprocess.DEVNULL,
        )
    positions: dict[str, list[NDArray[Any]]] = {split: [] for split in SPLITS}
    for record in map(json.loads, (folder / "out/manifest.jsonl").read_text().splitlines()):
        with OpenEXR.File(str(folder / "out" / record["files"]["position.exr"]["path"])) as file:
            positions[record["split"]].append(file.channels()["RGB"].pixels.copy())
    return positions


def check_view(dataset: InputDataset, index: int, position: NDArray[Any]) -> float:
    """Returns the largest miss, in pixels."""
    seen = position.any(axis=2)
    rays = dataset.cameras.generate_rays(index)
    origins, directions = rays.origins.numpy(), rays.directions.numpy()
    lengths = ((position - origins) * directions).sum(2, keepdims=True)
    miss = np.linalg.norm(origins + directions * lengths - position, axis=2)
    # A pixel's size there is the distance to the next pixel's ray.
    sizes = [
        np.linalg.norm(
            np.gradient(origins, axis=axis) + np.gradient(directions, axis=axis) * lengths, axis=2
        )
        for axis in (0, 1)
    ]
    require(seen.any() and (lengths[seen] > 0).all(), "the cube is behind the camera")
    data = dataset[index]
    require(data["image"].shape[:2] == seen.shape, "the image's size")
    if "mask" in data:
        require((data["mask"].numpy()[..., 0] == seen).all(), "the mask")
    if "depth_image" in data:
        depth = data["depth_image"].numpy() * rays.metadata["directions_norm"].numpy()
        require(np.abs(depth - lengths)[seen].max() < 0.001, "the depth")
    return float((miss / np.minimum(*sizes))[seen].max())


def check(folder: Path, layout: str, camera: dict[str, Any]) -> float:
    positions = export(folder, layout, camera)
    if layout == "nerf":
        config = BlenderDataParserConfig(data=folder / "export", ply_path=Path("points3d.ply"))
    else:
        config = NerfstudioDataParserConfig(
            data=folder / "export",
            orientation_method="none",
            center_method="none",
            auto_scale_poses=False,
            load_3D_points=True,
        )
    misses = []
    for split, views in positions.items():
        outputs = config.setup().get_dataparser_outputs(split)
        has_depth = outputs.metadata.get("depth_filenames") is not None
        dataset = (DepthDataset if has_depth else InputDataset)(outputs)
        require(len(dataset) == len(views), f"the size of {split}")
        require(layout == "nerf" or outputs.mask_filenames, "there are no masks")
        if camera.get("model") != "equirectangular":
            require(layout == "nerf" or has_depth, "there is no depth")
            points = outputs.metadata["points3D_xyz"].numpy()
            require(np.allclose(np.abs(points).max(1), 0.7, atol=1e-4), "points off the cube")
        misses += [check_view(dataset, index, view) for index, view in enumerate(views)]
    return max(misses)


def main() -> None:
    for layout, camera in CASES:
        with tempfile.TemporaryDirectory() as folder:
            miss = check(Path(folder), layout, camera)
        print(f"{layout}, {json.dumps(camera)}: within {miss:.4f} px")
        require(miss < 0.1, "the cameras")


if __name__ == "__main__":
    main()
