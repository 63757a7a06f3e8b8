"""Builds Blender's scene from a description by cycles_job.py. Only bpy's process loads this."""

import math
from typing import Any, TypeAlias

import bpy
from mathutils import Matrix

from benchmarks import meshes
from benchmarks.report import BenchmarkError
from benchmarks.settings import Json

# bpy has no type annotations.
Struct: TypeAlias = Any

# raymill does not count a pass through a cut-out as a bounce. This is the most that Cycles allows.
TRANSPARENT_BOUNCES = 1024


def build(description: Json) -> Struct:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    materials = {name: lambertian(name, entry) for name, entry in description["materials"].items()}
    for entry in description["objects"]:
        add_object(entry, materials)
    scene.camera = camera(description)
    scene.world = world(description["environment"])
    set_film(scene, description)
    set_integrator(scene.cycles, description)
    return scene


def set_film(scene: Struct, description: Json) -> None:
    render = scene.render
    render.engine = "CYCLES"
    render.resolution_x, render.resolution_y = description["width"], description["height"]
    render.film_transparent = not description["environment"]["visible"]
    render.use_persistent_data = True
    render.use_compositing = render.use_sequencer = False
    render.image_settings.file_format = "OPEN_EXR"
    render.image_settings.color_mode = "RGBA"
    scene.cycles.pixel_filter_type = "BOX"


def set_integrator(cycles: Struct, description: Json) -> None:
    """Switches off the defaults that trade the right image for less noise."""
    cycles.samples = description["samples"]
    cycles.use_adaptive_sampling = cycles.use_denoising = False
    cycles.sample_clamp_direct = cycles.sample_clamp_indirect = cycles.blur_glossy = 0
    for kind in ("max", "diffuse", "glossy", "transmission"):
        setattr(cycles, f"{kind}_bounces", description["max_bounces"])
    cycles.transparent_max_bounces = TRANSPARENT_BOUNCES


def new_object(name: str, data: Struct) -> Struct:
    created = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(created)
    return created


def camera(description: Json) -> Struct:
    lens = bpy.data.cameras.new("camera")
    lens.sensor_fit = "HORIZONTAL"
    lens.lens = lens.sensor_width * description["focal_length_in_widths"]
    lens.clip_start, lens.clip_end = 1e-4, 1e6
    created = new_object("camera", lens)
    created.matrix_world = Matrix(description["camera_to_world"])
    return created


def add_node(tree: Struct, kind: str, *inputs: object) -> Struct:
    """Each of the node's first inputs is a value, or an output of another node."""
    node = tree.nodes.new(f"ShaderNode{kind}")
    for socket, value in zip(node.inputs, inputs, strict=False):
        if isinstance(value, bpy.types.NodeSocket):
            tree.links.new(value, socket)
        else:
            socket.default_value = value
    return node


def world(environment: Json) -> Struct:
    created = bpy.data.worlds.new("world")
    tree = created.node_tree
    tree.nodes.clear()
    color = (*environment["color"], 1)
    if "file" in environment:
        texture = add_node(tree, "TexEnvironment")
        texture.image = bpy.data.images.load(environment["file"])
        # The mapping turns the direction of the lookup, which turns the map the other way.
        texture.texture_mapping.rotation[2] = -math.radians(environment["rotation"])
        color = texture.outputs["Color"]
    background = add_node(tree, "Background", color, environment["strength"])
    add_node(tree, "OutputWorld", background.outputs[0])
    return created


def lambertian(name: str, entry: Json) -> Struct:
    material = bpy.data.materials.new(name)
    tree = material.node_tree
    tree.nodes.clear()
    shader = add_node(tree, "BsdfDiffuse", (*entry["color"], 1))
    if entry["emission"]:
        # Cycles emits from both sides of a face, and raymill from the front.
        front = add_node(tree, "Math", 1, add_node(tree, "NewGeometry").outputs["Backfacing"])
        front.operation = "SUBTRACT"
        emission = add_node(tree, "Emission", (*entry["emission"], 1), front.outputs[0])
        shader = add_node(tree, "AddShader", shader.outputs[0], emission.outputs[0])
        material.cycles.emission_sampling = "FRONT"
    add_node(tree, "OutputMaterial", shader.outputs[0])
    return material


def import_objects(entry: Json) -> list[Struct]:
    before = set(bpy.data.objects)
    if entry["shape"]:
        shape = meshes.local_mesh({"shape": entry["shape"]})
        mesh = bpy.data.meshes.new(entry["shape"])
        mesh.from_pydata(shape.positions.tolist(), [], shape.faces.tolist())
        new_object(entry["shape"], mesh)
    elif entry["file"].endswith(".ply"):
        bpy.ops.wm.ply_import(filepath=entry["file"])
    else:
        bpy.ops.import_scene.gltf(
            filepath=entry["file"], disable_bone_shape=True, guess_original_bind_pose=False
        )
    return [each for each in bpy.data.objects if each not in before]


def add_object(entry: Json, materials: dict[str, Struct]) -> None:
    parts = import_objects(entry)
    root = new_object("placement", None)
    root.matrix_world = Matrix(entry["imported_to_world"])
    for part in parts:
        part.parent = part.parent or root
        # Blender would pose a skin by its first animation, and rebuild the BVH in every frame.
        part.animation_data_clear()
        part.modifiers.clear()
        if part.type == "LIGHT":
            if entry["lights"]:
                raise BenchmarkError(f"{entry['file']}: its lights cannot be translated for Cycles")
            part.hide_render = True
        elif part.type == "MESH":
            if entry["material"]:
                part.data.materials.clear()
                part.data.materials.append(materials[entry["material"]])
            if entry["flat"]:
                shade_flat(part.data)


def shade_flat(mesh: Struct) -> None:
    if normals := mesh.attributes.get("custom_normal"):
        mesh.attributes.remove(normals)
    mesh.shade_flat()
