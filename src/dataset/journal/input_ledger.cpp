#include "dataset/journal/input_ledger.h"

#include <algorithm>
#include <utility>

#include "base/json.h"

namespace raymill {

std::string InputLedger::shown_bytes() const {
    return {reinterpret_cast<const char*>(shown_.data()), shown_.size() * sizeof(InputMark)};
}

std::string InputLedger::quarantine_text() const {
    Json list = Json::array();
    for (const auto& [variant, hashes, error] : quarantined_)
        list.push_back({variant, hashes, error});
    return list.dump();
}

void InputLedger::start(const std::string& shown_bytes, const std::string& quarantine_text) {
    shown_.resize(shown_bytes.size() / sizeof(InputMark));
    std::copy(shown_bytes.begin(), shown_bytes.end(), reinterpret_cast<char*>(shown_.data()));
    for (const Json& each : Json::parse(quarantine_text))
        quarantined_.push_back({each[0], each[1], each[2]});
}

std::string InputLedger::describe_fault(std::uint64_t variant, const SceneRecord& scene,
                                        const std::string& cause) {
    Json fault = {{"variant", variant}, {"cause", cause}, {"inputs", Json::array()}};
    for (const ListedInput& input : scene.files->listed)
        fault["inputs"].push_back({{"name", input.name}, {"hash", input.hash}});
    return fault.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void InputLedger::clear_of_fault(const std::string& fault) {
    const Json json = Json::parse(fault);
    for (const Json& input : json.at("inputs"))
        cleared_.insert(input.at("hash").get<std::uint64_t>());
}

void InputLedger::quarantine(std::uint64_t id, const std::string& fault) {
    const Json json = Json::parse(fault);
    std::vector<Json> blamed = json.at("inputs");
    const auto has_rendered = [&](const Json& input) {
        const auto hash = input.at("hash").get<std::uint64_t>();
        return cleared_.contains(hash) ||
               std::any_of(shown_.begin(), shown_.end(),
                           [&](InputMark mark) { return mark.second == hash; });
    };
    const bool are_all_known = std::all_of(blamed.begin(), blamed.end(), has_rendered);
    if (!are_all_known) std::erase_if(blamed, has_rendered);
    Quarantine entry{are_all_known ? json.at("variant").get<std::int64_t>() : -1, {}, ""};
    for (const Json& input : blamed) {
        entry.error.append(entry.hashes.empty() ? "" : " with ").append(input.at("name"));
        entry.hashes.push_back(input.at("hash"));
    }
    entry.error += (blamed.empty() ? "the scene" : "") +
                   (": faulted the GPU in frame " + std::to_string(id)) +
                   ", and again when that was tried alone: " + json.at("cause").get<std::string>();
    quarantined_.push_back(std::move(entry));
}

std::string InputLedger::objection(std::uint64_t variant, const SceneRecord& scene,
                                   bool allows_changes) const {
    const std::lock_guard lock(mutex_);
    const auto is_in_scene = [&](std::uint64_t hash) {
        return std::any_of(scene.files->listed.begin(), scene.files->listed.end(),
                           [&](const ListedInput& input) { return input.hash == hash; });
    };
    for (const Quarantine& each : quarantined_) {
        if ((each.variant < 0 || std::cmp_equal(each.variant, variant)) &&
            std::all_of(each.hashes.begin(), each.hashes.end(), is_in_scene))
            return each.error;
    }
    for (const ListedInput& input : scene.files->listed) {
        const std::uint64_t role = has_role(input.role) ? input.role : role_of_name(input.name);
        if (!allows_changes && has_role(role) && !has({role, input.hash})) {
            return input.name +
                   ": has changed since other frames were rendered from it, or uses a texture "
                   "that was not read for them; restore it, or accept both versions with "
                   "--allow-mixed --retry-failed";
        }
    }
    return "";
}

std::string InputLedger::note(std::uint64_t id, const SceneRecord& scene) {
    const std::lock_guard lock(mutex_);
    std::string lines;
    for (const ListedInput& input : scene.files->listed) {
        if (has({input.role, input.hash})) continue;
        lines += input_line(id, *shown_since_.emplace(input.role, input.hash).first);
    }
    return lines;
}

bool InputLedger::has(InputMark mark) const {
    return std::binary_search(shown_.begin(), shown_.end(), mark) || shown_since_.contains(mark);
}

bool InputLedger::has_role(std::uint64_t role) const {
    const auto before = std::lower_bound(shown_.begin(), shown_.end(), InputMark(role, 0));
    const auto since = shown_since_.lower_bound({role, 0});
    return (before != shown_.end() && before->first == role) ||
           (since != shown_since_.end() && since->first == role);
}

}  // namespace raymill
