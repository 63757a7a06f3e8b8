#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace raymill {

// The entries of an `each` or a `choice`. There may be millions, so they are held as one block of
// text with a line for each entry. A dataset stores them in the same form.
class EntryList {
  public:
    enum class Form { paths, json };

    // Each line must end in a line feed, and come from append_path or append_json.
    EntryList(Form form, std::string lines);

    static void append_path(std::string& lines, std::string_view path);

    // Equal values give equal lines, however they were written.
    static void append_json(std::string& lines, nlohmann::json value);

    Form form() const { return form_; }
    const std::string& lines() const { return lines_; }
    std::size_t size() const { return starts_.size() - 1; }

    nlohmann::json value(std::size_t index) const;

    // Returns the text that seeds an entry's random numbers: the string itself, or the JSON text of
    // any other value.
    std::string key(std::size_t index) const;

    // Returns a hash of all keys, in order.
    std::uint64_t hash() const;

  private:
    std::string_view line(std::size_t index) const;

    Form form_;
    std::string lines_;
    std::vector<std::size_t> starts_;
};

struct FileList {
    // The absolute path of the pattern or list file. A kept list with an empty source matches any
    // source.
    std::string source;
    std::shared_ptr<const EntryList> entries;
    // The job's "column", or "all_formats" if the job sets that. Otherwise it is empty.
    std::string selector{};
    bool is_pattern = false;
    bool was_kept = false;
    // For a mended list, this is the hash of the kept entries that it replaces.
    std::optional<std::uint64_t> replaces{};
    std::vector<std::string> notices{};  // what the user is told about reading the source
};

using FileLists = std::map<std::string, FileList>;  // keyed by parameter name

}  // namespace raymill
