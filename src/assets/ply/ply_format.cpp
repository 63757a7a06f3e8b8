#include "assets/ply/ply_format.h"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "base/failed_download.h"
#include "base/text.h"

namespace raymill {
namespace {

constexpr const char* kTruncated = "is truncated: it ends before the data that its header declares";

Scalar scalar_named(std::string_view name) {
    static const std::map<std::string_view, Scalar> types = {
        {"char", Scalar::int8},       {"int8", Scalar::int8},       {"uchar", Scalar::uint8},
        {"uint8", Scalar::uint8},     {"short", Scalar::int16},     {"int16", Scalar::int16},
        {"ushort", Scalar::uint16},   {"uint16", Scalar::uint16},   {"int", Scalar::int32},
        {"int32", Scalar::int32},     {"uint", Scalar::uint32},     {"uint32", Scalar::uint32},
        {"float", Scalar::float32},   {"float32", Scalar::float32}, {"double", Scalar::float64},
        {"float64", Scalar::float64}, {"int64", Scalar::int64},     {"uint64", Scalar::uint64},
        {"float16", Scalar::float16}};
    const auto found = types.find(name);
    if (found == types.end()) throw InputError("has the unknown property type " + excerpt(name));
    return found->second;
}

double parse_ply_number(std::string_view word) {
    if (word.find('\0') != std::string_view::npos) throw zero_bytes_error();
    const auto value = parse_coordinate(word);
    if (!value) throw InputError("has " + excerpt(word) + " where a number should be");
    return *value;
}

}  // namespace

InputError mismatched_line_error(const std::string& element) {
    return InputError{"has a " + element + " line that does not match the header's properties"};
}

std::optional<std::size_t> PlyElement::find(std::initializer_list<std::string_view> names) const {
    for (std::size_t i = 0; i < properties.size(); ++i) {
        if (std::find(names.begin(), names.end(), properties[i].name) != names.end()) return i;
    }
    return std::nullopt;
}

PlyReader::PlyReader(std::string_view bytes, std::uint64_t file_size)
    : rest_(without_byte_order_mark(bytes)), trailing_zeros_(count_trailing_zeros(bytes)) {
    const std::string_view whole = rest_;
    const std::string_view magic = take_line(rest_);
    if (lowercase(trim(magic)) != "ply") {
        throw InputError("is not a PLY file: it does not start with \"ply\", but with " +
                         excerpt(magic));
    }
    // Binary data may start with an LF, so if the header's lines end in CR alone, an LF after the
    // header belongs to the data.
    const bool bare_cr =
        whole.substr(magic.size(), whole.size() - rest_.size() - magic.size()) == "\r";
    for (;;) {
        if (rest_.empty() && trailing_zeros_ > 0) throw zero_bytes_error();
        if (rest_.empty()) throw InputError("is truncated: its header has no \"end_header\"");
        const std::string_view before = rest_;
        const std::string_view line = take_line(rest_);
        if (trim(line) == "end_header") {
            if (bare_cr) rest_ = before.substr(std::min(before.size(), line.size() + 1));
            break;
        }
        read_header_line(line);
    }
    if (!has_format_) throw InputError("has no \"format\" line in its header");

    double least_bytes = 0;
    for (const PlyElement& element : elements_) {
        for (const PlyProperty& property : element.properties) {
            const std::size_t each =
                order_ ? size_of(property.length_type.value_or(property.type)) : 1;
            least_bytes += static_cast<double>(element.count) * static_cast<double>(each);
        }
    }
    const std::size_t header_bytes = bytes.size() - rest_.size();
    if (least_bytes + static_cast<double>(header_bytes) > static_cast<double>(file_size))
        throw InputError(kTruncated);
}

void PlyReader::read_header_line(std::string_view line) {
    std::string_view words = line;
    const std::string_view keyword = take_word(words);
    const std::string_view first = take_word(words);
    if (keyword == "format") {
        has_format_ = true;
        if (first == "binary_little_endian") {
            order_ = std::endian::little;
        } else if (first == "binary_big_endian") {
            order_ = std::endian::big;
        } else if (first != "ascii") {
            throw InputError("has the unknown format " + excerpt(first));
        }
    } else if (keyword == "element") {
        const auto count = parse_number<std::uint64_t>(take_word(words));
        if (!count) throw InputError("has no valid count in the header line " + excerpt(line));
        elements_.push_back({std::string(first), *count, {}});
    } else if (keyword == "property") {
        if (elements_.empty()) throw InputError("declares a property before any element");
        PlyProperty property;
        if (first == "list") property.length_type = scalar_named(take_word(words));
        property.type = scalar_named(property.length_type ? take_word(words) : first);
        property.name = take_word(words);
        elements_.back().properties.push_back(property);
    } else if (keyword == "comment" && lowercase(first) == "texturefile") {
        texture_files_.emplace_back(trim(words));
    }  // Any other line is a comment, because some exporters omit the word "comment".
}

void PlyReader::read_row(const PlyElement& element) {
    if (row_.size() < element.properties.size()) row_.resize(element.properties.size());
    const std::string_view start = rest_;
    is_in_trailing_zeros_ = order_ && rest_.size() <= trailing_zeros_;
    for (std::size_t i = 0; i < element.properties.size(); ++i) {
        const PlyProperty& property = element.properties[i];
        const double count = property.length_type ? read_value(*property.length_type) : 1;
        if (!(count >= 0) || count != std::floor(count)) {
            throw InputError(fmt::format("has a list of length {}", count));
        }
        if (count > static_cast<double>(rest_.size())) throw InputError(kTruncated);
        row_[i].resize(static_cast<std::size_t>(count));
        for (double& value : row_[i]) value = read_value(property.type);
    }
    if (!order_) finish_line(element, start.substr(0, start.size() - rest_.size()));
}

// Skips the values that the header does not declare. If the row has run over from an earlier line,
// that line was short instead, and every later row would be out of step.
void PlyReader::finish_line(const PlyElement& element, std::string_view row) {
    std::string_view words = take_line(rest_);
    undeclared_values_ = 0;
    for (auto word = take_word(words); !word.empty(); word = take_word(words)) {
        parse_ply_number(word);
        ++undeclared_values_;
    }
    if (undeclared_values_ > 0 && trim(row).find_first_of("\r\n") != std::string_view::npos)
        throw mismatched_line_error(element.name);
}

bool PlyReader::has_more() const {
    if (order_) return !rest_.empty();
    return !trim(rest_.substr(0, rest_.size() - count_trailing_zeros(rest_))).empty();
}

double PlyReader::read_value(Scalar type) {
    if (order_) {
        if (rest_.size() < size_of(type)) throw InputError(kTruncated);
        const double value = read_scalar(type, rest_.data(), *order_);
        rest_.remove_prefix(size_of(type));
        return value;
    }
    const std::string_view word = take_word(rest_);
    if (word.empty()) throw InputError(kTruncated);
    return parse_ply_number(word);
}

}  // namespace raymill
