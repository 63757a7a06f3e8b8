#include "dataset/read/stored_dataset.h"

#include <fmt/core.h>

#include <fstream>

#include "base/error.h"
#include "base/file.h"
#include "base/parallel.h"
#include "dataset/header.h"
#include "dataset/journal/lost_journals.h"
#include "dataset/journal/manifest.h"

namespace raymill {
namespace fs = std::filesystem;
namespace {

// Reads enough lines for all cores to parse.
std::vector<std::string> read_records(std::istream& manifest) {
    constexpr std::size_t kBytesAtOnce = 2 << 20;
    std::vector<std::string> records;
    std::string record;
    for (std::size_t bytes = 0; bytes < kBytesAtOnce && std::getline(manifest, record);
         bytes += record.size() + 1)
        records.push_back(record);
    return records;
}

}  // namespace

StoredDataset::StoredDataset(fs::path path)
    : folder(std::move(path)),
      layout(read_layout(folder)),
      header(read_header(folder / kHeaderFile)) {
    const StoredSettings settings = settings_of_stored_job(header["job"]);
    render = settings.render;
    time = settings.time;
    for (const Json& category : header.value("categories", Json::array()))
        categories[category.at("id")] = category.at("name");
}

void StoredDataset::require_current_manifest() const {
    // There are no journals to compare with, as when only the images and the manifest are shared.
    if (has_lost_journals(folder, layout)) return;
    if (is_manifest_current(folder, layout, index_journals(folder, layout))) return;
    throw InputError(fmt::format(
        "{0}: the manifest is missing or out of date. Finish the render, or run: raymill merge {0}",
        folder.string()));
}

std::uint64_t StoredDataset::variant_count() const {
    std::uint64_t count = header["job"].value("draws", std::uint64_t{1});
    const Json parameters = header["job"].value("parameters", Json::object());
    for (const auto& parameter : parameters.items()) {
        const Json entries = parameter.value().value("each", Json());
        if (entries.is_array()) count *= entries.size();
        if (entries.is_object())
            count *= header.value(Json::json_pointer("/lists") / parameter.key() / "entries",
                                  std::uint64_t{1});
    }
    return std::clamp<std::uint64_t>(count, 1, layout.frames);
}

void StoredDataset::for_each_frame(const std::function<void(StoredFrame)>& visit) const {
    std::optional<std::uint64_t> last_id;
    for (const std::string& name : manifest_names(layout.frames)) {
        const fs::path path = folder / name;
        in_context(path.string(), [&] { require_readable(path); });
        std::ifstream manifest(path);
        for (std::uint64_t first = 1; manifest;) {
            const std::vector<std::string> records = read_records(manifest);
            const auto where = [&](std::size_t i) {
                return fmt::format("{}: line {}", path.string(), first + i);
            };
            std::vector<StoredFrame> frames(records.size());
            parallel_for(records.size(), [&](std::size_t i) {
                frames[i] = in_context(where(i), [&] { return parse_frame(records[i]); });
            });
            for (std::size_t i = 0; i < frames.size(); ++i) {
                if (std::exchange(last_id, frames[i].id) >= frames[i].id)
                    throw InputError(where(i) + ": is not in the order of the ids");
                visit(std::move(frames[i]));
            }
            first += records.size();
        }
        if (!manifest.eof()) throw RunError(path.string() + ": cannot be read");
    }
}

std::string StoredDataset::read(const StoredFile& file) const {
    const fs::path path = folder / file.path;
    try {
        require_readable(path);
        std::string bytes =
            DiskFile(path, DiskFile::Mode::read)
                .read_at(file.offset.value_or(0), std::min(file.bytes, fs::file_size(path)));
        if (checksum_text(hash_bytes(bytes)) != file.checksum) throw InputError("is damaged");
        return bytes;
    } catch (const InputError& error) {
        throw InputError(
            fmt::format("{}: {}. To redo its frames, run raymill status {} --verify --mark, and "
                        "then the render again",
                        path.string(), error.what(), folder.string()));
    }
}

}  // namespace raymill
