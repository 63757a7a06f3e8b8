#include "dataset/read/verify.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/parallel.h"
#include "dataset/tar_file.h"

namespace raymill {
namespace fs = std::filesystem;
namespace {

// Returns the problem with a file, or an empty string if it is intact.
std::string problem_with(const fs::path& path, const std::function<std::string()>& check) {
    std::error_code error;
    if (!fs::exists(path, error) && !error) return "is missing";
    try {
        return check();
    } catch (const std::runtime_error& failure) {
        return std::string("cannot be read: ") + failure.what();
    }
}

std::vector<Damage> check_files(const fs::path& dataset, std::uint64_t id,
                                const std::string& text) {
    std::vector<Damage> found;
    const Json record = Json::parse(text);
    for (const Json& file : record.at("files")) {
        const auto path = file.at("path").get<std::string>();
        const std::string problem = problem_with(dataset / path, [&]() -> std::string {
            const std::string bytes = read_file(dataset / path);
            const auto size = file.at("bytes").get<std::uint64_t>();
            if (bytes.size() < size)
                return fmt::format("is truncated, to {} of {} bytes", bytes.size(), size);
            return file.at("checksum") == checksum_text(hash_bytes(bytes)) ? "" : "is altered";
        });
        if (!problem.empty()) found.push_back({path, problem, {id}});
    }
    return found;
}

std::vector<Damage> check_tars(const fs::path& dataset, const Layout& layout,
                               const JournalIndex& index) {
    std::map<std::uint64_t, Damage> current, stale;
    for (const JournalIndex::Entry& entry : index.entries) {
        if (entry.status == FrameStatus::ok)
            current[layout.tar_of(entry.id)].ids.push_back(entry.id);
    }
    for (const std::uint64_t id : index.stale) stale[layout.tar_of(id)].ids.push_back(id);
    std::vector<Damage> tars;
    for (auto* kind : {&current, &stale}) {
        for (auto& [number, tar] : *kind)
            tars.push_back({tar_path(number), "", std::move(tar.ids)});
    }
    parallel_for(tars.size(), [&](std::size_t i) {
        const fs::path path = dataset / tars[i].path;
        tars[i].problem = problem_with(path, [&] {
            if (i >= current.size()) return "is truncated or replaced";
            return is_intact(path) ? "" : "is altered";
        });
    });
    std::erase_if(tars, [](const Damage& tar) { return tar.problem.empty(); });
    return tars;
}

}  // namespace

std::vector<Damage> find_damage(const fs::path& dataset, const Layout& layout,
                                const JournalIndex& index) {
    if (layout.is_packed()) return check_tars(dataset, layout, index);
    std::vector<Damage> damage;
    read_records(
        index, index.entries,
        [&](std::span<const JournalIndex::Entry> entries, const std::vector<std::string>& records) {
            std::vector<std::vector<Damage>> found(entries.size());
            parallel_for(entries.size(), [&](std::size_t i) {
                if (entries[i].status == FrameStatus::ok)
                    found[i] = check_files(dataset, entries[i].id, records[i]);
            });
            for (const std::vector<Damage>& each : found)
                damage.insert(damage.end(), each.begin(), each.end());
        });
    return damage;
}

}  // namespace raymill
