// Assimp's OFF reader is not used, because it goes wrong in silence: it accepts a truncated file,
// clamps indices that are out of range, and drops face colours and polygons of ten corners or more.
#include "assets/off/off.h"

#include <fmt/core.h>

#include "assets/polygon.h"
#include "base/failed_download.h"
#include "base/text.h"

namespace raymill {
namespace {

// Removes lines from `text` up to the first that holds more than a comment, and returns that line
// without its comment. Returns an empty string at the end of the text.
std::string_view take_off_line(std::string_view& text) {
    while (!text.empty()) {
        const std::string_view line = take_line(text);
        if (line.find('\0') != std::string_view::npos) throw zero_bytes_error();
        std::size_t comment = line.find('#');
        while (comment != std::string_view::npos && comment > 0 && line[comment - 1] == '.')
            comment = line.find('#', comment + 1);  // "1.#INF" is a number
        if (const std::string_view values = trim(line.substr(0, comment)); !values.empty())
            return values;
    }
    return {};
}

struct OffHeader {
    bool has_uvs = false;
    bool has_colors = false;
    bool has_normals = false;
    bool homogeneous = false;
    std::uint64_t dimensions = 3;
    std::uint64_t vertices = 0;
    std::uint64_t faces = 0;
    std::string_view rest_of_line;  // what follows the count of faces
};

// Removes the header from `text`. Returns nothing if the text ends within the header.
std::optional<OffHeader> take_off_header(std::string_view& text) {
    std::string_view line = take_off_line(text);
    OffHeader header;
    bool has_dimensions = false;
    // The keyword is optional. Many ModelNet files have no blank after it, as in "OFF490 518 0".
    if (const std::size_t keyword = lowercase(line.substr(0, 9)).find("off");
        keyword != std::string::npos) {
        const std::string_view prefix = line.substr(0, keyword);
        if (prefix.find_first_not_of("STCN4n") != std::string_view::npos)
            throw InputError("is not an OFF file: it starts with " + excerpt(line));
        const auto has = [&](char letter) { return prefix.find(letter) != std::string_view::npos; };
        header = {has('S'), has('C'), has('N'), has('4')};
        has_dimensions = has('n');
        line = trim(line.substr(keyword + 3));
        if (line.starts_with("BINARY")) throw InputError("is a binary OFF file; save it as ASCII");
    }
    for (std::uint64_t* count : {&header.dimensions, &header.vertices, &header.faces}) {
        if (count == &header.dimensions && !has_dimensions) continue;
        if (trim(line).empty()) line = take_off_line(text);
        const std::string_view word = take_word(line);
        if (word.empty()) return std::nullopt;
        const auto number = parse_number<std::uint64_t>(word);
        if (!number) {
            throw InputError("is not an OFF file: it has " + excerpt(word) +
                             " where a count should be");
        }
        *count = *number;
    }
    if (header.dimensions != 2 && header.dimensions != 3)
        throw InputError(fmt::format("has {} dimensions; a mesh has 2 or 3", header.dimensions));
    check_count(header.vertices, kMaxVertices, "vertices");
    check_count(header.faces, kMaxTriangles, "faces");
    header.rest_of_line = line;
    return header;
}

// The sRGB colours of vertices or of faces. They run from 0 to 1, or from 0 to 255 if any component
// reaches 2. An entry that has no colour is light grey.
class OffColors {
  public:
    void set(std::size_t index, Double3 color) {
        stored_.resize(index + 1);
        stored_[index] = color;
        if (largest(color) >= 2) scale_ = 1.0 / 255;
    }
    bool empty() const { return stored_.empty(); }
    Float4 linear(std::size_t index) const {
        if (index >= stored_.size() || !stored_[index]) return {0.8f, 0.8f, 0.8f, 1};
        return linear_color(stored_[index].value_or(Double3{}) * scale_);
    }

  private:
    std::vector<std::optional<Double3>> stored_;
    double scale_ = 1;
};

// As a rule, each vertex and each face has a line, whose length tells whether it has a colour. Some
// files break their lines anywhere or nowhere, and their faces then have no colours.
enum class OffLayout { lines, words };

class OffLoader {
  public:
    OffLoader(std::string_view text, OffLayout layout) : text_(text), layout_(layout) {
        const std::optional<OffHeader> header = take_off_header(text_);
        if (!header) throw InputError("is truncated within its header");
        header_ = *header;
        line_ = header_.rest_of_line;
    }

    bool has_data_on_header_line() const {
        std::string_view words = header_.rest_of_line;
        take_word(words);  // skips the count of edges
        return parse_coordinate(take_word(words)) && !trim(words).empty();
    }

    Asset load() {
        if (header_.faces == 0 && header_.vertices > 0)
            throw InputError("has points but no faces; raymill renders meshes, not point clouds");
        if (layout_ == OffLayout::words) next_word();  // skips the count of edges
        for (std::uint64_t i = 0; i < header_.vertices; ++i) read_vertex(i);
        for (std::uint64_t i = 0; i < header_.faces; ++i) read_face(i);
        add_colors();
        Asset asset = Asset::of(std::move(mesh_));
        if (skipped_ > 0)
            asset.warn("skipped " + count_of(skipped_, "face") + " of fewer than 3 corners");
        text_.remove_suffix(count_trailing_zeros(text_));
        if (layout_ == OffLayout::words && !next_word().empty())
            throw InputError("has more numbers than its header counts");
        if (!take_off_line(text_).empty()) {
            asset.warn(
                "ignored the lines after the last face that the header counts; if they belong to "
                "the mesh, correct the header");
        }
        return asset;
    }

  private:
    std::string_view next_word() {
        if (trim(line_).empty()) line_ = take_off_line(text_);
        return take_word(line_);
    }

    void add_number(std::string_view word) {
        const auto number = parse_coordinate(word);
        if (!number) throw InputError("has " + excerpt(word) + " where a number should be");
        numbers_.push_back(*number);
    }

    // Reads words until there are `size` numbers, or until the file ends.
    void read_words_up_to(double size) {
        while (static_cast<double>(numbers_.size()) < size) {
            const std::string_view word = next_word();
            if (word.empty()) return;
            add_number(word);
        }
    }

    // Reads a line, or `size` words if the lines mean nothing.
    void read_numbers(const char* kind, std::uint64_t index, std::uint64_t count,
                      std::size_t size) {
        numbers_.clear();
        if (layout_ == OffLayout::words) {
            read_words_up_to(static_cast<double>(size));
        } else {
            std::string_view line = take_off_line(text_);
            for (auto word = take_word(line); !word.empty(); word = take_word(line))
                add_number(word);
        }
        if (numbers_.empty()) {
            throw InputError(
                fmt::format("is truncated: it ends before {} {} of {}", kind, index + 1, count));
        }
    }

    Double3 vector_at(std::size_t first) const {
        return {numbers_[first], numbers_[first + 1], numbers_[first + 2]};
    }

    // A line holds a position, a normal, a colour and a UV, in that order.
    void read_vertex(std::uint64_t index) {
        const std::size_t normal = header_.dimensions + (header_.homogeneous ? 1 : 0);
        const std::size_t color = normal + (header_.has_normals ? 3 : 0);
        const std::size_t fewest = color + (header_.has_uvs ? 2 : 0);
        read_numbers("vertex", index, header_.vertices, fewest + (header_.has_colors ? 4 : 0));
        if (numbers_.size() < fewest) {
            throw InputError(
                fmt::format("vertex {} needs {} numbers; is the file truncated?", index, fewest));
        }
        const Double3 position = {numbers_[0], numbers_[1],
                                  header_.dimensions == 3 ? numbers_[2] : 0};
        mesh_.positions.push_back(header_.homogeneous ? position * (1 / numbers_[normal - 1])
                                                      : position);
        if (header_.has_normals) mesh_.normals.push_back(vector_at(normal));
        if (header_.has_colors && numbers_.size() >= fewest + 3)
            vertex_colors_.set(index, vector_at(color));
        if (header_.has_uvs) mesh_.uvs.push_back(flipped_uv(numbers_.end()[-2], numbers_.back()));
    }

    // A line holds the number of corners, their vertices, and perhaps a colour.
    void read_face(std::uint64_t index) {
        read_numbers("face", index, header_.faces, 1);
        const double size = numbers_[0];
        if (layout_ == OffLayout::words) read_words_up_to(1 + size);
        if (!(size >= 0 && size < static_cast<double>(numbers_.size())) ||
            size != std::floor(size)) {
            throw InputError(
                fmt::format("face {} has {} corners but lists {}; is the file truncated?", index,
                            size, numbers_.size() - 1));
        }
        corners_.clear();
        for (const double vertex : std::span(numbers_).subspan(1, static_cast<std::size_t>(size))) {
            if (!(vertex >= 0 && vertex < static_cast<double>(header_.vertices)) ||
                vertex != std::floor(vertex)) {
                throw InputError(fmt::format("face {} uses vertex {}, but there are only {}", index,
                                             vertex, header_.vertices));
            }
            corners_.push_back(static_cast<std::uint32_t>(vertex));
        }
        if (corners_.size() < 3) ++skipped_;
        std::size_t triangle = mesh_.faces.size();
        add_polygon(mesh_, corners_);
        if (numbers_.size() < corners_.size() + 4) return;
        for (; triangle < mesh_.faces.size(); ++triangle)
            triangle_colors_.set(triangle, vector_at(corners_.size() + 1));
    }

    // As in a PLY file, vertex colours take precedence over face colours.
    void add_colors() {
        if (!vertex_colors_.empty()) {
            for (std::size_t i = 0; i < mesh_.positions.size(); ++i)
                mesh_.colors.push_back(vertex_colors_.linear(i));
        } else if (!triangle_colors_.empty()) {
            check_count(mesh_.positions.size() + 3 * mesh_.faces.size(), kMaxVertices, "vertices");
            mesh_.colors.resize(mesh_.positions.size(), {1, 1, 1, 1});
            for (std::size_t i = 0; i < mesh_.faces.size(); ++i) {
                for (std::uint32_t& corner : mesh_.faces[i]) {
                    corner = mesh_.duplicate_vertex(corner);
                    mesh_.colors.back() = triangle_colors_.linear(i);
                }
            }
        }
    }

    std::string_view text_;
    std::string_view line_;  // the unread words of the current line, in the layout of words
    OffLayout layout_;
    OffHeader header_;
    Mesh mesh_;
    OffColors vertex_colors_, triangle_colors_;
    std::vector<double> numbers_;
    std::vector<std::uint32_t> corners_;
    std::uint64_t skipped_ = 0;
};

// Returns nothing unless the numbers fit the header's counts exactly.
std::optional<Asset> load_off_by_words(std::string_view text) {
    try {
        return OffLoader(text, OffLayout::words).load();
    } catch (const InputError&) {
        return std::nullopt;
    }
}

}  // namespace

void check_off_header(std::string_view start) {
    // The last line of `start` may be cut short, so it is left out.
    std::string_view lines = without_byte_order_mark(start.substr(0, start.find('\0')));
    lines = lines.substr(0, lines.find_last_of("\r\n") + 1);
    take_off_header(lines);
}

Asset load_off(std::string_view bytes) {
    const std::string utf8 = from_utf16(bytes);
    const std::string_view text = utf8.empty() ? without_byte_order_mark(bytes) : utf8;
    OffLoader by_lines(text, OffLayout::lines);
    try {
        return by_lines.load();
    } catch (const InputError&) {
        if (std::optional<Asset> asset = load_off_by_words(text)) return std::move(*asset);
        if (!by_lines.has_data_on_header_line() || count_trailing_zeros(text) > 0) throw;
        throw InputError(
            "has numbers on the line of its header that do not fit its counts; if the file is "
            "whole, give each vertex and each face a line");
    }
}

}  // namespace raymill
