#include "assets/gltf/uv_sets.h"

#include <algorithm>

namespace raymill::gltf {

std::uint64_t uv_set_of(const Value& info) {
    return info.extension("KHR_texture_transform")["texCoord"].natural_or(
        info["texCoord"].natural_or(0));
}

std::vector<std::uint64_t> uv_sets_named_by(const Value& material) {
    std::vector<std::uint64_t> sets;
    const auto add = [&](const Value& owner, std::initializer_list<const char*> keys) {
        for (const char* key : keys) {
            if (owner[key] && std::ranges::count(sets, uv_set_of(owner[key])) == 0)
                sets.push_back(uv_set_of(owner[key]));
        }
    };
    if (const Value older = material.extension("KHR_materials_pbrSpecularGlossiness")) {
        add(older, {"diffuseTexture", "specularGlossinessTexture"});
    } else {
        add(material["pbrMetallicRoughness"], {"baseColorTexture", "metallicRoughnessTexture"});
    }
    add(material, {"normalTexture", "emissiveTexture"});
    add(material.extension("KHR_materials_transmission"), {"transmissionTexture"});
    add(material.extension("KHR_materials_specular"), {"specularTexture", "specularColorTexture"});
    add(material.extension("KHR_materials_clearcoat"),
        {"clearcoatTexture", "clearcoatRoughnessTexture", "clearcoatNormalTexture"});
    add(material.extension("KHR_materials_sheen"), {"sheenColorTexture", "sheenRoughnessTexture"});
    return sets;
}

UvSets choose_uv_sets(std::vector<std::uint64_t> named) {
    UvSets sets = {0, 1};
    while (named.size() > sets.size()) named.pop_back();
    for (const std::uint64_t set : named) {
        if (set > 1) sets[std::ranges::count(named, sets[1]) > 0 ? 0 : 1] = set;
    }
    return sets;
}

}  // namespace raymill::gltf
