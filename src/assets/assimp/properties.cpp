#include "assets/assimp/properties.h"

#include <span>

#include "assets/scalar.h"

namespace raymill::assimp {

const aiMaterialProperty* MaterialProperties::find(const PropertyKey& key) const {
    for (const aiMaterialProperty* property :
         std::span(material_.mProperties, material_.mNumProperties)) {
        if (key.name == property->mKey.C_Str() && key.texture_type == property->mSemantic &&
            key.index == property->mIndex)
            return property;
    }
    return nullptr;
}

std::vector<double> MaterialProperties::numbers(const PropertyKey& key) const {
    const aiMaterialProperty* property = find(key);
    if (property == nullptr || property->mType == aiPTI_String) return {};
    Scalar type = Scalar::int32;  // An enumeration is stored as a buffer that holds an integer.
    if (property->mType == aiPTI_Float) type = Scalar::float32;
    if (property->mType == aiPTI_Double) type = Scalar::float64;
    std::vector<double> values(property->mDataLength / size_of(type));
    for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = read_scalar(type, property->mData + i * size_of(type), std::endian::native);
    return values;
}

double MaterialProperties::number_or(const PropertyKey& key, double fallback) const {
    const std::vector<double> values = numbers(key);
    return values.empty() ? fallback : values[0];
}

std::optional<Double3> MaterialProperties::color(const PropertyKey& key) const {
    const std::vector<double> values = numbers(key);
    if (values.empty()) return std::nullopt;
    if (values.size() < 3) return Double3{values[0], values[0], values[0]};
    return Double3{values[0], values[1], values[2]};
}

// Text is stored as four bytes of length, the characters, and a zero.
std::optional<std::string> MaterialProperties::text(const PropertyKey& key) const {
    const aiMaterialProperty* property = find(key);
    if (property == nullptr || property->mType != aiPTI_String || property->mDataLength < 5)
        return std::nullopt;
    return std::string(property->mData + 4, property->mDataLength - 5);
}

}  // namespace raymill::assimp
