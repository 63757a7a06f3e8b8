#include "job/schema/node.h"

#include <fmt/core.h>

#include <set>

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

std::vector<std::string> JobNode::keys() const {
    std::vector<std::string> names;
    for (const auto& entry : json_->items()) names.push_back(entry.key());
    return names;
}

std::vector<Json> JobNode::distinct() const {
    std::set<Json> seen;
    for (const JobNode& entry : entries()) {
        if (!seen.insert(entry.json()).second) entry.fail(brief(entry.json()) + " is listed twice");
    }
    return {json_->begin(), json_->end()};
}

std::array<double, 2> JobNode::pair() const {
    return json_->is_number() ? std::array{number(), number()}
                              : json_->get<std::array<double, 2>>();
}

Double3 JobNode::vector() const {
    if (json_->is_number()) return {number(), number(), number()};
    return {json_->at(0).get<double>(), json_->at(1).get<double>(), json_->at(2).get<double>()};
}

std::filesystem::path JobNode::file_path() const {
    std::string name = text();
    std::error_code ignored;
    if (name.find('\\') != std::string::npos && !std::filesystem::exists(folder() / name, ignored))
        std::ranges::replace(name, '\\', '/');
    return folder() / name;
}

InputFile JobNode::file() const {
    InputFile input = unchecked_file();
    if (input.use == InputFile::Use::pinned && !sources_->files_are_checked)
        in_context(input.where, [&] { require_readable(input.path); });
    return input;
}

InputFile JobNode::unchecked_file() const {
    const std::filesystem::path path = file_path();
    const InputFile::Use use = sources_->use_of(path_);
    if (use != InputFile::Use::pinned) return {path, text(), to_string(path_), text(), use};
    // A mesh that is itself the job needs naming only once.
    const bool is_job = where().starts_with(path.string() + ": ");
    return {path, text(), to_string(path_),
            is_job ? path.string() : where() + ": " + path.string()};
}

void JobNode::exclude(const std::string& key, const std::string& other) const {
    if (!has(key) || !has(other)) return;
    std::string cause = fmt::format(R"("{}" and "{}" cannot be given together)", key, other);
    const auto is_set = [&](const std::string& name) {
        return !sources_->overrides_within(path_ / name).empty();
    };
    if (is_set(key) != is_set(other))
        cause += "; add --set " + to_string(path_ / (is_set(key) ? other : key)) + "=null";
    fail(cause);
}

}  // namespace raymill
