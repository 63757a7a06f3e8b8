#include "assets/gltf/accessor.h"

#include <fmt/core.h>

#include "assets/mesh.h"
#include "assets/scalar.h"
#include "base/text.h"

namespace raymill::gltf {
namespace {

Scalar scalar_of(const Value& component_type) {
    const std::uint64_t code = component_type.natural();
    if (code < 5120 || code > 5126)
        component_type.fail(fmt::format("{} is not a component type", code));
    return static_cast<Scalar>(code - 5120);  // OpenGL numbers its types in Scalar's order
}

std::size_t columns_of(const Value& type) {
    static const std::map<std::string, std::size_t> columns = {
        {"SCALAR", 1}, {"VEC2", 2}, {"VEC3", 3}, {"VEC4", 4}, {"MAT4", 16}};
    const auto found = columns.find(type.text());
    if (found == columns.end()) type.fail(excerpt(type.text()) + " cannot be used here");
    return found->second;
}

// Converts stored elements to doubles. `source` has a "bufferView" and perhaps a "byteOffset".
std::vector<double> unpack(Document& document, const Value& source, Scalar scalar,
                           std::uint64_t rows, std::size_t columns) {
    const std::string_view bytes = document.view(source["bufferView"]);
    const std::uint64_t offset = source["byteOffset"].natural_or(0);
    const std::size_t size = size_of(scalar);
    const Value given = document.follow(source["bufferView"], "bufferViews")["byteStride"];
    const std::uint64_t stride = given.natural_or(0) == 0 ? size * columns : given.natural();
    if (stride < size * columns || stride > 4096) given.fail("does not fit " + source.path());
    if (rows > 0 && offset + (rows - 1) * stride + size * columns > bytes.size()) {
        source.fail(fmt::format("its {} elements do not fit the {} bytes of its buffer view", rows,
                                bytes.size()));
    }
    std::vector<double> values(rows * columns);
    for (std::size_t row = 0; row < rows; ++row) {
        for (std::size_t column = 0; column < columns; ++column) {
            values[row * columns + column] =
                read_scalar(scalar, bytes.data() + offset + row * stride + column * size);
        }
    }
    return values;
}

void apply_sparse(Document& document, const Value& sparse, Scalar scalar, NumberTable& table) {
    const std::uint64_t count = sparse["count"].natural();
    const Value indices = sparse["indices"];
    const std::vector<double> rows =
        unpack(document, indices, scalar_of(indices["componentType"]), count, 1);
    const std::vector<double> values =
        unpack(document, sparse["values"], scalar, count, table.columns);
    for (std::size_t i = 0; i < count; ++i) {
        if (!(rows[i] >= 0 && rows[i] < static_cast<double>(table.rows()))) {
            indices.fail(fmt::format("names element {}, but the accessor has only {}", rows[i],
                                     table.rows()));
        }
        std::copy_n(&values[i * table.columns], table.columns,
                    &table.values[static_cast<std::size_t>(rows[i]) * table.columns]);
    }
}

}  // namespace

NumberTable read_accessor(Document& document, const Value& reference, std::size_t columns) {
    const Value accessor = document.follow(reference, "accessors");
    const Scalar scalar = scalar_of(accessor["componentType"]);
    const std::uint64_t rows = accessor["count"].natural();
    NumberTable table{columns_of(accessor["type"]), {}};
    if (table.columns < columns)
        accessor["type"].fail("has too few components for " + reference.path());

    if (rows * table.columns > 4 * kMaxVertices) {
        accessor["count"].fail(
            fmt::format("is {}; the limit is {}", rows, 4 * kMaxVertices / table.columns));
    }
    // An accessor without a buffer view is all zeros, as in a sparse morph target. It takes no room
    // in the file, so its count needs a bound of its own.
    if (!accessor["bufferView"] && rows > 65536 + 4 * document.bytes_read()) {
        accessor["count"].fail(
            fmt::format("is {}, which is out of all proportion to the file's data", rows));
    }
    table.values = accessor["bufferView"] ? unpack(document, accessor, scalar, rows, table.columns)
                                          : std::vector<double>(rows * table.columns);
    if (accessor["sparse"]) apply_sparse(document, accessor["sparse"], scalar, table);
    apply_normalization(accessor, table);
    return table;
}

std::size_t element_size(const Value& accessor) {
    return size_of(scalar_of(accessor["componentType"])) * columns_of(accessor["type"]);
}

void apply_normalization(const Value& accessor, NumberTable& table) {
    const Scalar scalar = scalar_of(accessor["componentType"]);
    if (!accessor["normalized"].is_true() || scalar == Scalar::float32) return;
    const double scale = full_scale(scalar);
    for (double& value : table.values) value = std::max(value / scale, -1.0);
}

}  // namespace raymill::gltf
