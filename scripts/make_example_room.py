#!/usr/bin/env python3
"""Writes the furnished room of configs/room.json, and its floor materials, into scenes/rooms/."""

import itertools
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

ROOMS = Path(__file__).resolve().parent.parent / "scenes/rooms"
Span = tuple[float, float]
Block = tuple[Span, Span, Span]  # along x, y and z, in metres, with z up

MATERIALS = {  # colour, roughness, emission
    "plaster": ((0.8, 0.78, 0.72), 0.9, 0),
    "oak": ((0.45, 0.27, 0.12), 0.5, 0),
    "cloth": ((0.12, 0.22, 0.35), 1, 0),
    "paper": ((0.55, 0.1, 0.07), 0.7, 0),
    "steel": ((0.05, 0.05, 0.05), 0.3, 0),
    "shade": ((0.8, 0.8, 0.8), 0.8, 6),
}

# Each face lists corners of a block, anticlockwise from outside.
FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def around(centre: float, width: float) -> Span:
    return centre - width / 2, centre + width / 2


def on_legs(x: float, y: float, size: tuple[float, float], height: float) -> list[Block]:
    top = (around(x, size[0]), around(y, size[1]), (height - 0.04, height))
    ends = itertools.product(around(x, size[0] - 0.1), around(y, size[1] - 0.1))
    return [top, *((around(a, 0.05), around(b, 0.05), (0, height - 0.04)) for a, b in ends)]


def chair(x: float, y: float, back: int) -> list[Block]:
    rest = (around(x, 0.44), around(y + 0.2 * back, 0.04), (0.45, 0.9))
    return [*on_legs(x, y, (0.44, 0.44), 0.45), rest]


def parts() -> dict[str, tuple[str, list[Block]]]:
    """The room is 5 by 4 metres, and 2.6 high. Its east wall has a window."""
    x, y, z = (-2.5, 2.5), (-2.0, 2.0), (0.0, 2.6)
    wide_x, wide_y, east = (-2.6, 2.6), (-2.1, 2.1), (2.5, 2.6)
    beside_window = [(east, (-2.1, -1.1), z), (east, (1.1, 2.1), z)]
    over_and_under = [(east, (-1.1, 1.1), span) for span in ((0, 0.8), (2.3, 2.6))]
    seat, back = ((-2.25, -1.6), (-1.0, 0.8), (0, 0.42)), ((-2.48, -2.25), (-1.0, 0.8), (0, 0.85))
    arms = [((-2.48, -1.6), span, (0, 0.62)) for span in ((-1.2, -1.0), (0.8, 1.0))]
    boards = [((-0.9, 0.3), (1.68, 1.99), around(0.1 + 0.4 * i, 0.03)) for i in range(5)]
    sides = [(around(at, 0.03), (1.68, 1.99), (0, 1.75)) for at in (-0.915, 0.315)]
    books = [
        (around(-0.8 + 0.07 * i, 0.055), (1.74, 1.95), (0.915, 1.13 + 0.03 * (i % 3)))
        for i in range(9)
    ]
    return {
        "floor": ("oak", [(wide_x, wide_y, (-0.1, 0))]),
        "ceiling": ("plaster", [(wide_x, wide_y, (2.6, 2.7))]),
        "wall_north": ("plaster", [(x, (y[1], 2.1), z)]),
        "wall_south": ("plaster", [(x, (-2.1, y[0]), z)]),
        "wall_west": ("plaster", [((-2.6, -2.5), wide_y, z)]),
        "wall_east": ("plaster", [*beside_window, *over_and_under]),
        "window": ("steel", [((2.53, 2.57), around(at, 0.04), (0.8, 2.3)) for at in (-0.37, 0.37)]),
        "table": ("oak", on_legs(0.9, -0.5, (1.4, 0.8), 0.75)),
        "chair_1": ("oak", chair(0.55, -1.1, -1)),
        "chair_2": ("oak", chair(1.25, -1.15, -1)),
        "chair_3": ("oak", chair(0.9, 0.1, 1)),
        "sofa": ("cloth", [seat, back, *arms]),
        "shelf": ("oak", [*boards, *sides]),
        "books": ("paper", books),
        "lamp": ("shade", [(around(-0.3, 0.5), around(0, 0.5), (2.52, 2.6))]),
    }


def obj_text() -> str:
    lines = ["mtllib room.mtl"]
    for name, (material, blocks) in parts().items():
        lines += [f"o {name}", f"usemtl {material}"]
        for block in blocks:
            # OBJ files have y up.
            corners = ((x, z, -y) for x, y, z in itertools.product(*block))
            lines += ["v " + " ".join(f"{round(a, 4) + 0.0:g}" for a in each) for each in corners]
            lines += ["f " + " ".join(str(corner - 8) for corner in face) for face in FACES]
    return "\n".join(lines) + "\n"


def mtl_text() -> str:
    return "".join(
        f"newmtl {name}\nKd {r} {g} {b}\nPr {roughness}\nKe {glow} {glow * 0.85:g} {glow * 0.6:g}\n"
        for name, ((r, g, b), roughness, glow) in MATERIALS.items()
    )


def write_floor(name: str, shades: NDArray[np.floating], color: tuple[int, int, int]) -> None:
    """Writes a folder of maps, in which darker texels are rougher."""
    folder = ROOMS / "floors" / name
    folder.mkdir(parents=True, exist_ok=True)
    for kind, texels in (("Color", shades[..., None] * color), ("Roughness", 255 - 150 * shades)):
        Image.fromarray(texels.astype(np.uint8)).save(folder / f"{name}_{kind}.png", optimize=True)


def main() -> None:
    rows, columns = np.mgrid[:128, :128]
    planks = (rows % 16 > 0) & ((columns + rows // 16 * 48) % 128 > 0)
    write_floor(
        "Planks", np.where(planks, 0.75 + 0.05 * (rows // 16 * 3 % 5), 0.4), (200, 150, 100)
    )
    tiles = (rows % 32 > 0) & (columns % 32 > 0)
    shades = 0.7 + 0.3 * ((rows // 32 + columns // 32) % 2)
    write_floor("Tiles", np.where(tiles, shades, 0.45), (205, 205, 200))
    (ROOMS / "room.obj").write_text(obj_text())
    (ROOMS / "room.mtl").write_text(mtl_text())


if __name__ == "__main__":
    main()
