#include "assets/stl/stl.h"

#include <fmt/core.h>

#include <numeric>

#include "assets/polygon.h"
#include "assets/scalar.h"
#include "base/error.h"
#include "base/text.h"

namespace raymill {
namespace {

constexpr std::size_t kHeaderBytes = 84;
constexpr std::size_t kFacetBytes = 50;

std::uint64_t claimed_facets(std::string_view bytes, std::endian order) {
    return read_unaligned<std::uint32_t>(bytes.data() + kHeaderBytes - 4, order);
}

Mesh read_binary(std::string_view bytes) {
    if (bytes.size() < kHeaderBytes) throw InputError("is truncated within its header");
    const std::uint64_t room = (bytes.size() - kHeaderBytes) / kFacetBytes;
    const bool big_endian = claimed_facets(bytes, std::endian::little) > room &&
                            claimed_facets(bytes, std::endian::big) == room;
    const std::endian order = big_endian ? std::endian::big : std::endian::little;
    // A count of 0 means that the facets fill the file, because a program that writes to a pipe
    // cannot go back to fill in the count.
    const std::uint64_t count =
        claimed_facets(bytes, order) == 0 ? room : claimed_facets(bytes, order);
    if (count > room) {
        throw InputError(fmt::format("is truncated: it has {} of the {} triangles that it declares",
                                     room, count));
    }
    check_count(3 * count, kMaxVertices, "vertices");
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
    return mesh;
}

Mesh read_ascii(std::string_view text) {
    Mesh mesh;
    std::vector<std::uint32_t> loop;
    bool in_facet = false;
    bool in_solid = false;
    const auto number = [&] {
        const std::string_view word = take_word(text);
        if (word.empty()) throw InputError("is truncated within a facet");
        const auto value = parse_coordinate(word);
        if (!value) throw InputError("has " + excerpt(word) + " where a number should be");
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
        }
    }
    if (in_facet || in_solid) throw InputError("is truncated: it has no \"endsolid\"");
    return mesh;
}

}  // namespace

Asset load_stl(std::string_view bytes) {
    // Many binary files start with "solid" too, but no text has a zero byte.
    const std::string_view text = trim(without_byte_order_mark(bytes));
    const bool ascii = lowercase(text.substr(0, 5)) == "solid" &&
                       bytes.substr(0, 1024).find('\0') == std::string_view::npos;
    return Asset::of(ascii ? read_ascii(text) : read_binary(bytes));
}

}  // namespace raymill
