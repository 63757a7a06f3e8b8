#include "dataset/journal/lost_journals.h"

#include <fmt/core.h>

#include <fstream>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "dataset/journal/manifest.h"
#include "dataset/tar_file.h"

namespace raymill {
namespace fs = std::filesystem;
namespace {

void for_each_manifest_line(const fs::path& dataset, const Layout& layout,
                            const std::function<void(const std::string&)>& visit) {
    for (const std::string& name : manifest_names(layout.frames)) {
        // Another process may write a manifest at any moment, but never removes one.
        if (!fs::exists(dataset / name)) continue;
        std::ifstream manifest(dataset / name);
        std::uint64_t line = 1;
        try {
            for (std::string record; std::getline(manifest, record); ++line) visit(record);
        } catch (const InputError& error) {
            throw InputError(fmt::format(
                "{}: {}: line {}. Delete that line, and the next render redoes its frame",
                (dataset / name).string(), error.what(), line));
        }
        // On NFS, a read fails once a merge on another host has replaced the file. That merge has
        // restored whatever was lost.
        if (!manifest.eof() && errno != ESTALE)
            throw RunError((dataset / name).string() + ": cannot be read");
    }
}

// raymill writes the id first, so only a line that another program has rewritten needs parsing.
std::optional<std::uint64_t> id_of_record(std::string_view record) {
    constexpr std::string_view kStart = R"({"id":)";
    if (record.starts_with(kStart))
        return parse_number<std::uint64_t>(
            trim(record.substr(kStart.size(), record.find(',') - kStart.size())));
    const Json fields = Json::parse(record, nullptr, false);
    if (!fields.contains("id") || !fields["id"].is_number_unsigned()) return std::nullopt;
    return fields["id"].get<std::uint64_t>();
}

// The journals know a frame even if they have cancelled its record.
bool is_known(const JournalIndex& index, std::uint64_t id) {
    return index.find(id) != nullptr || index.voided.contains(id) ||
           std::ranges::binary_search(index.stale, id);
}

class LineRestorer {
  public:
    LineRestorer(const fs::path& dataset, const Layout& layout)
        : dataset_(dataset), layout_(layout) {}

    std::string lines_for(std::uint64_t id, const std::string& record) {
        const Json fields = Json::parse(record, nullptr, false);
        if (!fields.is_object()) throw InputError("has a line that is not a frame's record");
        if (fields.value("status", Json()) != "ok")
            return journal_line(id, FrameStatus::failed, record);
        const std::string marks = input_lines(id, fields.value("inputs", Json::object()));
        if (!layout_.is_packed()) return marks + journal_line(id, FrameStatus::ok, record);
        const auto [digest, is_new] = digests_.try_emplace(layout_.tar_of(id));
        if (is_new) digest->second = read_digest(dataset_ / tar_path(digest->first)).value_or(0);
        return marks + packed_line(id, digest->second, record);
    }

  private:
    std::string input_lines(std::uint64_t id, const Json& inputs) {
        std::string lines;
        for (const auto& input : inputs.items()) {
            if (!input.value().is_string()) continue;
            const std::string checksum = input.value();
            const InputMark mark(role_of_name(input.key()),
                                 std::strtoull(&checksum[checksum.find(':') + 1], nullptr, 16));
            if (marks_.insert(mark).second) lines += input_line(id, mark);
        }
        return lines;
    }

    const fs::path& dataset_;
    const Layout& layout_;
    std::set<InputMark> marks_;
    std::map<std::uint64_t, std::uint32_t> digests_;
};

}  // namespace

bool has_lost_journals(const fs::path& dataset, const Layout& layout) {
    const std::vector<std::string> names = manifest_names(layout.frames);
    // The manifest is checked first, since another process writes its journal before its manifest.
    return std::any_of(names.begin(), names.end(),
                       [&](const std::string& name) {
                           return fs::exists(dataset / name) && fs::file_size(dataset / name) > 0;
                       }) &&
           list_journals(dataset).empty();
}

FrameSet find_lost_records(const fs::path& dataset, const Layout& layout, JournalIndex& index) {
    if (is_manifest_current(dataset, layout, index)) return {};
    std::vector<std::uint64_t> unknown;
    for_each_manifest_line(dataset, layout, [&](const std::string& record) {
        const std::optional<std::uint64_t> id = id_of_record(record);
        if (!id && index.journals.empty())
            throw InputError("has a line that is not a frame's record");
        if (id && *id < kMaxFrames && !is_known(index, *id)) unknown.push_back(*id);
    });
    if (unknown.empty()) return {};

    // Another process may have rendered and merged since the index was built.
    index = index_journals(dataset, layout);
    std::vector<FrameSet::Range> lost;
    for (const std::uint64_t id : unknown) {
        if (!is_known(index, id)) lost.push_back({id, id + 1});
    }
    // A single record is taken for a damaged line of a journal, and its frame is rendered again.
    if (lost.size() == 1 && !index.journals.empty()) return {};
    return FrameSet::of(std::move(lost));
}

std::uint64_t restore_lost_records(const fs::path& dataset, const Layout& layout,
                                   JournalIndex& index) {
    const FrameSet lost = find_lost_records(dataset, layout, index);
    if (lost.empty()) return 0;
    make_durable_folder(dataset, kJournalFolder);
    const std::string worker = new_worker_id();
    const fs::path path = dataset / kJournalFolder / (worker + std::string(kJournalSuffix));
    const fs::path temporary = temporary_path(path, worker);
    try {
        DiskFile journal(temporary, DiskFile::Mode::create);
        LineRestorer restorer(dataset, layout);
        for_each_manifest_line(dataset, layout, [&](const std::string& record) {
            const std::optional<std::uint64_t> id = id_of_record(record);
            if (id && lost.contains(*id)) journal.write(restorer.lines_for(*id, record));
        });
        journal.close();
        publish(temporary, path);
        sync_folder(path.parent_path());
    } catch (const std::exception&) {
        discard(temporary);
        throw;
    }
    index = index_journals(dataset, layout);
    return lost.size();
}

}  // namespace raymill
