#include "frames/part_edits.h"

#include "assets/parts.h"
#include "base/json.h"
#include "job/schema/key_path.h"

namespace raymill {

MatchedParts match_parts(const ObjectDescription& object, const PreparedAsset& asset) {
    const std::vector<std::string>& names = asset.part_names;
    MatchedParts matched;
    if (names.empty()) return matched;
    std::vector<PartLabel> labels;
    labels.reserve(names.size());
    for (const std::string& name : names) labels.push_back({name, {}});
    if (!object.parts.empty()) matched.edits.resize(names.size());
    for (std::size_t index = 0; index < object.parts.size(); ++index) {
        const PartEdit& edit = object.parts[index];
        bool is_used = false;
        for (std::size_t part = 0; part < names.size(); ++part) {
            if (!matches_part(edit.pattern, names[part])) continue;
            is_used = true;
            matched.edits[part].push_back(index);
            if (edit.category) labels[part].category = edit.category;
        }
        if (is_used) continue;
        const std::string cause = "has no part named " + brief(edit.pattern);
        if (!object.file || object.file->use == InputFile::Use::pinned)
            throw InputError(edit.where + ": " + (object.file ? object.file->name : "the object") +
                             ' ' + cause + suggestion(edit.pattern, names));
        matched.warnings.push_back(cause);
    }
    matched.labels = std::make_shared<std::vector<PartLabel>>(std::move(labels));
    return matched;
}

}  // namespace raymill
