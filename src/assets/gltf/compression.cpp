#include "assets/gltf/compression.h"

#include <draco/compression/decode.h>
#include <fmt/core.h>
#include <meshoptimizer.h>

#include "assets/mesh.h"
#include "base/text.h"

namespace raymill::gltf {
namespace {

// The strides are checked here, because meshoptimizer only asserts them.
void apply_filter(const Value& filter, std::string& bytes, std::size_t count, std::size_t stride) {
    const std::string name = filter.text_or("NONE");
    if (name == "OCTAHEDRAL" && (stride == 4 || stride == 8)) {
        meshopt_decodeFilterOct(bytes.data(), count, stride);
    } else if (name == "QUATERNION" && stride == 8) {
        meshopt_decodeFilterQuat(bytes.data(), count, stride);
    } else if (name == "EXPONENTIAL" && stride % 4 == 0) {
        meshopt_decodeFilterExp(bytes.data(), count, stride);
    } else if (name != "NONE") {
        filter.fail(fmt::format("{} is not a filter for a stride of {}", excerpt(name), stride));
    }
}

NumberTable unpack_attribute(const draco::Mesh& mesh, const draco::PointAttribute& attribute) {
    NumberTable table{attribute.num_components(), {}};
    table.values.resize(mesh.num_points() * table.columns);
    for (std::uint32_t i = 0; i < mesh.num_points(); ++i) {
        attribute.ConvertValue<double>(attribute.mapped_index(draco::PointIndex(i)),
                                       static_cast<std::int8_t>(table.columns),
                                       &table.values[i * table.columns]);
    }
    return table;
}

}  // namespace

std::string decode_meshopt(const Value& extension, std::string_view packed) {
    constexpr std::uint64_t kGreatestRatio = 1024;  // the codecs compress by a factor of 64 at most
    const std::uint64_t count = extension["count"].natural();
    const std::uint64_t stride = extension["byteStride"].natural();
    const std::string mode = extension["mode"].text();
    const bool index_stride = stride == 2 || stride == 4;
    int (*decode)(void*, std::size_t, std::size_t, const unsigned char*, std::size_t) = nullptr;
    if (mode == "ATTRIBUTES" && stride > 0 && stride <= 256 && stride % 4 == 0)
        decode = meshopt_decodeVertexBuffer;
    if (mode == "TRIANGLES" && index_stride && count % 3 == 0) decode = meshopt_decodeIndexBuffer;
    if (mode == "INDICES" && index_stride) decode = meshopt_decodeIndexSequence;
    if (decode == nullptr) extension.fail("its mode, count and byteStride do not go together");
    if (count * stride > kGreatestRatio * packed.size()) {
        extension.fail(fmt::format("claims {} bytes, which its {} compressed bytes cannot hold",
                                   count * stride, packed.size()));
    }
    std::string bytes(count * stride, '\0');
    if (decode(bytes.data(), count, stride, reinterpret_cast<const unsigned char*>(packed.data()),
               packed.size()) != 0) {
        extension.fail("the compressed data is damaged");
    }
    apply_filter(extension["filter"], bytes, count, stride);
    return bytes;
}

DracoPrimitive decode_draco(Document& document, const Value& primitive, const Value& extension) {
    const std::string_view packed = document.view(extension["bufferView"]);
    draco::DecoderBuffer buffer;
    buffer.Init(packed.data(), packed.size());
    std::unique_ptr<draco::Mesh> mesh;
    try {
        auto decoded = draco::Decoder().DecodeMeshFromBuffer(&buffer);
        if (!decoded.ok())
            extension.fail("the compressed data is damaged: " +
                           decoded.status().error_msg_string());
        mesh = std::move(decoded).value();
    } catch (const std::length_error&) {
        extension.fail("the compressed data claims an impossible size");
    } catch (const std::bad_alloc&) {
        extension.fail("the compressed data claims more than fits in memory");
    }
    check_count(mesh->num_points(), kMaxVertices, "vertices");

    DracoPrimitive result;
    for (std::uint32_t i = 0; i < mesh->num_faces(); ++i) {
        for (const draco::PointIndex& point : mesh->face(draco::FaceIndex(i)))
            result.indices.push_back(point.value());
    }
    for (const std::string& name : extension["attributes"].keys()) {
        const Value id = extension["attributes"][name.c_str()];
        const draco::PointAttribute* attribute =
            mesh->GetAttributeByUniqueId(static_cast<std::uint32_t>(id.natural()));
        if (attribute == nullptr || attribute->num_components() == 0 ||
            attribute->num_components() > 4) {
            id.fail("names no usable attribute of the compressed data");
        }
        NumberTable table = unpack_attribute(*mesh, *attribute);
        // Draco has already scaled an attribute that its own data marks as normalised.
        const Value reference = primitive["attributes"][name.c_str()];
        if (reference && !attribute->normalized() && attribute->data_type() != draco::DT_FLOAT32) {
            apply_normalization(document.follow(reference, "accessors"), table);
        }
        result.attributes.emplace(name, std::move(table));
    }
    return result;
}

}  // namespace raymill::gltf
