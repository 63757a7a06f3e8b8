"""Writes small FBX and DAE files. Each has one quad, which faces +Z and spans [0, 2] x [0, 1]."""

import io

import numpy as np
from PIL import Image

CORNERS = [0, 0, 0, 2, 0, 0, 2, 1, 0, 0, 1, 0]
UVS = [0, 0, 1, 0, 1, 1, 0, 1]


def png(rows):
    file = io.BytesIO()
    Image.fromarray(np.array(rows, np.uint8)).save(file, "PNG")
    return file.getvalue()


def fbx_array(name, values):
    return f"{name}: *{len(values)} {{\na: {','.join(map(str, values))}\n}}\n"


def fbx_properties(properties):
    """An int is an integer, a float is a number, and a tuple is a vector or a colour."""
    text = "Properties70: {\n"
    for name, value in properties.items():
        kind = {int: "int", float: "double", tuple: "Vector3D"}[type(value)]
        text += f'P: "{name}", "{kind}", "", "",{",".join(map(str, np.ravel(value)))}\n'
    return text + "}\n"


def fbx_texture(target, file, base64_content=None, properties=None, number=50):
    """Returns the objects and connections of a texture on a property of the material."""
    objects = f'Texture: {number}, "Texture::t", "" {{\nRelativeFilename: "{file}"\n'
    objects += fbx_properties(properties or {}) + "}\n"
    connections = f'C: "OP",{number},3,"{target}"\n'
    if base64_content:
        objects += f'Video: {number + 1}, "Video::v", "Clip" {{\nRelativeFilename: "{file}"\n'
        objects += f'Content: ,\n"{base64_content}"\n}}\n'
        connections += f'C: "OO",{number + 1},{number}\n'
    return objects, connections


def fbx(*more, settings=None, model=None, material=None, creator="a test"):
    """`more` holds pairs of objects and connections. The ids 1, 2 and 3 are taken by the quad's
    geometry, model and material. The default unit is the metre."""
    uvs = 'MappingInformationType: "ByPolygonVertex"\nReferenceInformationType: "Direct"\n'
    return f"""; FBX 7.4.0 project file
FBXHeaderExtension: {{\nFBXVersion: 7400\nCreator: "{creator}"\n}}
GlobalSettings: {{\n{fbx_properties({"UnitScaleFactor": 100.0} | (settings or {}))}}}
Objects: {{
Geometry: 1, "Geometry::quad", "Mesh" {{
{fbx_array("Vertices", CORNERS)}{fbx_array("PolygonVertexIndex", [0, 1, 2, -4])}
LayerElementUV: 0 {{\n{uvs}{fbx_array("UV", UVS)}}}
LayerElementMaterial: 0 {{
MappingInformationType: "AllSame"\nReferenceInformationType: "IndexToDirect"
{fbx_array("Materials", [0])}}}
Layer: 0 {{
LayerElement: {{\nType: "LayerElementUV"\nTypedIndex: 0\n}}
LayerElement: {{\nType: "LayerElementMaterial"\nTypedIndex: 0\n}}
}}
}}
Model: 2, "Model::quad", "Mesh" {{\n{fbx_properties(model or {})}}}
Material: 3, "Material::paint", "" {{\nShadingModel: "phong"\n{fbx_properties(material or {})}}}
{"".join(objects for objects, _ in more)}}}
Connections: {{
C: "OO",2,0\nC: "OO",1,2\nC: "OO",3,2
{"".join(connections for _, connections in more)}}}
"""


def dae_source(name, values, parameters, kind="float"):
    stride = 16 if kind == "float4x4" else len(parameters)
    array = "Name_array" if kind == "name" else "float_array"
    return f"""<source id="{name}">
<{array} id="{name}-array" count="{len(values)}">{" ".join(map(str, values))}</{array}>
<technique_common><accessor source="#{name}-array" count="{len(values) // stride}"
stride="{stride}">{"".join(f'<param name="{each}" type="{kind}"/>' for each in parameters)}
</accessor></technique_common></source>"""


DAE_BINDING = """<bind_material><technique_common><instance_material symbol="m" target="#paint"/>
</technique_common></bind_material>"""
DAE_NODE = (
    f'<node name="quad"><instance_geometry url="#quad">{DAE_BINDING}</instance_geometry></node>'
)


def dae(asset="", shading="<lambert/>", libraries="", nodes=DAE_NODE, version="1.4.1"):
    return f"""<?xml version="1.0"?>
<COLLADA version="{version}"><asset>{asset}</asset>
<library_effects><effect id="e"><profile_COMMON><technique sid="t">{shading}</technique>
</profile_COMMON></effect></library_effects>
<library_materials><material id="paint"><instance_effect url="#e"/></material></library_materials>
<library_geometries><geometry id="quad"><mesh>
{dae_source("p", CORNERS, "XYZ")}{dae_source("uv", UVS, "ST")}
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<polylist count="1" material="m"><input semantic="VERTEX" source="#v" offset="0"/>
<input semantic="TEXCOORD" source="#uv" offset="0" set="0"/><vcount>4</vcount><p>0 1 2 3</p>
</polylist></mesh></geometry></library_geometries>{libraries}
<library_visual_scenes><visual_scene id="s">{nodes}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#s"/></scene></COLLADA>
"""
