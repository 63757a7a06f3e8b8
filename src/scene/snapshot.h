// One state of a Scene, as the arrays that the kernels read.
#pragma once

#include <memory>
#include <span>

#include "kernels/integrator/scene_view.h"
#include "loader/file_loader.h"
#include "scene/posed_mesh.h"

namespace raymill {

struct GeometryTable {
    // The kernels' world is the scene's with this point as its origin, so that a scene far from
    // the origin loses no precision.
    Double3 origin;

    std::vector<Node> top_nodes;
    std::vector<Instance> instances;
    std::vector<std::uint32_t> instance_meshes;               // for each instance, into `meshes`
    std::vector<std::shared_ptr<const PreparedMesh>> meshes;  // each one once
    std::size_t emitter_slots = 0;  // the size of LightTable::emitter_densities

    // Each of these is empty, or has an entry for each instance. A pose is null unless the mesh is
    // animated. Such an instance and its motion lack the posed arrays, which a device adds.
    std::vector<std::shared_ptr<const PosedMesh>> poses;
    std::vector<InstanceMotion> motions;
    std::vector<TransformKey> motion_keys;  // The motions point into this.

    // These have an entry for each object, in the order of the objects' ids.
    std::vector<SurfaceLabel> labels;
    std::vector<Affine> object_to_world;    // from the coordinates of its file
    std::vector<std::uint64_t> mesh_ids;    // Equal ones stand for the same file or shape.
    std::vector<InvisibilitySet> revealed;  // by its material overrides
    std::vector<Box> boxes;                 // in the world, around the box of its visible faces

    // These are around all faces, in the file's coordinates. A shadow catcher's box is empty, since
    // labels do not show it.
    std::vector<Box> labelled_bounds;

    // Rectangles and cubes may be joined into one mesh, with a material slot for each shape.
    std::vector<std::uint32_t> joined_slot_materials;
    std::vector<std::uint32_t> joined_materials, joined_labels;  // for each triangle of that mesh

    // Half the diagonal of the box around the objects, leaving out floors and walls.
    double radius = 1;
    std::vector<std::string> warnings;

    const PreparedMesh& mesh_of(std::size_t instance) const {
        return *meshes[instance_meshes[instance]];
    }

    // Returns false if the instance's file makes it wholly transparent, and no override reveals it.
    bool is_visible(std::size_t instance) const {
        const std::optional<Invisibility> cause = mesh_of(instance).invisibility;
        return !cause || revealed[instances[instance].label].has(*cause);
    }
    std::uint32_t material_in_slot(const Instance& instance, std::uint32_t slot) const {
        return instance.labels != nullptr ? joined_slot_materials[slot]
                                          : instance.first_material + slot;
    }
    // Returns the index of the object with this id, unless the table lacks it or gives it another
    // mesh.
    std::optional<std::size_t> find_object(std::uint32_t id, std::uint64_t mesh_id) const;

    const PosedMesh* pose_of(std::size_t instance) const {
        return poses.empty() ? nullptr : poses[instance].get();
    }

    // Returns a triangle as it stands at the middle of the shutter.
    Triangle triangle_of(std::size_t instance, std::uint32_t triangle) const {
        const PosedMesh* pose = pose_of(instance);
        return pose != nullptr ? pose->triangle(triangle) : mesh_of(instance).triangles[triangle];
    }

    // The first call of view() poses the animated meshes on the host. The other leaves them in
    // their reference poses.
    Geometry view() const;
    Geometry unposed_view() const;

    struct PosedOnHost {
        std::once_flag is_made;
        std::vector<Instance> instances;
        std::vector<InstanceMotion> motions;
    };
    std::shared_ptr<PosedOnHost> posed_on_host;  // null without poses
};

struct MaterialTable {
    std::vector<Material> bases;
    std::vector<MaterialDetail> details;
    std::vector<Texture> textures;
    std::vector<SharedImage> texture_images;  // Each texture has one of these two.
    std::vector<SharedArray> texture_arrays;
    std::vector<SharedArray> color_arrays;       // all that the details point into
    std::vector<MaterialParameters> parameters;  // for each material
    KernelFeatures features = 0;
    std::uint32_t shading_classes = 0;  // see SceneView
    bool depends_on_scale = false;      // some glass absorbs by distances in its file's units
    std::vector<std::string> warnings;

    bool has_panes = false;
    bool has_solid_panes = false;             // Some solid glass has transparent shadows.
    std::vector<std::uint32_t> solid_counts;  // for each object, its distinct solid glasses

    // The geometry depends on this part of the table alone.
    struct Layout {
        std::vector<std::uint32_t> first_materials;  // for each object
        std::vector<bool> emits, cuts_out;           // for each material

        bool operator==(const Layout&) const = default;
    };
    Layout layout;

    Materials view() const;
};

struct LightTable {
    std::vector<Light> lights;
    std::vector<std::uint32_t> cdf;
    std::uint32_t count = 0, intersectable = 0;  // see Lights
    std::vector<float> emitter_densities;
    float environment_probability = 0;
    std::vector<LightNode> nodes;
    std::vector<std::uint32_t> emitter_leaves;
    KernelFeatures features = 0;  // those of the lights and of interiors
};

// A snapshot never changes, so it can be rendered while its Scene is edited. Successive snapshots
// share the tables, meshes and images that stayed the same, and a device tells by their addresses
// which ones it already has.
struct SceneSnapshot {
    std::shared_ptr<const GeometryTable> geometry;
    std::shared_ptr<const MaterialTable> materials;
    std::shared_ptr<const LightTable> lights;
    Environment environment{};
    std::shared_ptr<const EnvironmentMap> environment_map;  // may be null
    std::shared_ptr<const LoadedTexture> backdrop;          // may be null

    // The view points into host memory, and is valid as long as the snapshot is.
    SceneView view() const { return view_with(geometry->view()); }
    SceneView view_with(const Geometry& own) const;

    KernelFeatures features() const {
        return materials->features | lights->features |
               (geometry->motions.empty() ? 0 : feature::motion);
    }

    // The memory that the scene takes, on the host or a device.
    std::uint64_t bytes() const;
};

// Returns the distance from `center` to the farthest visible vertex of the objects with these ids,
// or 1 if there is none. The ids must be sorted.
double subject_radius(const GeometryTable& geometry, Double3 center,
                      std::span<const std::uint32_t> ids);

}  // namespace raymill
