// Reads PLY's container, which is a header that declares tables, followed by the tables' rows.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "assets/scalar.h"
#include "base/error.h"

namespace raymill {

struct PlyProperty {
    std::string name;
    Scalar type = Scalar::float32;
    std::optional<Scalar> length_type;  // present only if the property is a list
};

struct PlyElement {
    std::string name;
    std::uint64_t count = 0;
    std::vector<PlyProperty> properties;

    // Returns the index of the first property that has one of these names.
    std::optional<std::size_t> find(std::initializer_list<std::string_view> names) const;
};

// Returns the error for an ASCII line that is out of step with the header.
InputError mismatched_line_error(const std::string& element);

class PlyReader {
  public:
    // Reads the header, and refuses one whose counts the file cannot hold. To read only the
    // header, `bytes` may be less than the whole file.
    PlyReader(std::string_view bytes, std::uint64_t file_size);

    const std::vector<PlyElement>& elements() const { return elements_; }

    // Returns the texture files that the header's comments name.
    const std::vector<std::string>& texture_files() const { return texture_files_; }

    // Reads the next row, which must belong to `element`.
    void read_row(const PlyElement& element);

    // Returns a property's values in the row that was read last. A scalar property has one value.
    const std::vector<double>& values(std::size_t property) const { return row_[property]; }

    // Returns how many values the last row's line has beyond those that the header declares.
    std::size_t undeclared_values() const { return undeclared_values_; }

    // Returns true if the last row is binary, and only zero bytes lie from its start onwards.
    bool is_in_trailing_zeros() const { return is_in_trailing_zeros_; }

    // Returns true if data is left after the rows that have been read.
    bool has_more() const;

  private:
    void read_header_line(std::string_view line);
    void finish_line(const PlyElement& element, std::string_view row);
    double read_value(Scalar type);

    std::string_view rest_;
    std::optional<std::endian> order_;  // empty for an ASCII file
    bool has_format_ = false;
    std::vector<PlyElement> elements_;
    std::vector<std::string> texture_files_;
    std::vector<std::vector<double>> row_;
    std::size_t trailing_zeros_ = 0;
    std::size_t undeclared_values_ = 0;
    bool is_in_trailing_zeros_ = false;
};

}  // namespace raymill
