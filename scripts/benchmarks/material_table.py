"""Makes the table of docs/materials.md, which compares glTF files in raymill and in Cycles."""

from benchmarks.cycles_pairs import PairRenderer
from benchmarks.meshes import Array
from benchmarks.report import BenchmarkError, say
from benchmarks.settings import Json, Settings, resized

# Each file has the note that follows its name in the table.
FILES = {
    "Avocado": "",
    "WaterBottle": "",
    "MaterialsVariantsShoe": "",
    "PortalFrame": "",
    "LowPolyTree": "",
    "UxrIcosahedron": " (clearcoat)",
    "SheenChair": " (sheen)",
    "ToyCar": " (sheen)",
}


def studio_job(settings: Settings, name: str) -> Json:
    data = settings.data / "data"
    scene = {
        "objects": {"subject": {"file": str(data / f"objects/{name}.glb"), "normalize": True}},
        "environment": {"file": str(data / "envmaps/studio_small_03_1k.hdr"), "visible": False},
        "camera": {"position": [1.2, -1.7, 0.9], "look_at": [0, 0, 0], "fov_x": 40},
    }
    return resized({"scene": scene, "render": {"bounces": 7}}, settings.size, settings.spp)


def table_row(label: str, ours: Array, theirs: Array) -> str:
    """The images are premultiplied RGBA, so their transparent background adds nothing to a mean."""
    our_mask, their_mask = ours[..., 3] > 0.5, theirs[..., 3] > 0.5
    if not our_mask.any() or not their_mask.any():
        raise BenchmarkError(f"{label} is missing from an image")
    overlap = (our_mask & their_mask).sum() / (our_mask | their_mask).sum()
    ratios = (ours[..., each].mean() / theirs[..., each].mean() for each in range(3))
    return f"| {label} | {overlap:.2%} | {', '.join(f'{ratio:.2f}' for ratio in ratios)} |"


def say_material_table(renderer: PairRenderer, back_end: str) -> None:
    settings = renderer.settings
    say("| File | Silhouettes' intersection over union | raymill's mean R, G, B over Cycles' |")
    say("| --- | --- | --- |")
    for name, note in FILES.items():
        ours = renderer.in_raymill(studio_job(settings, name), 1)
        theirs = renderer.in_cycles(name, ours, back_end, 1)
        say(table_row(name + note, ours.images, theirs.images))
    say(
        f"materials: {settings.size} x {settings.size}, {settings.spp} spp, "
        f"against Blender {theirs.version} on {theirs.device}"
    )
