#include "python/array_store.h"

#include "assets/mesh.h"
#include "base/file.h"
#include "base/text.h"
#include "job/format/grammar.h"

namespace raymill {
namespace {

// Returns an array that has only its size.
FloatArray layout_for(const ValueKey& key, const CallerArray& array) {
    const std::vector<std::size_t>& shape = array.shape;
    if (key.kind == ValueKey::Kind::vertex_colors) {
        if (shape.size() != 2 || shape[0] == 0 || shape[1] != 3)
            array.refuse_shape("[vertices, 3]");
        check_count(shape[0], kMaxVertices, "vertices");
        return {1, static_cast<uint32_t>(shape[0])};
    }
    using Kind = PropertyInfo::Kind;
    const Kind kind = key.property != nullptr ? key.property->kind : Kind::color;
    if (kind == Kind::normal_map && shape == std::vector<std::size_t>{3}) return {1, 1};
    const std::size_t channels =
        shape.size() == 3 ? shape[2] : (shape.size() == 2 && kind == Kind::number ? 1 : 0);
    const bool fits =
        channels == 1 ? kind != Kind::normal_map : channels == 3 && kind != Kind::number;
    if (!fits || array.size() == 0)
        array.refuse_shape(kind == Kind::number ? "[height, width, 1]" : "[height, width, 3]");
    check_image_size(static_cast<std::int64_t>(shape[1]), static_cast<std::int64_t>(shape[0]));
    return {static_cast<uint32_t>(shape[1]), static_cast<uint32_t>(shape[0])};
}

void require_in_range(const FloatArray& array, double most) {
    if (array.least >= 0 && array.most <= most) return;
    throw InputError(fmt::format("must have values from 0 to {:g}, but has {:g}; clamp them", most,
                                 array.least < 0 ? array.least : array.most));
}

}  // namespace

void require_finite(const RowSummary& summary) {
    if (summary.not_finite > 0)
        throw InputError(
            fmt::format("has a NaN or an infinity in {}", count_of(summary.not_finite, "place")));
}

void ArrayStore::start_call() {
    by_version_.start_call();
    from_host_.start_call();
    converted_.start_call();
    maps_.start_call();
}

SharedArray ArrayStore::take(const ValueKey& key, const CallerArray& array) {
    const bool is_normal_map =
        key.property != nullptr && key.property->kind == PropertyInfo::Kind::normal_map;
    const FloatArray layout = layout_for(key, array);
    const auto make = [&] { return convert(array, layout, is_normal_map); };
    const std::string_view bytes(static_cast<const char*>(array.address.data),
                                 array.size() * sizeof(float));
    const auto by_contents = [&] {
        if (array.address.ordinal != kHost) return make();
        return from_host_.get({hash_bytes(bytes), array.shape, is_normal_map}, make);
    };
    SharedArray taken =
        array.version == 0 ? by_contents() : by_version_.get(array.version, by_contents);

    const bool is_light = key.kind == ValueKey::Kind::environment_image;
    require_in_range(
        *taken,
        is_light ? kLargest : (key.property == nullptr || is_normal_map ? 1 : key.property->most));
    return taken;
}

// One pass over an array checks, converts and hashes it. So on a GPU, an unchanged array is known
// only after its conversion, which is then dropped.
SharedArray ArrayStore::convert(const CallerArray& array, FloatArray layout, bool is_normal_map) {
    const DeviceMemory source = device_.bring(array.address, array.size() * sizeof(float));
    const DeviceMemory rows = device_.allocate(layout.size() * sizeof(Vec4));
    const RowSummary summary =
        device_.convert({static_cast<const float*>(source.data), layout.size(),
                         static_cast<uint32_t>(array.size() / layout.size()),
                         static_cast<Vec4*>(rows.data), is_normal_map ? kNormalMapShift : Vec3{}});
    require_finite(summary);
    return converted_.get({summary.hash, array.shape, is_normal_map}, [&] {
        return std::make_shared<const FloatArray>(
            FloatArray{layout.width, layout.height, static_cast<const Vec4*>(rows.data), rows.owner,
                       summary.least, summary.most,
                       static_cast<float>(summary.total / static_cast<double>(array.size()))});
    });
}

std::shared_ptr<const EnvironmentMap> ArrayStore::map_of(const SharedArray& image) {
    return maps_.get(
        image, [&] { return std::make_shared<const EnvironmentMap>(device_.make_map(*image)); });
}

}  // namespace raymill
