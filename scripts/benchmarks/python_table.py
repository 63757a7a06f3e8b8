"""The results of the Python benchmark, as a table and as JSON."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from benchmarks.settings import Json

SECONDS = "seconds"
FRAMES_A_SECOND = "frames a second"


@dataclass
class Row:
    """`speed_up` is set only when the renderers' images and gradients agree."""

    name: str
    unit: str
    target: str = ""
    raymill: float | None = None
    mitsuba: float | None = None
    speed_up: float | None = None
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def figure(self, value: float | None) -> str:
        if value is None:
            return "-"
        return f"{1000 * value:,.2f} ms" if self.unit == SECONDS else f"{value:,.0f} frames/s"

    def cells(self) -> list[str]:
        speed_up = "-" if self.speed_up is None else f"{self.speed_up:.1f} x"
        name = f"{self.name} (FAILED)" if self.failures else self.name
        return [name, self.figure(self.raymill), self.figure(self.mitsuba), speed_up, self.target]


def table(rows: list[Row]) -> str:
    lines = [["Work", "raymill", "Mitsuba", "Speed", "Target"], *(row.cells() for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def write_json(file: Path, options: Json, rows: list[Row]) -> None:
    document = {"options": options, "rows": [asdict(row) for row in rows]}
    file.write_text(json.dumps(document, indent=2, default=str) + "\n")
