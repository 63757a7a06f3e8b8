#include "python/geometry_backward.h"

#include "python/in_parallel.h"
#include "python/vertex_gradients.h"

namespace raymill {
namespace {

void list_numbers(Json& value, std::vector<Json*>& numbers) {
    if (!value.is_array()) return numbers.push_back(&value);
    for (Json& each : value) list_numbers(each, numbers);
}

// Adds the derivative of `loss`, which is 0 at first, for each number of `value`. At the end of its
// range a number has a one-sided difference. One that cannot change, like a matrix's last row, has
// none.
template <class Loss>
void add_derivatives(Json& value, const Loss& loss, std::span<float> gradient) {
    std::vector<Json*> numbers;
    list_numbers(value, numbers);
    for (std::size_t i = 0; i < std::min(numbers.size(), gradient.size()); ++i) {
        const Json own = *numbers[i];
        const double step = 1e-7 + 1e-9 * std::abs(own.get<double>());
        double total = 0, sides = 0;
        for (const double signed_step : {step, -step}) {
            *numbers[i] = own.get<double>() + signed_step;
            try {
                total += loss() / signed_step;
                ++sides;
            } catch (const InputError&) {
            }
        }
        *numbers[i] = own;
        if (sides > 0) gradient[i] += static_cast<float>(total / sides);
    }
}

// What looks straight up or down spins about its axis at the least move. This leaves that out.
Affine without_spin(const Affine& before, Affine after) {
    if (length(after.x - before.x) < 1e-3 * length(before.x)) return after;
    const Double3 axis = normalize(after.z);
    after.x = before.x - axis * dot(axis, before.x);
    after.y = before.y - axis * dot(axis, before.y);
    return after;
}

bool has_linear_lens(const Lens& lens) {
    const bool is_distorted = std::ranges::any_of(lens.distortion, [](double k) { return k != 0; });
    return (lens.model == Projection::pinhole || lens.model == Projection::orthographic) &&
           !is_distorted && lens.aperture_radius == 0;
}

// With a linear lens, a change of K moves each pixel's ray as an affine map of the camera would.
Affine pixels_to_camera(const Lens& lens) {
    if (!has_linear_lens(lens)) return {};
    const Double3 center{lens.cx, lens.cy, 0};
    const bool is_pinhole = lens.model == Projection::pinhole;
    return Affine{{lens.fx, 0, 0},
                  {lens.skew, lens.fy, 0},
                  Double3{0, 0, 1} + (is_pinhole ? center : Double3{}),
                  is_pinhole ? Double3{} : center}
        .inverse();
}

void require_linear_lens(const std::string& key, const Lens& lens) {
    const std::string name = ValueKey(key).path[1];
    if ((name == "fov_x" || name == "K" || name == "ortho_width") && !has_linear_lens(lens))
        throw InputError(key +
                         ": has a gradient only for a pinhole or an orthographic camera, without "
                         "distortion or an aperture");
}

KeyPath entry_with(const ValueKey& key) {
    return {key.path.begin(), key.path.begin() + (key.path[0] == "camera" ? 1 : 2)};
}

template <class Entry>
auto& value_in(Entry& entry, const std::string& key) {
    const auto found = std::ranges::find_if(
        entry.values, [&](const GivenValue& value) { return value.key.text == key; });
    if (found == entry.values.end())
        throw InputError(key + ": has no gradient, because its value is not a number or an array");
    return *found;
}

// An object that is disabled has none.
std::optional<std::size_t> label_of_object(const LoadedScene& scene, const std::string& name) {
    for (std::size_t i = 0; i < scene.record->objects.size(); ++i) {
        if (scene.record->objects[i].description->name == name) return i;
    }
    return std::nullopt;
}

// Takes the gradients of one batch's frames to the keys.
struct PoseChain {
    const GeometryBackward::Scene& scene;
    const SceneOverlay& overlay;
    const SceneSync& sync;
    const BatchRequest& batch;
    const GeometryGradients& gradients;

    double change_by_camera(std::size_t index, const CameraDescription& moved) const {
        const CameraDescription& own = batch.views[index].camera;
        const Affine pose = without_spin(own.camera_to_world, moved.camera_to_world);
        double total = gradients.cameras[index].change(
            own.camera_to_world * pixels_to_camera(own.lens), pose * pixels_to_camera(moved.lens));
        for (const LightDescription& light : scene.overlaid.description->lights) {
            if (!light.rides_on_camera || !light.is_enabled) continue;
            const Affine before = sync.light_in_world(light, own.camera_to_world).pose;
            total += gradients.lights[light.parameter].change(
                before, without_spin(before, sync.light_in_world(light, pose).pose));
        }
        return total;
    }

    void add_for_cameras(const std::string& key, std::vector<float>& gradient) const {
        const std::size_t views = scene.cameras.is_by_view(key) ? scene.cameras.count() : 1;
        const std::size_t size = gradient.size() / views;
        std::vector<float> by_view(size * batch.views.size());
        for_each_view(batch.views.size(), [&](std::size_t i) {
            const std::size_t view = batch.views[i].image;
            Json keys = scene.cameras.keys_of(view);
            add_derivatives(
                keys.at(key),
                [&] { return change_by_camera(i, scene.camera(scene.overlaid, view, keys)); },
                std::span(by_view).subspan(i * size, size));
        });
        for (std::size_t i = 0; i < by_view.size(); ++i)
            gradient[batch.views[i / size].image % views * size + i % size] += by_view[i];
    }

    void add_for_scene_camera(const std::string& key, std::vector<float>& gradient) const {
        OverlaidScene moved = scene.overlaid;
        const auto loss = [&] {
            double total = 0;
            for (std::size_t i = 0; i < batch.views.size(); ++i) {
                const std::size_t view = batch.views[i].image;
                total +=
                    change_by_camera(i, scene.camera(moved, view, scene.cameras.keys_of(view)));
            }
            return total;
        };
        add_derivatives(value_in(moved.given.entries.at({"camera"}), key).json, loss, gradient);
    }

    void add_for_object_or_light(const ValueKey& key, std::vector<float>& gradient) const {
        const KeyPath entry = entry_with(key);
        GivenEntry moved = scene.overlaid.given.entries.at(entry);
        GivenValue& value = value_in(moved, key.text);
        const bool is_light = entry[0] == "lights";
        const std::optional<std::size_t> label = label_of_object(scene.loaded, entry[1]);
        const auto pose = [&]() -> std::optional<Affine> {
            const OverlaidEntry own = overlay.read_again(scene.overlaid, entry, moved);
            if (own.object && label) return own.object->placement;
            if (!own.light || !own.light->is_enabled) return std::nullopt;
            return sync.light_in_world(*own.light, batch.views[0].camera.camera_to_world).pose;
        };
        const std::optional<Affine> before = pose();
        if (!before) return;
        const auto loss = [&] {
            return is_light ? gradients.lights[value.parameter].change(
                                  *before, without_spin(*before, pose().value()))
                            : gradients.objects[label.value()].change(*before, pose().value());
        };
        add_derivatives(value.json, loss, gradient);
    }
};

}  // namespace

GeometryRequest GeometryBackward::request_for(const Scene& scene, const GeometryTable& geometry,
                                              const HostGradients& of_values,
                                              bool wants_cameras) const {
    GeometryRequest request{{},
                            std::vector<bool>(geometry.labels.size()),
                            std::vector<bool>(scene.overlaid.given.last_parameter + 1),
                            wants_cameras,
                            std::vector<InstanceParameters>(geometry.instances.size())};
    for (const auto& wanted : of_values) {
        const ValueKey key(wanted.first);
        if (key.path[0] == "camera") request.cameras = true;
        if (key.path[0] == "lights")
            request.lights[value_in(scene.overlaid.given.entries.at(entry_with(key)), key.text)
                               .parameter] = true;
        const auto label =
            key.path[0] == "objects" ? label_of_object(scene.loaded, key.path[1]) : std::nullopt;
        if (!label) continue;
        if (scene.loaded.record->objects[*label].description->place)
            throw InputError(
                key.text +
                R"(: has no gradient, because the object's "place" decides where it is; give it an "object_to_world")");
        if (key.kind == ValueKey::Kind::pose) request.objects[*label] = true;
        for (std::size_t i = 0; key.kind != ValueKey::Kind::pose && i < geometry.instances.size();
             ++i) {
            if (geometry.instances[i].labels == nullptr && geometry.instances[i].label == *label)
                request.instances[i].vertex_count =
                    static_cast<uint32_t>(geometry.mesh_of(i).vertex_sources.size());
        }
    }
    for (const LightDescription& light : scene.overlaid.description->lights) {
        if (request.cameras && light.rides_on_camera) request.lights[light.parameter] = true;
    }
    return request;
}

void GeometryBackward::add_edges(const GeometryTable& geometry, GeometryRequest& request) {
    edges_.drop_expired();
    for (std::size_t i = 0; i < geometry.instances.size(); ++i) {
        const std::shared_ptr<const PreparedMesh>& mesh =
            geometry.meshes[geometry.instance_meshes[i]];
        const PosedMesh* pose = geometry.pose_of(i);
        std::shared_ptr<const void> owner = mesh;
        if (pose != nullptr && pose->moved()) owner = pose->moved();
        std::shared_ptr<EdgeTable> table = edges_.find(owner);
        if (!table) {
            const std::vector<EdgeSlot> slots =
                meshes_.topology_of(mesh)->edge_slots(positions_of_instance(geometry, i));
            const std::size_t bytes = slots.size() * sizeof(EdgeSlot);
            table = std::make_shared<EdgeTable>(EdgeTable{renderer_.arrays().allocate(bytes + 1),
                                                          static_cast<uint32_t>(slots.size())});
            if (bytes > 0) renderer_.arrays().copy(table->memory.data, slots.data(), bytes);
            edges_.add(owner, table);
        }
        request.instances[i].edges = static_cast<const EdgeSlot*>(table->memory.data);
        request.instances[i].edge_count = table->count;
    }
}

void GeometryBackward::add(const Scene& scene, const SceneSync& sync,
                           const Renderer::SharedSnapshot& snapshot, const BatchRequest& batch,
                           const ImageGradients& images, HostGradients& of_values,
                           HostGradients& of_cameras, const std::atomic<bool>& stop) {
    for (const FrameView& view : batch.views) {
        for (const auto& wanted : of_cameras)
            require_linear_lens("cameras." + wanted.first, view.camera.lens);
        for (const auto& wanted : of_values) {
            if (wanted.first.starts_with("camera."))
                require_linear_lens(wanted.first, view.camera.lens);
        }
    }
    const GeometryTable& geometry = *snapshot->geometry;
    GeometryRequest request = request_for(scene, geometry, of_values, !of_cameras.empty());
    request.images = images;
    if (images.adjoints.color != nullptr) add_edges(geometry, request);
    const std::optional<GeometryGradients> gradients =
        renderer_.differentiate_geometry(snapshot, batch, request, stop);
    if (!gradients) throw Interrupted();

    const PoseChain chain{scene, overlay_, sync, batch, *gradients};
    for (auto& wanted : of_cameras) chain.add_for_cameras(wanted.first, wanted.second);
    for (auto& [text, gradient] : of_values) {
        const ValueKey key(text);
        if (key.path[0] == "camera") {
            chain.add_for_scene_camera(text, gradient);
        } else if (key.kind == ValueKey::Kind::pose) {
            chain.add_for_object_or_light(key, gradient);
        } else if (const std::optional<std::size_t> label =
                       label_of_object(scene.loaded, key.path[1])) {
            const std::vector<Vec3> rows = gradient_of_vertices(
                geometry, *label, *scene.loaded.record->objects[*label].description, *gradients,
                meshes_);
            for (std::size_t i = 0; i < gradient.size(); ++i)
                gradient[i] += component(rows[i / 3], static_cast<uint32_t>(i % 3));
        }
    }
}

}  // namespace raymill
