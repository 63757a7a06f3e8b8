#!/usr/bin/env python3
"""Writes the meshes and skies that the jobs in configs/ use, into scenes/."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

SCENES = Path(__file__).resolve().parent.parent / "scenes"
Vector = tuple[float, float, float]
Outline = list[tuple[float, float]]

MATERIALS = {  # colour, roughness, metallic
    "glaze": ((0.05, 0.2, 0.6), 0.15, 0),
    "china": ((0.85, 0.82, 0.75), 0.25, 0),
    "wood": ((0.45, 0.22, 0.08), 0.6, 0),
    "paint": ((0.6, 0.05, 0.04), 0.35, 0),
    "brass": ((0.9, 0.65, 0.25), 0.3, 1),
    "leaves": ((0.06, 0.3, 0.08), 0.8, 0),
}


@dataclass
class Part:
    """An outline of (radius, height) points, turned about +Y and then moved."""

    material: str
    outline: Outline
    sides: int = 24
    offset: Vector = (0, 0, 0)
    lying: bool = False  # about +Z instead


def ring(radius: float, thickness: float) -> Outline:
    angles = [math.tau * i / 8 for i in range(9)]
    return [(radius + thickness * math.cos(a), thickness * math.sin(a)) for a in angles]


def rod(radius: float, low: float, high: float) -> Outline:
    return [(0, low), (radius, low), (radius, high), (0, high)]


def cone(radius: float, low: float, high: float) -> Outline:
    return [(0, low), (radius, low), (0, high)]


def meshes() -> dict[str, list[Part]]:
    vase = [(0.2 + 0.1 * math.sin(0.55 * i), i / 11) for i in range(12)]
    cup = [(0, 0), (0.4, 0), (0.4, 0.85), (0.35, 0.85), (0.35, 0.1), (0, 0.1)]
    corners = [(0.24 * x, 0.0, 0.24 * z) for x in (-1, 1) for z in (-1, 1)]
    return {
        "mug": [Part("china", cup), Part("paint", ring(0.2, 0.05), 16, (0.555, 0.45, 0), True)],
        "stool": [Part("paint", rod(0.45, 0.8, 0.9))]
        + [Part("wood", rod(0.05, 0, 0.8), 8, corner) for corner in corners],
        "tree": [Part("wood", rod(0.07, 0, 0.25), 8)]
        + [Part("leaves", cone(0.4 - 0.09 * i, 0.2 + 0.22 * i, 0.65 + 0.2 * i)) for i in range(3)],
        "vase": [
            Part("glaze", [(0, 0), *vase, (0, 0.9)]),
            Part("brass", ring(vase[-1][0], 0.03), offset=(0, 1, 0)),
        ],
    }


def obj_text(parts: list[Part]) -> str:
    lines = ["mtllib materials.mtl"]
    first = 1
    for part in parts:
        lines.append(f"usemtl {part.material}")
        for radius, height in part.outline:
            for side in range(part.sides):
                angle = math.tau * side / part.sides
                x, y, z = radius * math.cos(angle), height, -radius * math.sin(angle)
                point = (x, -z, y) if part.lying else (x, y, z)
                moved = (round(a + b, 4) + 0.0 for a, b in zip(point, part.offset, strict=True))
                lines.append("v " + " ".join(f"{value:g}" for value in moved))
        for index, (low, high) in enumerate(zip(part.outline, part.outline[1:], strict=False)):
            row = first + index * part.sides
            for side in range(part.sides):
                a, b = row + side, row + (side + 1) % part.sides
                face = [a, b, b + part.sides, a + part.sides]
                if low[0] == 0 or high[0] == 0:
                    del face[0 if low[0] == 0 else 3]
                lines.append("f " + " ".join(map(str, face)))
        first += len(part.outline) * part.sides
    return "\n".join(lines) + "\n"


def mtl_text() -> str:
    return "".join(
        f"newmtl {name}\nKd {r} {g} {b}\nPr {roughness}\nPm {metallic}\n"
        for name, ((r, g, b), roughness, metallic) in MATERIALS.items()
    )


def sky(zenith: Vector, horizon: Vector, sun: Vector, height: float) -> Callable[..., list[float]]:
    """Radiance by azimuth and elevation, in radians, with a soft sun towards +X."""

    def radiance(azimuth: float, elevation: float) -> list[float]:
        rise = math.sin(elevation)
        towards = rise * math.sin(height) + math.cos(elevation) * math.cos(height) * math.cos(
            azimuth
        )
        glow = math.exp(120 * (towards - 1))
        if rise < 0:
            return [0.35 * value for value in horizon]
        return [
            h + (z - h) * rise**0.5 + s * glow for z, h, s in zip(zenith, horizon, sun, strict=True)
        ]

    return radiance


def hdr_bytes(radiance: Callable[..., list[float]], width: int = 96, height: int = 48) -> bytes:
    data = bytearray(f"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y {height} +X {width}\n".encode())
    for y in range(height):
        for x in range(width):
            color = radiance(
                math.tau * (0.5 - (x + 0.5) / width), math.pi * (0.5 - (y + 0.5) / height)
            )
            exponent = math.frexp(max(color))[1]
            data += bytes(
                [*(int(math.ldexp(value, 8 - exponent)) for value in color), exponent + 128]
            )
    return bytes(data)


def main() -> None:
    for folder in ("meshes", "skies"):
        (SCENES / folder).mkdir(exist_ok=True)
    (SCENES / "meshes/materials.mtl").write_text(mtl_text())
    for name, parts in meshes().items():
        (SCENES / f"meshes/{name}.obj").write_text(obj_text(parts))
    skies = {
        "noon": sky((0.2, 0.35, 0.7), (0.6, 0.65, 0.7), (45, 42, 36), 1.0),
        "dusk": sky((0.1, 0.12, 0.3), (0.7, 0.35, 0.2), (50, 22, 7), 0.25),
        "overcast": sky((1.2, 1.2, 1.25), (0.5, 0.5, 0.55), (2, 2, 2), 0.7),
    }
    for name, radiance in skies.items():
        (SCENES / f"skies/{name}.hdr").write_bytes(hdr_bytes(radiance))


if __name__ == "__main__":
    main()
