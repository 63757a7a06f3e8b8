#include "export/instances.h"

namespace raymill {
namespace {

bool is_own_instance(const StoredPart& part) { return part.category.has_value(); }

bool has_own_instances(const StoredObject& object) {
    return std::ranges::any_of(object.parts, is_own_instance);
}

// A parameter may give the category, in its path or in its entries.
bool names_part_category(const Json& value, bool is_in_parts) {
    if (!value.is_structured()) return false;
    for (const auto& entry : value.items()) {
        const std::string& key = entry.key();
        const bool is_within = is_in_parts || key.find(".parts") != std::string::npos;
        if (is_within && key.ends_with("category")) return true;
        if (names_part_category(entry.value(), is_within || key == "parts")) return true;
    }
    return false;
}

std::array<std::uint32_t, 4> box_around(const std::array<std::uint32_t, 4>& a,
                                        const std::array<std::uint32_t, 4>& b) {
    const std::uint32_t left = std::min(a[0], b[0]);
    const std::uint32_t top = std::min(a[1], b[1]);
    return {left, top, std::max(a[0] + a[2], b[0] + b[2]) - left,
            std::max(a[1] + a[3], b[1] + b[3]) - top};
}

LabelledInstance rest_of(const StoredObject& object) {
    if (!has_own_instances(object)) return {&object, nullptr, 0, object.pixels, object.box};
    LabelledInstance rest{&object, nullptr};
    for (const StoredPart& part : object.parts) {
        if (is_own_instance(part)) continue;
        rest.box = rest.pixels == 0 ? part.box : box_around(rest.box, part.box);
        rest.pixels += part.pixels;
    }
    return rest;
}

}  // namespace

std::vector<std::string> passes_for_instances(const ExportSource& source, bool has_masks) {
    const Json& job = source.dataset.header["job"];
    std::vector<std::string> passes;
    if (has_masks) passes.emplace_back("instance");
    const auto has_category = [](const Json& entry) { return names_part_category(entry, false); };
    if (std::ranges::any_of(job.at("scene").value("objects", Json::object()), has_category) ||
        has_category(job.value("parameters", Json())))
        passes.emplace_back("part");
    return passes;
}

std::vector<LabelledInstance> instances_of(const ExportSource& source, const StoredFrame& frame) {
    const std::uint64_t least_area = std::max<std::uint64_t>(source.options.least_area, 1);
    std::vector<LabelledInstance> instances;
    for (const StoredObject& object : frame.objects) {
        if (LabelledInstance rest = rest_of(object);
            source.is_annotated(object) && rest.pixels >= least_area) {
            rest.category_id = source.category_id(object.category.value());
            instances.push_back(rest);
        }
        for (const StoredPart& part : object.parts) {
            if (part.category && part.pixels >= least_area)
                instances.push_back(
                    {&object, &part, source.category_id(*part.category), part.pixels, part.box});
        }
    }
    return instances;
}

InstanceMasks::InstanceMasks(const ExportSource& source, const StoredFrame& frame)
    : objects_(source.passes.ids(frame, "instance")) {
    if (std::ranges::any_of(frame.objects, has_own_instances))
        parts_ = source.passes.ids(frame, "part");
}

Mask InstanceMasks::of(const LabelledInstance& instance) const {
    const StoredObject& object = *instance.object;
    Mask mask = visible_mask(objects_, {.id = object.id, .name = object.name, .box = instance.box});
    if (!parts_ || !has_own_instances(object)) return mask;
    std::set<float> own_parts;
    for (const StoredPart& part : object.parts) {
        if (instance.part != nullptr ? &part == instance.part : !is_own_instance(part))
            own_parts.insert(static_cast<float>(part.id));
    }
    for (std::size_t y = 0; y < mask.height; ++y) {
        const float* row = parts_->values<float>() + (mask.top + y) * parts_->width + mask.left;
        for (std::size_t x = 0; x < mask.width; ++x) {
            if (!own_parts.contains(row[x])) mask.flags[y * mask.width + x] = 0;
        }
    }
    return mask;
}

}  // namespace raymill
