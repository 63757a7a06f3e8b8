#include "job/lists/find_files.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"

namespace raymill {
namespace {

// A job that was written before raymill read these formats must keep its frame ids. So a pattern
// takes them only where it finds nothing else, or where the job asks for them.
constexpr std::array<std::string_view, 3> kOptionalExtensions = {".dae", ".fbx", ".off"};

constexpr std::size_t kMostExtensionsNamed = 8;

// Counts files by their extensions.
class ExtensionCounts {
  public:
    void add(const std::string& extension) {
        ++counts_[extension];
        ++total_;
    }

    std::uint64_t total() const { return total_; }

    // Returns text such as "7 .png, 2 .mtl", with the most common extension first.
    std::string text() const {
        std::vector<std::pair<std::string, std::uint64_t>> sorted(counts_.begin(), counts_.end());
        std::stable_sort(sorted.begin(), sorted.end(),
                         [](const auto& a, const auto& b) { return a.second > b.second; });
        std::vector<std::string> parts;
        for (const auto& [extension, count] : sorted) {
            if (parts.size() == kMostExtensionsNamed) {
                parts.emplace_back("...");
                break;
            }
            parts.push_back(
                fmt::format("{} {}", count, extension.empty() ? "with no extension" : extension));
        }
        return fmt::format("{}", fmt::join(parts, ", "));
    }

  private:
    std::map<std::string, std::uint64_t> counts_;
    std::uint64_t total_ = 0;
};

// Returns ".[oO][bB][jJ]" for ".obj".
std::string in_either_case(const std::string& extension) {
    std::string pattern;
    for (const char c : extension) {
        const bool is_letter = c >= 'a' && c <= 'z';
        pattern +=
            is_letter ? std::string{'[', c, static_cast<char>(c - 'a' + 'A'), ']'} : std::string{c};
    }
    return pattern;
}

bool is_taken_type(const std::string& extension, const EntryTarget& target) {
    return std::ranges::count(target.extensions, extension) > 0;
}

std::vector<std::string> near_misses(const Glob::Matches& matches, const EntryTarget& target) {
    std::vector<std::string> warnings;
    std::vector<std::string> in_other_case = matches.in_other_case;
    std::erase_if(in_other_case, [&](const std::string& file) {
        return !is_taken_type(extension_of(file), target);
    });
    if (!in_other_case.empty()) {
        const std::string& example = in_other_case[0];
        warnings.push_back(
            fmt::format("skipped {} in another letter case, such as {}; to match both cases, use "
                        "brackets, as in *{}",
                        count_of(in_other_case.size(), "file"), brief(example),
                        in_either_case(extension_of(example))));
    }
    if (!matches.links.empty())
        warnings.push_back(
            fmt::format("skipped {}, such as {}; ** follows no link, but * does, as in */**",
                        count_of(matches.links.size(), "linked folder"), brief(matches.links[0])));
    return warnings;
}

[[noreturn]] void refuse_empty_match(const JobNode& node, const Glob& glob,
                                     const std::vector<std::string>& extensions,
                                     const ParsedList& skipped) {
    const std::string pattern = node.text();
    std::error_code ignored;
    std::string hints;
    if (std::filesystem::is_directory(node.folder() / pattern, ignored)) {
        hints = "; for all that a folder holds, add /**";
    } else if (pattern.find('{') != std::string::npos) {
        hints = "; a pattern takes *, **, ? and [...], but no braces";
    } else if (pattern.find('\\') != std::string::npos) {
        hints = "; in a pattern, write / between folders";
    }
    for (const std::string& note : skipped.notes) hints += "; " + note;
    for (const std::string& warning : skipped.warnings) hints += "; " + warning;
    node.fail(fmt::format("matches no {} or {} file in {}{}",
                          fmt::join(extensions.begin(), extensions.end() - 1, ", "),
                          extensions.back(), glob.folder().string(), hints));
}

}  // namespace

bool takes_all_formats(const JobNode& node) {
    return node.has("all_formats") && node["all_formats"].boolean();
}

ParsedList find_files(const JobNode& node, const Glob& glob, const EntryTarget& target) {
    const JobNode pattern = node["files"];
    if (target.extensions.empty())
        pattern.fail("gives files, but the parameter's value is not a file");
    const Glob::Matches matches = in_context(pattern.where(), [&] { return glob.find(); });
    std::string lines, optional_lines;
    if (target.extensions[0] == kFolderExtension) {
        for (const std::string& folder : matches.folders) {
            // An archive that was made on a Mac unpacks with this folder of metadata.
            if (folder.find("__MACOSX") == std::string::npos) EntryList::append_path(lines, folder);
        }
        if (lines.empty()) pattern.fail("matches no folder in " + glob.folder().string());
        return {{EntryList::Form::paths, std::move(lines)}, {0}};
    }

    const bool takes_all = takes_all_formats(node);
    ExtensionCounts others, optional;
    for (const std::string& file : matches.files) {
        const std::string extension = extension_of(file);
        if (!is_taken_type(extension, target)) {
            others.add(extension);
        } else if (!takes_all && std::ranges::count(kOptionalExtensions, extension) > 0) {
            optional.add(extension);
            EntryList::append_path(optional_lines, file);
        } else {
            EntryList::append_path(lines, file);
        }
    }
    const bool skips_optional = !lines.empty() && optional.total() > 0;
    ParsedList list{{EntryList::Form::paths, std::move(lines.empty() ? optional_lines : lines)},
                    {0},
                    {},
                    near_misses(matches, target)};
    if (others.total() > 0)
        list.notes.push_back(fmt::format("skipped {} of other types: {}",
                                         count_of(others.total(), "file"), others.text()));
    if (skips_optional)
        list.warnings.push_back(fmt::format(
            "skipped {} ({}), because FBX, DAE and OFF are taken only where no other mesh matches. "
            "To take all, render to a new folder and add --set '{}=true'",
            count_of(optional.total(), "mesh file"), optional.text(),
            to_string(node.path() / "all_formats")));
    if (list.entries.size() == 0) refuse_empty_match(pattern, glob, target.extensions, list);
    return list;
}

}  // namespace raymill
