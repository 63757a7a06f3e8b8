// PLY's container: a header that declares tables, and their values one after another.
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
    std::optional<Scalar> length_type;  // set for a list
};

struct PlyElement {
    std::string name;
    std::uint64_t count = 0;
    std::vector<PlyProperty> properties;

    // The index of the first property that has one of these names.
    std::optional<std::size_t> find(std::initializer_list<std::string_view> names) const;
};

class PlyReader {
  public:
    // Reads the header, and refuses one whose counts the rest of the file cannot hold.
    explicit PlyReader(std::string_view bytes);

    const std::vector<PlyElement>& elements() const { return elements_; }

    // From the comments of the header.
    const std::vector<std::string>& texture_files() const { return texture_files_; }

    // Reads the next row, which is one of `element`.
    void read_row(const PlyElement& element);

    // Of the row just read. A scalar property has one value.
    const std::vector<double>& values(std::size_t property) const { return row_[property]; }

  private:
    void read_header_line(std::string_view line);
    double read_value(Scalar type);

    std::string_view rest_;
    std::optional<std::endian> order_;  // none for ASCII
    bool has_format_ = false;
    std::vector<PlyElement> elements_;
    std::vector<std::string> texture_files_;
    std::vector<std::vector<double>> row_;
};

}  // namespace raymill
