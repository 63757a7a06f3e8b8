"""Writes the fuzzers' first inputs: small valid files that use each feature of their format.

write_seeds.py TARGET FOLDER
"""

import base64
import json
import struct
import sys
from pathlib import Path

CORNERS = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0.5)]


def floats(*rows, order="<"):
    return b"".join(struct.pack(f"{order}{len(row)}f", *row) for row in rows)


def gltf_seeds():
    identity = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]
    arrays = [
        (floats(*CORNERS), 5126, 4, "VEC3"),
        (struct.pack("<6H", 0, 1, 2, 0, 2, 3), 5123, 6, "SCALAR"),
        (floats(*(corner[:2] for corner in CORNERS)), 5126, 4, "VEC2"),
        (bytes(16), 5121, 4, "VEC4"),
        (floats(*[(1, 0, 0, 1)] * 4), 5126, 4, "VEC4"),
        (floats(identity), 5126, 1, "MAT4"),
        (floats((0, 1, 2, 3)), 5126, 4, "SCALAR"),
    ]
    buffer, views, accessors = b"", [], []
    for data, component, count, kind in arrays:
        accessors.append(
            {"bufferView": len(views), "componentType": component, "count": count, "type": kind}
        )
        views.append({"buffer": 0, "byteOffset": len(buffer), "byteLength": len(data)})
        buffer += data

    def document(primitive=None, attributes=None, node=None, **more):
        first = {"attributes": {"POSITION": 0} | (attributes or {}), "indices": 1}
        return {
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0, "children": [1]} | (node or {}), {"translation": [0, 1, 2]}],
            "meshes": [{"primitives": [first | (primitive or {})]}],
            "accessors": accessors,
            "bufferViews": views,
            "buffers": [{"byteLength": len(buffer)}],
        } | more

    texture = {"index": 0, "extensions": {"KHR_texture_transform": {"rotation": 1}}}
    material = {
        "pbrMetallicRoughness": {"baseColorTexture": texture, "baseColorFactor": [1, 1, 1, 0.5]},
        "normalTexture": texture,
        "alphaMode": "MASK",
        "extensions": {"KHR_materials_transmission": {"transmissionFactor": 1}},
    }
    glossy = {"extensions": {"KHR_materials_pbrSpecularGlossiness": {"diffuseTexture": texture}}}
    images = {"textures": [{"source": 0}], "images": [{"uri": "a.tga"}]}
    sparse = {
        "count": 2,
        "indices": {"bufferView": 1, "componentType": 5123},
        "values": {"bufferView": 0, "byteOffset": 12},
    }
    meshopt = {"buffer": 0, "byteLength": 48, "byteStride": 12, "count": 4, "mode": "ATTRIBUTES"}
    draco = {"KHR_draco_mesh_compression": {"bufferView": 0, "attributes": {"POSITION": 0}}}
    animation = {
        "channels": [
            {"sampler": 0, "target": {"node": 1, "path": "rotation"}},
            {"sampler": 1, "target": {"node": 0, "path": "weights"}},
        ],
        "samplers": [{"input": 6, "output": 4}, {"input": 6, "output": 6, "interpolation": "STEP"}],
    }
    documents = [
        document(),
        document({"mode": 5}, {"NORMAL": 0, "TANGENT": 4, "COLOR_0": 4}, {"matrix": identity}),
        document({"material": 0}, {"TEXCOORD_0": 2}, materials=[material], **images),
        document({"material": 0}, {"TEXCOORD_0": 2, "TEXCOORD_1": 2}, materials=[glossy], **images),
        document(
            {"targets": [{"POSITION": 0}]},
            {"JOINTS_0": 3, "WEIGHTS_0": 4},
            {"skin": 0, "weights": [0.5]},
            skins=[{"joints": [1], "inverseBindMatrices": 5}],
            animations=[animation],
        ),
        document(
            node={
                "extensions": {
                    "EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0, "ROTATION": 4}},
                    "KHR_lights_punctual": {"light": 0},
                }
            },
            extensions={"KHR_lights_punctual": {"lights": [{"type": "spot", "spot": {}}]}},
        ),
        document(accessors=[accessors[0] | {"sparse": sparse}, accessors[1]]),
        document(
            bufferViews=[views[0] | {"extensions": {"EXT_meshopt_compression": meshopt}}, views[1]]
        ),
        document({"extensions": draco}),
    ]
    uri = "data:application/octet-stream;base64," + base64.b64encode(buffer).decode()
    for each in documents:
        embedded = each | {"buffers": [{"byteLength": len(buffer), "uri": uri}]}
        yield json.dumps(embedded, separators=(",", ":"))
        text = json.dumps(each, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(buffer), b"BIN") + buffer
        yield struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def obj_seeds():
    vertices = "".join(f"v {x} {y} {z}\n" for x, y, z in CORNERS)
    yield vertices + "f 1 2 3 4\n"
    yield (vertices + "f -1 -2 \\\n-3\nl 1 2\n").encode("utf-16")
    yield "v 0 0 0 1 0 0\r\nv 1 0 0 0 255 0\r\nv 0 1 1.#INF\r\nv 0 1 0\r\nf 1 2 3 4 # a comment"
    yield (
        f"mtllib a.mtl\no a\n{vertices}vt 0 0\nvt 1 0\nvt 0 1\nvn 0 0 1\ng b\nusemtl a\ns 1\n"
        "f 1/1/1 2/2/1 3/3/1\nf 3/3 2/2 1/1\nusemtl b\ns off\nf 1//1 3//1 4//1\n"
    )


def mtl_seeds():
    yield "newmtl a\nKd 0,5 0,5 1\nKs 1\nKa 1 1 1\nNs 90\nNi 1.4\nd 0.5\nillum 6\nnewmtl b\nTr 1\n"
    yield "newmtl a\nPr 0.5\nPm 1\nPs 1\nPc 1\nKe xyz 1 2 3\nmap_Pr -imfchan g a.tga\nnorm a.tga\n"
    yield (
        'newmtl a\nmap_Kd -s 2 2 -o 0.5 0 -clamp on "a.tga"\nmap_d a.tga\nbump a.tga -bm 2\n'
        "newmtl b\nillum 3\nmap_Ke textures\\A.TGA\nmap_Ns a.tga\nmap_refl missing.png\n"
    )


def ply_seeds():
    vertex = "element vertex 4\nproperty float x\nproperty float y\nproperty float z\n"
    face = "element face 1\nproperty list uchar int vertex_indices\n"
    color = "property uchar red\nproperty uchar green\nproperty uchar blue\n"
    text = "ply\nformat ascii 1.0\n"

    def rows(more=""):
        return "".join(f"{x} {y} {z}{more}\n" for x, y, z in CORNERS)

    yield f"{text}{vertex}{color}{face}end_header\n{rows(' 9 99 255')}4 0 1 2 3\n"
    yield (
        f"{text}comment TextureFile a.tga\n{vertex}{face}property list uchar float texcoord\n"
        f"property int texnumber\n{color}end_header\n{rows()}3 0 1 2 6 0 0 1 0 1 1 0 9{' 1' * 9}\n"
    )
    more = "".join(f"property double {name}\n" for name in ["nx", "ny", "nz", "s", "t"])
    yield (
        f"{text}{vertex}{more}element tristrips 1\nproperty list int int vertex_indices\n"
        f"end_header\n{rows(' 0 0 1 0.5 1')}8 0 1 2 3 -1 3 2 1\n"
    )
    for order, name in [("<", "little"), (">", "big")]:
        header = f"ply\nformat binary_{name}_endian 1.0\n{vertex}property int64 label\n"
        header += f"property float16 weight\n{face}{color}end_header\n"
        data = b"".join(struct.pack(f"{order}3fqe", *corner, 7, 0.5) for corner in CORNERS)
        yield header.encode() + data + struct.pack(f"{order}B4i3B", 4, 0, 1, 2, 3, 9, 99, 255)


def stl_seeds():
    loop = "".join(f"vertex {x} {y} {z}\n" for x, y, z in CORNERS[:3])
    solid = f"solid a\nfacet normal 0 0 1\nouter loop\n{loop}endloop\nendfacet\nendsolid a\n"
    yield solid
    yield solid + solid.upper() + "\0\0"
    for order, count in [("<", 2), (">", 2), ("<", 0)]:
        facets = (floats((0, 0, 1), *CORNERS[i : i + 3], order=order) + bytes(2) for i in (0, 1))
        yield b"solid".ljust(80) + struct.pack(f"{order}I", count) + b"".join(facets)


def off_seeds():
    for header, more, color in [
        ("OFF4 1 0", "", ""),
        ("# a comment\nOFF\n4 1 4", "", " 255 0 0"),
        ("STCN4OFF\n4 1 0", " 2 0 0 1 0.5 0.5 1 1 0 1", ""),
        ("nOFF\n2\n4 1 0", "", " 7"),
    ]:
        rows = "".join(f"{x} {y} {z}{more}\n" for x, y, z in CORNERS)
        yield f"{header}\n{rows}4 0 1 2 3{color}\n"


def hdr_seeds():
    header = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n"
    runs = bytes([2, 2, 0, 8, 136, 128, 2, 64, 32, 134, 0, 136, 0, 136, 130])
    yield header + b"\n-Y 2 +X 8\n" + runs * 2
    header += b"EXPOSURE=2\nCOLORCORR=1 2 4\nPRIMARIES=.64 .33 .29 .6 .15 .06 .333 .333\n"
    yield header + b"\n+Y 1 +X 2\n" + bytes([13, 64, 128, 129, 9, 9, 9, 0])


def lists_seeds():
    """The first byte chooses the kind of list; see lists.cpp."""
    yield '0# a comment\n./a.obj\r\n/* another\n*/ "b c.glb"\nfolder\\d.ply\n'
    yield b"0" + "a.obj\nbé.stl\n".encode("utf-16")
    yield '1"a.obj"\n// a comment\n"b\\u00e9.obj"\n'
    yield '2file\na.obj\n"b, ""c"".obj"\n'
    yield "3file\tcategory\na.obj\tmug\n"
    yield '5{"file": "a.obj", "category": "mug", "scale": [1, 2, 3]}\n{"shape": "cube"}\n'
    yield "6file,category,scale\na.obj,mug,2\nb.obj,,0.5\n"


def journals_seeds():
    """The word CRC stands for a line's checksum, and form feeds start a journal and a manifest."""
    record = '{"id":0,"status":"ok"}'
    yield f"0 input CRC 12 34\n0 ok CRC {record}\n1 failed CRC {{}}\n7 ok@99 CRC {{}}\n2 ok 0"
    yield f"3 ok CRC {record}\n4 fault CRC {{}}\n\f3 void CRC a.journal 14\n3 failed CRC {{}}\n"
    shows = '{"id":%d,"status":"ok","inputs":{"a.obj":"xxh3:000000000000000%d"}}'
    yield (
        f"0 input CRC 9 1\n0 ok CRC {shows % (0, 1)}\n\f"
        f"1 input CRC 9 2\n1 ok CRC {shows % (1, 2)}\n"
        f"0 accepted CRC 9 2\n\f{shows % (2, 1)}\n{shows % (3, 2)}\n"
    )


SEEDS = {
    "gltf": gltf_seeds,
    "obj": obj_seeds,
    "mtl": mtl_seeds,
    "ply": ply_seeds,
    "stl": stl_seeds,
    "off": off_seeds,
    "hdr": hdr_seeds,
    "lists": lists_seeds,
    "journals": journals_seeds,
}

if __name__ == "__main__":
    target, folder = sys.argv[1], Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[target]()):
        (folder / f"seed-{number}").write_bytes(seed.encode() if isinstance(seed, str) else seed)
