#include "dataset/journal/mixed_inputs.h"

#include <fmt/core.h>

#include <set>

#include "base/file.h"
#include "base/json.h"

namespace raymill {
namespace {

// Returns the marks of the roles that have more than one, in order.
std::vector<InputMark> conflicting_marks(const JournalIndex& index) {
    const std::vector<InputMark>& marks = index.inputs;
    std::vector<InputMark> conflicting;
    for (std::size_t i = 0; i < marks.size(); ++i) {
        if ((i > 0 && marks[i - 1].first == marks[i].first) ||
            (i + 1 < marks.size() && marks[i + 1].first == marks[i].first))
            conflicting.push_back(marks[i]);
    }
    return conflicting;
}

using Versions = std::map<std::string, FrameSet>;

// A role does not give its file's name, so the names come from the records.
std::map<std::string, Versions> versions_by_name(const JournalIndex& index,
                                                 const std::set<std::string>& checksums) {
    std::map<std::string, Versions> versions;
    read_records(index, index.entries, [&](auto entries, const std::vector<std::string>& records) {
        for (std::size_t i = 0; i < entries.size(); ++i) {
            const Json record = Json::parse(records[i], nullptr, false);
            if (!record.contains("inputs")) continue;
            for (const auto& input : record["inputs"].items()) {
                if (input.value().is_string() && checksums.contains(input.value()))
                    versions[input.key()][input.value()].append(entries[i].id, entries[i].id + 1);
            }
        }
    });
    return versions;
}

}  // namespace

std::string MixedInput::describe() const {
    std::string text = name + " changed while it was rendered:";
    const char* version = "one version";
    for (const auto& [checksum, ids] : ids_by_checksum) {
        text += fmt::format("{} frames {} show {}", text.back() == ':' ? "" : ", and",
                            ids.to_short_string(), std::exchange(version, "another"));
    }
    return text;
}

std::vector<MixedInput> find_mixed_inputs(const JournalIndex& index) {
    std::set<std::string> checksums;
    std::map<std::uint64_t, std::vector<InputMark>> by_role;
    for (const InputMark& mark : conflicting_marks(index)) {
        checksums.insert(checksum_text(mark.second));
        by_role[mark.first].push_back(mark);
    }
    std::vector<MixedInput> mixed;
    if (checksums.empty()) return mixed;
    for (auto& [name, versions] : versions_by_name(index, checksums)) {
        if (versions.size() == 1) continue;
        MixedInput input{name, {}};
        for (auto& [role, marks] : by_role) {
            std::vector<InputMark> shown;
            for (const InputMark& mark : marks) {
                if (versions.contains(checksum_text(mark.second))) shown.push_back(mark);
            }
            if (shown.size() < 2) continue;
            for (const InputMark& mark : shown) {
                input.ids_by_checksum.insert(*versions.find(checksum_text(mark.second)));
                input.is_accepted = input.is_accepted && index.accepted_inputs.contains(mark);
            }
        }
        if (!input.ids_by_checksum.empty()) mixed.push_back(std::move(input));
    }
    return mixed;
}

void accept_mixed_inputs(const std::filesystem::path& dataset, const JournalIndex& index) {
    std::string lines;
    for (const InputMark& mark : conflicting_marks(index)) {
        if (!index.accepted_inputs.contains(mark)) lines += accepted_line(mark);
    }
    if (!lines.empty()) JournalWriter(dataset, new_worker_id()).append(lines);
}

}  // namespace raymill
