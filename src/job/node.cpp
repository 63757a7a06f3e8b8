#include "job/node.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/file.h"

namespace raymill {

std::vector<JobNode> JobNode::entries() const {
    std::vector<JobNode> all;
    for (const auto& entry : json_->items()) {
        all.emplace_back(entry.value(), path_ / entry.key(), *sources_);
    }
    return all;
}

Double3 JobNode::vector() const {
    if (json_->is_number()) return {number(), number(), number()};
    return {json_->at(0).get<double>(), json_->at(1).get<double>(), json_->at(2).get<double>()};
}

InputFile JobNode::file() const {
    const std::filesystem::path path = sources_->folder_for(path_) / text();
    InputFile input{path, text(), to_string(path_), where() + ": " + path.string()};
    in_context(input.where, [&] { require_readable(path); });
    return input;
}

void JobNode::exclude(const std::string& key, const std::string& other) const {
    if (has(key) && has(other)) {
        fail(fmt::format(R"("{}" and "{}" cannot be given together)", key, other));
    }
}

}  // namespace raymill
