#include "job/schema/portable.h"

namespace raymill {

Json portable(const JobNode& node, const Rule& general, Defaults defaults) {
    const Rule& rule = alternative_for(general, node.json());
    if (rule.kind == Rule::Kind::file) return std::filesystem::absolute(node.file_path());
    if (!node.json().is_object()) return node.json();
    Json result = Json::object();
    for (const JobNode& part : node.entries()) {
        const Field* field = find_field(rule, part.key());
        const Json value = portable(part, *rule_within(rule, part.key()), defaults);
        if (defaults == Defaults::keep || field == nullptr ||
            value != field->fallback_in(node.json()))
            result[part.key()] = value;
    }
    return result;
}

}  // namespace raymill
