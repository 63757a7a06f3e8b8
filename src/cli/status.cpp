// The status and merge commands, which need a dataset but none of its job's files.

#include <fmt/core.h>
#include <CLI/CLI.hpp>
#include <filesystem>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "dataset/header.h"
#include "dataset/journal/directory_scan.h"
#include "dataset/journal/lost_journals.h"
#include "dataset/journal/manifest.h"
#include "dataset/journal/mixed_inputs.h"
#include "dataset/read/verify.h"
#include "pipeline/log.h"
#include "pipeline/outcome.h"

namespace raymill {
namespace {

struct StatusOptions {
    std::filesystem::path dataset;
    bool as_json = false;
    bool verify = false;
    bool mark = false;
};

using Status = nlohmann::ordered_json;

constexpr std::size_t kMostLines = 20;

// Lists each distinct error once, with the frames that failed with it.
Status failures_in(const JournalIndex& index) {
    std::vector<JournalIndex::Entry> failed;
    std::copy_if(index.entries.begin(), index.entries.end(), std::back_inserter(failed),
                 [](const auto& entry) { return entry.status == FrameStatus::failed; });
    std::map<std::string, FrameSet> by_error;
    read_records(
        index, failed,
        [&](std::span<const JournalIndex::Entry> entries, const std::vector<std::string>& records) {
            for (std::size_t i = 0; i < entries.size(); ++i)
                by_error[Status::parse(records[i]).at("error")].append(entries[i].id,
                                                                       entries[i].id + 1);
        });
    Status failures = Status::array();
    for (const auto& [error, ids] : by_error)
        failures.push_back({{"ids", ids.to_string()}, {"error", error}});
    return failures;
}

FrameSet set_of(const std::vector<std::uint64_t>& sorted_ids) {
    FrameSet set;
    for (const std::uint64_t id : sorted_ids) set.append(id, id + 1);
    return set;
}

Status mixed_input_json(const MixedInput& input) {
    Status versions = Status::array();
    for (const auto& [checksum, ids] : input.ids_by_checksum)
        versions.push_back({{"checksum", checksum}, {"ids", ids.to_string()}});
    return {{"file", input.name},
            {"versions", versions},
            {"accepted", input.is_accepted},
            {"problem", input.describe()}};
}

// Without the assets, it is unknown which version of a mixed input is current. So --mark cancels
// the frames of all its versions.
Status verify(const StatusOptions& options, const Layout& layout,
              const std::vector<MixedInput>& mixed, JournalIndex& index) {
    Status files = Status::array();
    std::vector<std::uint64_t> ids;
    for (const Damage& damage : find_damage(options.dataset, layout, index)) {
        files.push_back({{"path", damage.path},
                         {"problem", damage.problem},
                         {"ids", set_of(damage.ids).to_string()}});
        ids.insert(ids.end(), damage.ids.begin(), damage.ids.end());
    }
    for (const MixedInput& input : mixed) {
        for (const auto& [checksum, frames] : input.ids_by_checksum) {
            for (std::uint64_t i = 0; i < frames.size() && !input.is_accepted; ++i)
                ids.push_back(frames[i]);
        }
    }
    std::sort(ids.begin(), ids.end());
    if (options.mark && !ids.empty()) {
        void_records(options.dataset, index, ids);
        index = merge_journals(options.dataset, layout, index_journals(options.dataset, layout));
    }
    return files;
}

Status status_of(const StatusOptions& options) {
    const Layout layout = read_layout(options.dataset);
    JournalIndex index = index_journals(options.dataset, layout);
    if (has_lost_journals(options.dataset, layout))
        throw InputError(options.dataset.string() +
                         ": has a manifest but no journals; raymill merge rebuilds the journals "
                         "from the manifest");
    if (const FrameSet lost = find_lost_records(options.dataset, layout, index); !lost.empty())
        throw InputError(fmt::format(
            "{}: its journals lack {} that the manifest has; raymill merge rebuilds them",
            options.dataset.string(), count_of(lost.size(), "record")));
    const std::vector<MixedInput> mixed = find_mixed_inputs(index);
    Status damaged;
    if (options.verify) damaged = verify(options, layout, mixed, index);
    forget_missing_frames(options.dataset, layout, index);
    const bool is_current = is_manifest_current(options.dataset, layout, index);
    std::vector<FrameSet::Range> damaged_ids;
    for (const Status& file : damaged) {
        const FrameSet ids = FrameSet::parse(file["ids"].get<std::string>());
        damaged_ids.insert(damaged_ids.end(), ids.ranges().begin(), ids.ranges().end());
    }
    FrameSet suspects;
    for (const auto& fault : index.faults) {
        if (index.find(fault.first) == nullptr) suspects.append(fault.first, fault.first + 1);
    }
    const FrameSet all = FrameSet::all(layout.frames);
    const FrameSet damaged_frames = FrameSet::of(damaged_ids);
    const FrameSet missing = all - (index.schedule_indices({}, true) - damaged_frames);
    const std::uint64_t done = ((all & index.schedule_indices({}, false)) - damaged_frames).size();
    Status status = {{"frames", layout.frames},
                     {"done", done},
                     {"failed", layout.frames - done - missing.size()},
                     {"missing", missing.size()},
                     {"missing_ids", missing.to_string()},
                     {"failures", failures_in(index)},
                     {"suspect_ids", suspects.to_string()},
                     {"manifest_is_current", is_current}};
    for (const MixedInput& input : mixed) status["mixed_inputs"].push_back(mixed_input_json(input));
    if (options.verify) status["damaged"] = damaged;
    return status;
}

std::string shortened(const Status& ids) {
    return FrameSet::parse(ids.get<std::string>()).to_short_string();
}

void print_status(const Status& status) {
    const auto count = [&](const char* key) { return status[key].get<std::uint64_t>(); };
    print_line(fmt::format("{}: {} done, {} failed, {} missing", count_of(count("frames"), "frame"),
                           count("done"), count("failed"), count("missing")));
    if (count("missing") > 0) print_line("missing: " + shortened(status["missing_ids"]));
    if (!shortened(status["suspect_ids"]).empty())
        print_line("frames to retry one at a time after a GPU fault: " +
                   shortened(status["suspect_ids"]));
    const auto print_some = [](const Status& list,
                               const std::function<std::string(const Status&)>& line) {
        for (std::size_t i = 0; i < std::min(list.size(), kMostLines); ++i)
            print_line(line(list[i]));
        if (list.size() > kMostLines)
            print_line(
                fmt::format("and {} more; --json gives the whole list", list.size() - kMostLines));
    };
    print_some(status["failures"], [](const Status& each) {
        return fmt::format("failed {}: {}", shortened(each["ids"]),
                           each["error"].get<std::string>());
    });
    print_some(status.value("mixed_inputs", Status::array()), [](const Status& each) {
        return (each["accepted"] == true ? "mixed, and accepted: " : "mixed: ") +
               each["problem"].get<std::string>();
    });
    if (status.contains("damaged")) {
        print_some(status["damaged"], [](const Status& each) {
            return fmt::format("damaged: {} {}", each["path"].get<std::string>(),
                               each["problem"].get<std::string>());
        });
        if (status["damaged"].empty()) print_line("every file is as it was written");
    }
    if (status["manifest_is_current"] == false)
        print_line("the manifest is not up to date; raymill merge writes it");
}

Outcome run_status(const StatusOptions& options) {
    const Status status = status_of(options);
    if (options.as_json) {
        print_line(status.dump(2, ' ', false, Status::error_handler_t::replace));
    } else {
        print_status(status);
    }
    if (!options.verify) return {};
    const std::size_t damaged = status["damaged"].size();
    std::size_t mixed = 0;
    for (const Status& each : status.value("mixed_inputs", Status::array()))
        mixed += each["accepted"] == true ? 0 : 1;
    if (damaged + mixed == 0) return {};
    std::string found = damaged > 0 ? count_of(damaged, "damaged file") : "";
    if (mixed > 0) found += (damaged > 0 ? " and " : "") + count_of(mixed, "mixed input");
    return {
        ExitCode::frames_failed,
        found + (options.mark ? "; the next render redoes the affected frames"
                              : "; add --mark, and the next render redoes the affected frames")};
}

Outcome run_merge(const std::filesystem::path& dataset) {
    const Layout layout = read_layout(dataset);
    JournalIndex index = index_journals(dataset, layout);
    restore_lost_records(dataset, layout, index);
    forget_missing_frames(dataset, layout, index);
    index = merge_journals(dataset, layout, std::move(index));
    for (const MixedInput& input : find_mixed_inputs(index)) {
        if (!input.is_accepted) print_notice("warning: " + input.describe() + kMixedInputRemedy);
    }
    print_notice(fmt::format("{} has {} of {}", (dataset / manifest_name(0)).string(),
                             index.entries.size(), count_of(layout.frames, "frame")));
    return {};
}

}  // namespace

Command add_status_command(CLI::App& app) {
    const auto options = std::make_shared<StatusOptions>();
    CLI::App* parser = app.add_subcommand("status", "Count the done, failed and missing frames");
    parser->add_option("DIR", options->dataset, "The dataset's folder")->required()->type_name("");
    parser->add_flag("--json", options->as_json, "Print the status as JSON");
    parser->add_flag("--verify", options->verify,
                     "Read every file, and exit with 3 if any is damaged or an input is mixed");
    parser->add_flag("--mark", options->mark, "Have the next render redo the damaged frames")
        ->needs("--verify");
    parser->footer("Example:\n  raymill status out --verify --mark");
    return single_process_command(parser, Scope::first_task,
                                  [options] { return run_status(*options); });
}

Command add_merge_command(CLI::App& app) {
    const auto dataset = std::make_shared<std::filesystem::path>();
    CLI::App* parser =
        app.add_subcommand("merge", "Write the manifest of the frames finished so far");
    parser->add_option("DIR", *dataset, "The dataset's folder")->required()->type_name("");
    parser->footer("Example:\n  raymill merge out");
    return single_process_command(parser, Scope::first_task,
                                  [dataset] { return run_merge(*dataset); });
}

}  // namespace raymill
