#include "dataset/mended_lists.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "dataset/header.h"
#include "dataset/journal/journal.h"
#include "dataset/kept_lists.h"

namespace raymill {
namespace fs = std::filesystem;
namespace {

constexpr const char* kHowToMend =
    "Correct each failed entry where it stands, and leave the other entries as they were; or "
    "render to another folder";

// Compares a job's lists with those that a dataset has kept.
class ListComparison {
  public:
    ListComparison(const fs::path& dataset, const Job& job)
        : dataset_(dataset), job_(job), kept_(read_kept_lists(dataset)) {
        std::erase_if(kept_, [&](const auto& each) {
            const auto own = job.lists.find(each.first);
            return own == job.lists.end() || own->second.is_pattern ||
                   own->second.entries->hash() == each.second.entries->hash();
        });
    }

    // Returns the kept lists whose files now have other entries.
    const FileLists& changed() const { return kept_; }

    std::optional<std::string> objection() const {
        if (kept_.empty()) return std::nullopt;
        const auto refusal = [&](const std::string& name, const std::string& reason) {
            return fmt::format("{} has changed, but {} keeps to its old entries: {}",
                               job_.lists.at(name).source, dataset_.string(), reason);
        };
        const std::string& first = kept_.begin()->first;
        // The manifest is checked first, since another process writes its journal before that.
        if (fs::exists(dataset_ / manifest_name(0)) && list_journals(dataset_).empty())
            return refusal(first, "its journals are missing. Run raymill merge on it first");
        JournalIndex index = index_journals(dataset_, read_layout(dataset_));
        std::erase_if(index.entries, [](const JournalIndex::Entry& entry) {
            return entry.status != FrameStatus::ok;
        });
        for (const auto& [name, old] : kept_) {
            if (const auto reason = objection_to(name, *old.entries, index.entries))
                return refusal(name, *reason);
        }
        const Json header = read_header(dataset_ / kHeaderFile);
        if (!index.entries.empty() && !has_same_categories(header))
            return refusal(first,
                           "the new entries give other categories, which would change the class "
                           "ids. Keep to the same categories, or render to another folder");
        return std::nullopt;
    }

  private:
    using Frames = std::vector<JournalIndex::Entry>;

    std::optional<std::string> objection_to(const std::string& name, const EntryList& old,
                                            const Frames& done) const {
        const EntryList& now = *job_.lists.at(name).entries;
        const auto axis = std::ranges::find(job_.axes, name, &Axis::name);
        if (axis == job_.axes.end()) {
            if (done.empty()) return std::nullopt;
            return "another entry in a choice would change frames that are done. Put the files "
                   "where the old entries name them, or render to another folder";
        }
        if (now.size() != old.size())
            return fmt::format(
                "frame ids follow from the number of entries, which is {} and was {}. {}",
                now.size(), old.size(),
                done.empty() ? "No frame is done, so delete that folder and run this again"
                             : kHowToMend);
        const std::uint64_t stride =
            job_.stride_of(static_cast<std::size_t>(axis - job_.axes.begin()));
        std::size_t compared = old.size();
        for (const JournalIndex::Entry& frame : done) {
            const std::size_t entry = frame.id / stride % old.size();
            if (std::exchange(compared, entry) == entry || now.key(entry) == old.key(entry))
                continue;
            return fmt::format("entry {} is {}, but frame {} was rendered from {}. {}", entry + 1,
                               brief(now.value(entry)), frame.id, brief(old.value(entry)),
                               kHowToMend);
        }
        return std::nullopt;
    }

    bool has_same_categories(const Json& header) const {
        CategoryNames names;
        for (const Json& category : header.value("categories", Json::array()))
            names[category.value("id", 0u)] = category.value("name", "");
        return json_text(names) == json_text(job_.categories);
    }

    const fs::path& dataset_;
    const Job& job_;
    FileLists kept_;
};

}  // namespace

std::optional<std::string> adopt_mended_lists(const fs::path& dataset, Job& job) {
    const ListComparison comparison(dataset, job);
    // Another shard may have adopted the lists meanwhile, and rendered from them.
    if (auto objection = comparison.objection();
        objection && !ListComparison(dataset, job).changed().empty())
        return objection;
    for (const auto& [name, old] : comparison.changed())
        job.lists.at(name).replaces = old.entries->hash();
    return std::nullopt;
}

}  // namespace raymill
