#include "assets/stl/stl.h"

#include <fmt/core.h>

#include <numeric>

#include "assets/polygon.h"
#include "assets/scalar.h"
#include "base/failed_download.h"
#include "base/text.h"

namespace raymill {
namespace {

constexpr std::size_t kHeaderBytes = 84;
constexpr std::size_t kFacetBytes = 50;

std::uint64_t claimed_facets(std::string_view bytes, std::endian order) {
    return read_unaligned<std::uint32_t>(bytes.data() + kHeaderBytes - 4, order);
}

// Many binary files start with "solid" too, but no text has a zero byte.
bool is_ascii_stl(std::string_view bytes) {
    std::string_view start = bytes.substr(0, 1024);
    start.remove_suffix(count_trailing_zeros(start));
    // Zeros at the end of the first kilobyte count against text, unless they run to the file's end.
    const bool is_cut = start.size() < std::min<std::size_t>(bytes.size(), 1024);
    return lowercase(trim(without_byte_order_mark(bytes)).substr(0, 5)) == "solid" &&
           start.find('\0') == std::string_view::npos &&
           (!is_cut || start.size() + count_trailing_zeros(bytes) == bytes.size());
}

bool is_plain_text(std::string_view bytes) {
    return std::ranges::all_of(bytes.substr(0, 1024), [](unsigned char c) {
        return c >= ' ' || (c >= '\t' && c <= '\r');
    });
}

struct BinaryStl {
    std::endian order;
    std::uint64_t facets;
};

BinaryStl read_binary_header(std::string_view start, std::uint64_t file_size) {
    const auto refuse = [&](const std::string& cause) {
        if (!is_plain_text(start)) return InputError(cause);
        return InputError("is not an STL file: it is text that starts with " +
                          excerpt(trim(start)) + " instead of \"solid\"");
    };
    if (start.size() < kHeaderBytes) throw refuse("is truncated within its header");
    const std::uint64_t room = (file_size - kHeaderBytes) / kFacetBytes;
    const bool big_endian = claimed_facets(start, std::endian::little) > room &&
                            claimed_facets(start, std::endian::big) == room;
    const std::endian order = big_endian ? std::endian::big : std::endian::little;
    // A count of 0 means that the facets fill the file, because a program that writes to a pipe
    // cannot go back to fill in the count.
    const std::uint64_t count =
        claimed_facets(start, order) == 0 ? room : claimed_facets(start, order);
    if (count > room) {
        throw refuse(fmt::format("is truncated: it has {} of the {} triangles that it declares",
                                 room, count));
    }
    check_count(3 * count, kMaxVertices, "vertices");
    return {order, count};
}

Asset read_binary(std::string_view bytes) {
    const BinaryStl header = read_binary_header(bytes, bytes.size());
    const std::endian order = header.order;
    const std::uint64_t count = header.facets;
    const std::size_t zeroed_facets =
        count_trailing_zeros(bytes.substr(kHeaderBytes, count * kFacetBytes)) / kFacetBytes;
    if (zeroed_facets > 1) throw zero_bytes_error();
    Mesh mesh;
    for (std::uint32_t i = 0; i < count; ++i) {
        const auto number = [&](std::size_t k) {
            return read_unaligned<float>(bytes.data() + kHeaderBytes + i * kFacetBytes + 4 * k,
                                         order);
        };
        for (std::size_t k = 3; k < 12; k += 3)
            mesh.positions.push_back({number(k), number(k + 1), number(k + 2)});
        mesh.faces.push_back({3 * i, 3 * i + 1, 3 * i + 2});
    }
    Asset asset = Asset::of(std::move(mesh));
    if (zeroed_facets > 0) asset.warn(kMayBeIncomplete);  // It may be one degenerate facet.
    return asset;
}

Asset read_ascii(std::string_view text) {
    const std::size_t zeros = count_trailing_zeros(text);
    text.remove_suffix(zeros);
    const auto refuse = [&](const std::string& cause) {
        return zeros > 0 ? zero_bytes_error() : InputError(cause);
    };
    Mesh mesh;
    std::vector<std::uint32_t> loop;
    bool in_facet = false;
    bool in_solid = false;
    const auto number = [&] {
        const std::string_view word = take_word(text);
        if (word.empty()) throw refuse("is truncated within a facet");
        const auto value = parse_coordinate(word);
        if (!value) throw refuse("has " + excerpt(word) + " where a number should be");
        return *value;
    };
    for (std::string word = lowercase(take_word(text)); !word.empty();
         word = lowercase(take_word(text))) {
        if (word == "solid" || word == "endsolid") {
            in_solid = word == "solid";
            take_line(text);  // skips the solid's name, which may be any words
        } else if (word == "facet" || word == "endfacet") {
            in_facet = word == "facet";
        } else if (word == "vertex") {
            loop.push_back(static_cast<std::uint32_t>(mesh.positions.size()));
            mesh.positions.push_back({number(), number(), number()});
            check_count(mesh.positions.size(), kMaxVertices, "vertices");
        } else if (word == "endloop") {
            add_polygon(mesh, loop);
            loop.clear();
        } else if (word.find('\0') != std::string::npos && (in_facet || in_solid)) {
            throw zero_bytes_error();
        }
    }
    if (in_facet || in_solid) throw refuse("is truncated: it has no \"endsolid\"");
    Asset asset = Asset::of(std::move(mesh));
    // One zero may end a C string. More of them may stand in place of further solids.
    if (zeros > 1) asset.warn(kMayBeIncomplete);
    return asset;
}

}  // namespace

void check_stl_header(std::string_view start, std::uint64_t file_size) {
    // `start` may be all blanks, before a "solid" that lies further on.
    if (!is_ascii_stl(start) && !trim(start).empty()) read_binary_header(start, file_size);
}

Asset load_stl(std::string_view bytes) {
    return is_ascii_stl(bytes) ? read_ascii(trim(without_byte_order_mark(bytes)))
                               : read_binary(bytes);
}

}  // namespace raymill
