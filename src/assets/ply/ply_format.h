// Reads PLY's container, which is a header that declares tables, followed by the tables' rows.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "assets/scalar.h"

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

class PlyReader {
  public:
    // Reads the header, and refuses one whose counts the rest of the file cannot hold.
    explicit PlyReader(std::string_view bytes);

    const std::vector<PlyElement>& elements() const { return elements_; }

    // Returns the texture files that the header's comments name.
    const std::vector<std::string>& texture_files() const { return texture_files_; }

    // Reads the next row, which must belong to `element`.
    void read_row(const PlyElement& element);

    // Returns a property's values in the row that was read last. A scalar property has one value.
    const std::vector<double>& values(std::size_t property) const { return row_[property]; }

  private:
    void read_header_line(std::string_view line);
    double read_value(Scalar type);

    std::string_view rest_;
    std::optional<std::endian> order_;  // empty for an ASCII file
    bool has_format_ = false;
    std::vector<PlyElement> elements_;
    std::vector<std::string> texture_files_;
    std::vector<std::vector<double>> row_;
};

}  // namespace raymill
