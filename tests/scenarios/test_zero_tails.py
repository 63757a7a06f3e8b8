"""An interrupted download leaves zeros at the end of a glTF buffer or of a texture."""

import io
import json
import struct

import numpy as np
import pytest
from meshes import write_card
from one_file import inspect, refusal, write
from PIL import Image

COUNT = 96
ACCESSOR_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4"}
WARNING = "ends in zero bytes; if its download was interrupted"


def write_mesh(path, last, lost=0, low=1):
    """Writes a glTF or GLB file whose buffer ends in the array `last`, and zeroes `lost` bytes."""
    random = np.random.default_rng(1)
    arrays = {
        "POSITION": random.uniform(low, 2, (COUNT, 3)).astype("<f4"),
        "NORMAL": np.full((COUNT, 3), 3**-0.5, "<f4"),
        "TEXCOORD_0": random.uniform(0.1, 1, (COUNT, 2)).astype("<f4"),
        "indices": np.arange(COUNT, dtype="<u4").reshape(-1, 1),
        "WEIGHTS_0": np.zeros((COUNT, 4), "<f4"),
        "target": np.zeros((COUNT, 3), "<f4"),
    }
    arrays[last] = arrays.pop(last)
    data, views, accessors = b"", [], []
    for array in arrays.values():
        accessors.append(
            {
                "bufferView": len(views),
                "componentType": 5126 if array.dtype.kind == "f" else 5125,
                "count": COUNT,
                "type": ACCESSOR_TYPES[array.shape[1]],
                "min": array.min(axis=0).tolist(),
                "max": array.max(axis=0).tolist(),
            }
        )
        views.append({"buffer": 0, "byteOffset": len(data), "byteLength": array.nbytes})
        data += array.tobytes()
    attributes = {name: index for index, name in enumerate(arrays)}
    primitive = {
        "indices": attributes.pop("indices"),
        "targets": [{"POSITION": attributes.pop("target")}],
        "attributes": attributes,
    }
    document = {
        "asset": {"version": "2.0"},
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [primitive], "weights": [1]}],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": len(data)}],
    }
    if path.suffix == ".gltf":
        document["buffers"][0]["uri"] = "a.bin"
        write(path.parent / "a.bin", with_zero_tail(data, lost))
        return write(path, json.dumps(document))
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text
    chunks += struct.pack("<I4s", len(data), b"BIN") + data
    whole = struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks
    return write(path, with_zero_tail(whole, lost))


def with_zero_tail(data, lost):
    return data[: len(data) - lost] + bytes(lost)


both_containers = pytest.mark.parametrize("name", ["a.glb", "a.gltf"])


@both_containers
@pytest.mark.parametrize("last", ["indices", "POSITION"])
def test_zeros_that_cannot_be_a_meshs_data_are_damage(tmp_path, name, last):
    assert inspect(write_mesh(tmp_path / name, last))["warnings"] == []
    message = refusal(write_mesh(tmp_path / name, last, lost=120))
    assert "is damaged: it has zero bytes" in message
    assert ("a.bin" in message) == (name == "a.gltf")


@both_containers
@pytest.mark.parametrize("last", ["POSITION", "NORMAL", "TEXCOORD_0"])
def test_many_zeros_that_may_be_a_meshs_data_get_a_warning(tmp_path, name, last):
    path = write_mesh(tmp_path / name, last, lost=360, low=-2)
    assert WARNING in inspect(path)["warnings"][0]


@both_containers
@pytest.mark.parametrize("last", ["target", "WEIGHTS_0"])
def test_a_buffer_may_end_in_a_morph_target_or_weights_of_zeros(tmp_path, name, last):
    assert inspect(write_mesh(tmp_path / name, last))["warnings"] == []


def test_a_glb_file_is_damaged_wherever_zeros_start_before_its_buffer(tmp_path):
    whole = write_mesh(tmp_path / "a.glb", "indices").read_bytes()
    for kept in (100, whole.index(b"BIN") - 4):
        path = write(tmp_path / "a.glb", with_zero_tail(whole, len(whole) - kept))
        assert "is damaged: it has zero bytes" in refusal(path)


def encoded(kind, mode="RGB"):
    texels = np.random.default_rng(1).integers(0, 256, (48, 48, 3), np.uint8)
    file = io.BytesIO()
    Image.fromarray(texels).convert(mode).save(file, kind)
    return file.getvalue()


def card_with(folder, image):
    write(folder / "image", image)
    return write_card(folder, "map_Kd image")


@pytest.mark.parametrize(("kind", "mode"), [("PNG", "RGB"), ("PNG", "1"), ("GIF", "P")])
@pytest.mark.parametrize("share", [0.2, 0.8])
def test_a_texture_with_zeros_in_place_of_its_pixels_is_damaged(tmp_path, kind, mode, share):
    image = encoded(kind, mode)
    card = card_with(tmp_path, with_zero_tail(image, int(share * len(image))))
    (warning,) = inspect(card)["warnings"]
    assert "texture image is damaged: it has zero bytes" in warning
    assert "is damaged" in refusal(card, "--strict")


@pytest.mark.parametrize("mode", ["RGB", "1"])
@pytest.mark.parametrize(("cut", "zeros"), [(12, 0), (0, 500), (12, 500), (16, 500)])
def test_a_png_file_that_has_all_its_pixels_is_read(tmp_path, mode, cut, zeros):
    image = encoded("PNG", mode)
    found = inspect(card_with(tmp_path, image[: len(image) - cut] + bytes(zeros)), "--strict")
    assert found["materials"][0]["textures"]["base_color"]["width"] == 48


def test_a_gif_file_may_be_padded_with_zeros(tmp_path):
    assert inspect(card_with(tmp_path, encoded("GIF", "P") + bytes(500)))["warnings"] == []
