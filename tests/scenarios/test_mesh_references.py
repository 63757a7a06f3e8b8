"""A reference counts as the file that it leads to, however it is spelled."""

import pytest
from meshes import write_card, write_png
from one_file import inspect


@pytest.mark.parametrize("spelling", ["g.png", "./g.png", "G.PNG", r"C:\t\g.png"])
def test_a_grey_map_d_that_is_also_the_map_kd_is_no_mask(tmp_path, spelling):
    write_png(tmp_path / "g.png", (90, 90, 90))
    found = inspect(write_card(tmp_path, f"map_Kd g.png\nmap_d {spelling}"))
    assert list(found["materials"][0]["textures"]) == ["base_color"]


def test_a_grey_map_d_in_another_file_is_a_mask(tmp_path):
    for name in ("g.png", "masks/g.png"):
        write_png(tmp_path / name, (90, 90, 90))
    found = inspect(write_card(tmp_path, "map_Kd g.png\nmap_d masks/g.png"))
    assert list(found["materials"][0]["textures"]) == ["base_color", "opacity"]


def test_a_backslash_before_two_dots_starts_at_the_meshs_folder(tmp_path):
    write_png(tmp_path / "shared/a.png", (90, 90, 90))
    card = write_card(tmp_path / "mesh", r"map_Kd \..\shared\a.png")
    assert "--asset-root" in inspect(card)["warnings"][0]
    assert inspect(card, "--asset-root", tmp_path)["warnings"] == []


def test_a_path_on_the_authors_own_disk_is_called_missing(tmp_path):
    path = tmp_path / "author/a.png"
    card = write_card(tmp_path / "mesh", f"map_Kd {path}")
    assert inspect(card)["warnings"] == [f"texture {path} is missing"]
