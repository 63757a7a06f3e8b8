#include "assets/gltf/zero_tail.h"

#include "assets/gltf/accessor.h"
#include "base/failed_download.h"

namespace raymill::gltf {
namespace {

// One degenerate triangle may be the exporter's doing, so it takes two to prove damage.
constexpr std::uint64_t kDamagedIndices = 6;
constexpr std::uint64_t kDamagedPositions = 3;
constexpr std::uint64_t kSuspectVertices = 16;
constexpr std::uint64_t kSuspectCompressedBytes = 64;

// The last elements of an array, which lie wholly within a zero tail.
struct ZeroedElements {
    std::uint64_t count = 0;
    bool is_whole_array = false;
    std::string prefix;  // names the buffer's file at the start of a message

    [[noreturn]] void refuse() const { throw InputError(prefix + zero_bytes_error().what()); }
    void warn(AssetContents& asset) const { asset.warn(prefix + kMayBeIncomplete); }
};

// `offset` is that of the first element in the view.
ZeroedElements zeroed_in_view(const Document& document, const Value& view, std::uint64_t offset,
                              std::uint64_t count, std::uint64_t stride) {
    // meshoptimizer's decoders notice damage themselves.
    if (view.extension("EXT_meshopt_compression")) return {};
    const auto tail = document.zero_tails().find(view["buffer"].index_in(document["buffers"]));
    if (tail == document.zero_tails().end()) return {};
    const auto& [start, file] = tail->second;
    const std::uint64_t first = view["byteOffset"].natural_or(0) + offset;
    const std::uint64_t intact = start > first ? (start - first + stride - 1) / stride : 0;
    return {count - std::min(count, intact), intact == 0, file.empty() ? "" : file + ": "};
}

ZeroedElements zeroed_in_accessor(const Document& document, const Value& reference) {
    if (!reference) return {};
    const Value accessor = document.follow(reference, "accessors");
    if (!accessor["bufferView"] || accessor["sparse"]) return {};
    const Value view = document.follow(accessor["bufferView"], "bufferViews");
    const std::uint64_t stride = view["byteStride"].natural_or(0);
    return zeroed_in_view(document, view, accessor["byteOffset"].natural_or(0),
                          accessor["count"].natural(),
                          stride > 0 ? stride : element_size(accessor));
}

// Returns the box that an accessor declares, or nothing if it declares no usable one.
std::optional<Box> declared_bounds(const Value& accessor) {
    if (!accessor["min"] || !accessor["max"]) return std::nullopt;
    try {
        const auto low = accessor["min"].numbers_or<3>({});
        const auto high = accessor["max"].numbers_or<3>({});
        const Box box{{low[0], low[1], low[2]}, {high[0], high[1], high[2]}};
        return largest(box.low - box.high) > 0 ? std::nullopt : std::optional(box);
    } catch (const InputError&) {
        return std::nullopt;
    }
}

void check_zeroed_positions(const Document& document, const Value& reference,
                            AssetContents& asset) {
    const ZeroedElements zeroed = zeroed_in_accessor(document, reference);
    if (zeroed.count < kDamagedPositions) return;
    if (const std::optional<Box> box = declared_bounds(document.follow(reference, "accessors"))) {
        const bool has_extent = largest(box->size()) > 0;
        if (box->nearest_to_origin() != Double3{} || (zeroed.is_whole_array && has_extent))
            zeroed.refuse();
        if (zeroed.is_whole_array) return;  // The file says that they are all zeros.
    }
    if (zeroed.count >= kSuspectVertices) zeroed.warn(asset);
}

}  // namespace

void check_primitive_for_zero_tail(const Document& document, const Value& primitive,
                                   AssetContents& asset) {
    if (document.zero_tails().empty()) return;
    if (const Value draco = primitive.extension("KHR_draco_mesh_compression")) {
        const Value view = document.follow(draco["bufferView"], "bufferViews");
        const ZeroedElements bytes =
            zeroed_in_view(document, view, 0, view["byteLength"].natural(), 1);
        if (bytes.count >= kSuspectCompressedBytes) bytes.warn(asset);
        return;
    }
    const ZeroedElements indices = zeroed_in_accessor(document, primitive["indices"]);
    if (indices.count >= kDamagedIndices) indices.refuse();
    const Value attributes = primitive["attributes"];
    check_zeroed_positions(document, attributes["POSITION"], asset);
    // Exporters fill a whole array with zeros if the mesh lacks that attribute.
    for (const char* name : {"NORMAL", "TEXCOORD_0"}) {
        const ZeroedElements zeroed = zeroed_in_accessor(document, attributes[name]);
        if (zeroed.count >= kSuspectVertices && !zeroed.is_whole_array) zeroed.warn(asset);
    }
}

void check_skin_for_zero_tail(const Document& document, const Value& skin, AssetContents& asset) {
    if (document.zero_tails().empty()) return;
    const ZeroedElements matrices = zeroed_in_accessor(document, skin["inverseBindMatrices"]);
    if (matrices.count > 0) matrices.warn(asset);
}

}  // namespace raymill::gltf
