#include "render/geometry_gradients.h"

#include "base/profile_range.h"
#include "bvh/convert.h"
#include "loader/cdf.h"

namespace raymill {
namespace {

constexpr uint32_t kRowsWithCopies = kRowsOfFrame * kFrameCopies;

// The cameras' rows serve so many views at a time, so memory does not grow with the views.
constexpr std::size_t kViewsAtOnce = 64;

// Each kind of edge gets a quarter of a small image's paths. Edges are lines, so beyond 128 x 128
// pixels their samples grow with the image's sides, and not with its area.
uint32_t edge_samples_for(const RenderSettings& render) {
    const std::uint64_t width = render.width, height = render.height;
    const std::uint64_t pixels = std::min(width * height / 4, 16 * (width + height));
    return static_cast<uint32_t>(
        std::clamp<std::uint64_t>(pixels * render.samples, 4096, 1u << 30));
}

// Says which rows are whose. The cameras' come first.
struct RowLayout {
    RowLayout(const GeometryTable& geometry, const GeometryRequest& request, std::size_t views)
        : count(request.cameras ? static_cast<uint32_t>(views) * kRowsWithCopies : 0),
          instances(request.instances) {
        const auto frames = [&](const std::vector<bool>& wanted) {
            std::vector<uint32_t> rows;
            rows.reserve(wanted.size());
            for (const bool is_wanted : wanted)
                rows.push_back(is_wanted ? std::exchange(count, count + kRowsWithCopies) : kNoRow);
            return rows;
        };
        objects = frames(request.objects);
        lights = frames(request.lights);
        for (std::size_t i = 0; i < instances.size(); ++i) {
            const uint32_t rows = vertex_rows(geometry, i);
            instances[i].first_vertex_row = rows > 0 ? std::exchange(count, count + rows) : kNoRow;
        }
    }

    uint32_t vertex_rows(const GeometryTable& geometry, std::size_t instance) const {
        return instances[instance].vertex_count *
               (geometry.instances[instance].normals != nullptr ? 2 : 1);
    }

    bool moves(const GeometryTable& geometry, std::size_t index) const {
        const Instance& instance = geometry.instances[index];
        const auto is_wanted = [&](uint32_t label) { return objects[label] != kNoRow; };
        if (instance.labels != nullptr)
            return std::ranges::any_of(geometry.joined_labels, is_wanted);
        return is_wanted(instance.label) || instances[index].first_vertex_row != kNoRow;
    }

    uint32_t count;
    std::vector<uint32_t> objects, lights;
    std::vector<InstanceParameters> instances;
};

// An instance's share grows slowly with its edges. Those that move get most of the samples, unless
// the others get none.
std::vector<uint32_t> instance_cdf(const GeometryTable& geometry, const RowLayout& layout,
                                   bool with_still) {
    constexpr double kShareOfStill = 0.25;
    std::vector<double> weights;
    std::vector<bool> moves;
    std::array<double, 2> totals{};
    for (std::size_t i = 0; i < layout.instances.size(); ++i) {
        weights.push_back(std::pow(layout.instances[i].edge_count, 0.25));
        moves.push_back(layout.moves(geometry, i));
        totals[moves[i] ? 1 : 0] += weights[i];
    }
    for (std::size_t i = 0; i < weights.size(); ++i) {
        if (weights[i] > 0)
            weights[i] *= moves[i] ? (1 - kShareOfStill) / totals[1]
                                   : (with_still ? kShareOfStill / totals[0] : 0);
    }
    return build_cdf(weights);
}

std::vector<GeometryTerm> needed_terms(const SceneSnapshot& scene, const RenderSettings& render,
                                       const Adjoints& adjoints, bool outlines_move) {
    std::vector<GeometryTerm> terms;
    if (adjoints.has_labels()) terms.push_back(GeometryTerm::labels);
    if (adjoints.color == nullptr) return terms;
    terms.push_back(GeometryTerm::smooth);
    if (scene.geometry->instances.empty()) return terms;
    if (outlines_move) terms.push_back(GeometryTerm::outlines);
    if (render.bounces > 0 && scene.lights->count > 0) terms.push_back(GeometryTerm::shadows);
    const bool has_plain_sky = !scene.environment_map && largest(scene.environment.color) > 0;
    if (render.bounces > (has_plain_sky ? 0 : 1)) terms.push_back(GeometryTerm::surroundings);
    return terms;
}

FrameGradient frame_gradient(std::span<const Vec3> totals, uint32_t first, Double3 center,
                             float scale) {
    FrameGradient frame{center};
    for (uint32_t i = 0; first != kNoRow && i < kRowsWithCopies; ++i) {
        Double3& own = i % kRowsOfFrame == 3 ? frame.shift : frame.linear[i % kRowsOfFrame];
        own = own + to_double(totals[first + i]) * (1.0 / scale);
    }
    return frame;
}

// Holds a request's tables on the device.
class DeviceTables {
  public:
    explicit DeviceTables(DeviceArrays& arrays) : arrays_(arrays) {}

    template <class Entry>
    Entry* zeros(std::size_t count) {
        void* memory = held_.emplace_back(arrays_.allocate((count + 1) * sizeof(Entry))).data;
        arrays_.clear(memory, count * sizeof(Entry));
        return static_cast<Entry*>(memory);
    }

    template <class Entry>
    const Entry* upload(const std::vector<Entry>& table) {
        if (table.empty()) return nullptr;
        void* memory = held_.emplace_back(arrays_.allocate(table.size() * sizeof(Entry))).data;
        arrays_.copy(memory, table.data(), table.size() * sizeof(Entry));
        return static_cast<const Entry*>(memory);
    }

    std::vector<Vec3> download(const Vec3* rows, std::size_t count) {
        std::vector<Vec3> copy(count);
        if (count > 0) arrays_.copy(copy.data(), rows, count * sizeof(Vec3));
        return copy;
    }

  private:
    DeviceArrays& arrays_;
    std::vector<DeviceMemory> held_;
};

}  // namespace

double FrameGradient::change(const Affine& from, const Affine& to) const {
    const Affine difference{to.x - from.x, to.y - from.y, to.z - from.z,
                            to.position - from.position};
    const Affine back = from.inverse();
    const Affine field = difference * back;
    double total = dot(shift, difference.point(back.vector(center - from.position)));
    for (std::size_t row = 0; row < 3; ++row)
        total += dot(linear[row], {field.x[row], field.y[row], field.z[row]});
    return total;
}

std::optional<GeometryGradients> sum_geometry_gradients(
    const SceneSnapshot& scene, const SceneView& view, const BatchRequest& batch,
    const GeometryRequest& request, const GeometryKernels& kernels, const std::atomic<bool>& stop) {
    const ProfileRange range("differentiate geometry");
    const GeometryTable& geometry = *scene.geometry;
    const RenderSettings& render = batch.settings;
    const std::size_t views_at_once = std::min(kViewsAtOnce, batch.views.size());
    const RowLayout layout(geometry, request, views_at_once);
    bool meshes_move = false, lights_move = std::ranges::count(request.lights, true) > 0;
    for (std::size_t i = 0; i < geometry.instances.size(); ++i) {
        if (!layout.moves(geometry, i)) continue;
        meshes_move = true;
        lights_move = lights_move || geometry.instances[i].first_emitter != kNoEmitters;
    }
    const AdjointBounds bounds = request.images.bounds.get().of_one_sample(render.samples);
    const float scale = 1 / std::max({bounds.color, bounds.label, 1e-30f});

    DeviceTables tables(kernels.arrays);
    const GeometryView on_device{request.images.adjoints,
                                 {tables.zeros<FixedSum>(std::size_t{layout.count} * kSumsOfRow),
                                  scale, tables.zeros<Vec3>(layout.count), layout.count},
                                 tables.upload(layout.objects),
                                 tables.upload(layout.lights),
                                 request.cameras ? 0 : kNoRow,
                                 lights_move,
                                 tables.upload(layout.instances),
                                 tables.upload(instance_cdf(geometry, layout, request.cameras)),
                                 tables.upload(instance_cdf(geometry, layout, true)),
                                 static_cast<uint32_t>(scene.lights->lights.size()),
                                 edge_samples_for(render)};
    const std::vector<GeometryTerm> terms =
        needed_terms(scene, render, request.images.adjoints, meshes_move || request.cameras);

    GeometryGradients result;
    for (std::size_t first = 0; first < batch.views.size(); first += views_at_once) {
        const auto some = std::span(batch.views)
                              .subspan(first, std::min(views_at_once, batch.views.size() - first));
        const BatchRequest part{render, {some.begin(), some.end()}};
        for (ViewGroup& group : group_views(part, geometry.origin)) {
            DeviceTables own(kernels.arrays);
            group.params.views = own.upload(group.views);
            for (const GeometryTerm term : terms) {
                const std::uint64_t count = samples_of(term, on_device, group.params);
                for (std::uint64_t done = 0; done < count && !stop;
                     done += kernels.samples_per_launch) {
                    const auto now = static_cast<uint32_t>(
                        std::min<std::uint64_t>(kernels.samples_per_launch, count - done));
                    kernels.add_samples({view, group.params, on_device, term, done, now});
                    kernels.flush(on_device.rows);
                    // Waiting keeps the host from running ahead, so that it can stop soon.
                    if (now == kernels.samples_per_launch)
                        tables.download(on_device.rows.totals, 1);
                }
            }
            const uint32_t rows = request.cameras ? group.params.view_count * kRowsWithCopies : 0;
            const std::vector<Vec3> totals =
                tables.download(on_device.rows.totals, std::max(rows, 1u));
            if (stop) return std::nullopt;
            kernels.arrays.clear(on_device.rows.totals, rows * sizeof(Vec3));
            for (uint32_t i = 0; i < rows; i += kRowsWithCopies) {
                const CameraDescription& camera = group.first[i / kRowsWithCopies].camera;
                result.cameras.push_back(
                    frame_gradient(totals, i, camera.camera_to_world.position, scale));
            }
        }
    }

    const std::vector<Vec3> totals = tables.download(on_device.rows.totals, layout.count);
    for (std::size_t i = 0; i < layout.objects.size(); ++i) {
        const Double3 center = geometry.origin + to_double(geometry.labels[i].center);
        result.objects.push_back(frame_gradient(totals, layout.objects[i], center, scale));
    }
    for (const uint32_t first : layout.lights)
        result.lights.push_back(frame_gradient(totals, first, geometry.origin, scale));
    for (std::size_t i = 0; i < layout.instances.size(); ++i) {
        std::vector<Vec3>& own = result.vertices.emplace_back(layout.vertex_rows(geometry, i));
        for (std::size_t row = 0; row < own.size(); ++row)
            own[row] = totals[layout.instances[i].first_vertex_row + row] / scale;
    }
    return result;
}

}  // namespace raymill
