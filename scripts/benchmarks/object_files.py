"""Makes a list of glTF files with distinct bytes from a few, a quarter with 4096² textures."""

import io
import os
import shutil
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.glb import Glb, read_glb, write_glb
from benchmarks.report import BenchmarkError

LARGE_SIDE = 4096
GRAIN_LEVELS = 3
PNG_HEADER_BYTES = 33


def enlarged(image: bytes) -> bytes:
    """In the same format. The grain makes it as slow to decode as a scan of that size would be."""
    source = Image.open(io.BytesIO(image))
    mode = "RGBA" if source.has_transparency_data else "L" if source.mode == "L" else "RGB"
    smooth = source.convert(mode).resize((LARGE_SIDE, LARGE_SIDE), Image.Resampling.BILINEAR)
    texels = np.array(smooth)
    grain = np.random.default_rng(zlib.crc32(image)).integers(
        0, 2 * GRAIN_LEVELS + 1, texels.shape, dtype=np.uint8
    )
    grainy = texels.clip(GRAIN_LEVELS, 255 - GRAIN_LEVELS) - GRAIN_LEVELS + grain
    if mode == "RGBA":
        # Grain in alpha would make opaque surfaces slightly transparent.
        grainy[..., 3] = texels[..., 3]
    stream = io.BytesIO()
    options = {"quality": 92} if source.format == "JPEG" else {"compress_level": 1}
    Image.fromarray(grainy).save(stream, source.format, **options)
    return stream.getvalue()


def labelled(image: bytes, label: str) -> bytes:
    """With a comment, so that no cache can know the image from another file."""
    if image.startswith(b"\x89PNG"):
        chunk = b"tEXtComment\0" + label.encode()
        comment = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        start = PNG_HEADER_BYTES
    else:
        comment = b"\xff\xfe" + struct.pack(">H", len(label) + 2) + label.encode()
        # After the first segment, which JFIF wants to be its own.
        start = 4 + int.from_bytes(image[4:6], "big")
    return b"".join((image[:start], comment, memoryview(image)[start:]))


def large_files(sources: list[Glb], count: int) -> set[int]:
    """A quarter of each round through the sources. Those that have textures take turns."""
    textured = [index for index, source in enumerate(sources) if source.images()]
    # This order spreads a round's large files over it.
    turns = sorted(textured, key=lambda index: index % 4)
    chosen = (
        4 * turn // len(sources) * len(sources) + turns[turn % len(turns)]
        for turn in range(count // 4 + len(sources))
    )
    return {index for index in chosen if index < count}


def make_object_files(source_folder: Path, inputs: Path, count: int) -> Path:
    """The folder that holds them, which is made unless it is there."""
    folder, partial = inputs / f"objects-{count}", inputs / f"objects-{count}.partial"
    if folder.exists():
        return folder
    paths = sorted(source_folder.glob("*.glb"))
    if not paths:
        raise BenchmarkError(f"{source_folder} has no glb files; see --data")
    sources = [read_glb(path) for path in paths]
    large = large_files(sources, count)
    originals = {image for index in large for image in sources[index % len(sources)].images()}
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        # PNG files take longest, so they go first.
        order = sorted(originals, key=lambda image: not image.startswith(b"\x89PNG"))
        enlargements = {image: pool.submit(enlarged, image) for image in order}

        def write(index: int) -> None:
            source, stem = sources[index % len(sources)], paths[index % len(sources)].stem
            name = f"{index:05}-{stem}{'-4k' if index in large else ''}"
            images = source.images()
            if index in large:
                images = [enlargements[image].result() for image in images]
            images = [labelled(image, name) for image in images]
            write_glb(partial / f"{name}.glb", source.with_images(images), name)

        list(pool.map(write, range(count)))
    return partial.rename(folder)


def link_files(folder: Path, count: int) -> Path:
    """A folder of `count` names that go round the files, as hard links."""
    files = sorted(folder.glob("*.glb"))
    links = folder.with_name(f"{folder.name}-as-{count}")
    links.mkdir(exist_ok=True)
    for index in range(count):
        file = files[index % len(files)]
        link = links / f"{index:06}-{file.name}"
        if not link.exists():
            os.link(file, link)
    return links
