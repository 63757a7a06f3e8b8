// Exports COCO instance annotations, with one file for each split. Annotations are written as they
// are made, so memory does not grow with the dataset.
#include <fmt/core.h>

#include <numeric>

#include "base/error.h"
#include "base/parallel.h"
#include "dataset/disk.h"
#include "export/format.h"

namespace raymill {
namespace fs = std::filesystem;
namespace {

// Encodes run lengths in COCO's compressed form. From the fourth run on, each is stored as its
// difference from the run two before. A character holds five bits, low bits first, and a
// continuation bit.
std::string run_text(const std::vector<std::int64_t>& runs) {
    std::string text;
    for (std::size_t i = 0; i < runs.size(); ++i) {
        std::int64_t value = runs[i] - (i > 2 ? runs[i - 2] : 0);
        for (; value < -16 || value > 15; value >>= 5)
            text.push_back(static_cast<char>('0' + 32 + (value & 31)));
        text.push_back(static_cast<char>('0' + (value & 31)));
    }
    return text;
}

// Returns the run-length mask of each instance id. Runs go down the columns, and the first run
// counts pixels outside the mask.
std::map<std::uint32_t, std::string> masks_of(const FloatImage& instances) {
    const auto total = static_cast<std::int64_t>(instances.pixel_count());
    const auto id_at = [&](std::int64_t position) {
        const auto index = static_cast<std::size_t>(position);
        return static_cast<std::uint32_t>(
            *instances.at(index / instances.height, index % instances.height));
    };
    std::map<std::uint32_t, std::vector<std::int64_t>> edges;
    for (std::int64_t start = 0, end = 0; start < total; start = end) {
        const std::uint32_t id = id_at(start);
        while (end < total && id_at(end) == id) ++end;
        if (id != 0) edges[id].insert(edges[id].end(), {start, end});
    }
    std::map<std::uint32_t, std::string> masks;
    for (auto& [id, runs] : edges) {
        if (runs.back() != total) runs.push_back(total);
        std::adjacent_difference(runs.begin(), runs.end(), runs.begin());
        masks[id] = run_text(runs);
    }
    return masks;
}

// Writes the images straight to the JSON file. The annotations go to a spill file, which close()
// appends.
class CocoFile {
  public:
    CocoFile(const fs::path& path, const Json& head)
        : spill_path_(path.string() + ".part"),
          file_(path, DiskFile::Mode::create),
          spill_(spill_path_, DiskFile::Mode::create) {
        const std::string text = head.dump();
        file_.write(text.substr(0, text.size() - 1) + ",\n\"images\":[");
    }

    void add(const Json& image, std::vector<Json> annotations) {
        file_.write((images_++ > 0 ? ",\n" : "\n") + image.dump());
        std::string text;
        for (Json& annotation : annotations) {
            annotation["id"] = ++annotations_;  // COCO's evaluation takes 0 for "no match"
            text += (annotations_ > 1 ? ",\n" : "\n") + annotation.dump();
        }
        spill_.write(text);
    }

    void close() {
        constexpr std::size_t kPiece = 1 << 20;
        spill_.write("]}\n");
        spill_.close();
        file_.write("],\n\"annotations\":[");
        const DiskFile spilled(spill_path_, DiskFile::Mode::read);
        for (std::uint64_t at = 0; at < fs::file_size(spill_path_); at += kPiece)
            file_.write(spilled.read_at(at, kPiece));
        file_.close();
        discard(spill_path_);
    }

  private:
    fs::path spill_path_;
    DiskFile file_, spill_;
    std::uint64_t images_ = 0, annotations_ = 0;
};

class CocoFormat : public ExportFormat {
  public:
    explicit CocoFormat(const ExportSource& source) : ExportFormat(source) {
        source.require_pass(
            "instance", "the coco format",
            source.dataset.categories.empty() ? R"(, and give its objects a "category")" : "");
        if (source.dataset.categories.empty())
            throw InputError(
                source.dataset.folder.string() +
                R"(: the coco format needs categories, and no object has one. Give objects a "category", and render to another folder)");
        head_ = {{"info",
                  {{"description", "Rendered by raymill"},
                   {"version", source.dataset.header.value("raymill", Json())}}},
                 {"licenses", Json::array()}};
        for (const auto& [id, name] : source.dataset.categories) {
            category_ids_[name] = id;
            head_["categories"].push_back({{"id", id}, {"name", name}, {"supercategory", name}});
        }
    }

    bool is_by_variant() const override { return false; }

    void check(const Views& views) const override {
        for (const StoredFrame& frame : views) require_plain_split(frame);
    }

    // A variant may have a single view, so the frames of several variants are batched to keep the
    // cores busy.
    void write(const Views& views, const fs::path& folder) override {
        folder_ = folder;
        for (const StoredFrame& frame : views) {
            waiting_.push_back(frame);
            if (waiting_.size() == 256) write_waiting();
        }
    }

    void finish() override {
        write_waiting();
        for (auto& [split, file] : files_) file.close();
    }

  private:
    void write_waiting() {
        std::vector<std::vector<Json>> annotations(waiting_.size());
        parallel_for(waiting_.size(), [&](std::size_t i) {
            source_.write_color(waiting_[i], folder_ / waiting_[i].split / name_of(waiting_[i]));
            annotations[i] = annotations_of(waiting_[i]);
        });
        make_folders(folder_ / "annotations");
        for (std::size_t i = 0; i < waiting_.size(); ++i) {
            const StoredFrame& frame = waiting_[i];
            const Json image = {{"id", frame.id},
                                {"file_name", name_of(frame)},
                                {"width", source_.dataset.render.width},
                                {"height", source_.dataset.render.height}};
            files_
                .try_emplace(frame.split,
                             folder_ / "annotations" / ("instances_" + frame.split + ".json"),
                             head_)
                .first->second.add(image, std::move(annotations[i]));
        }
        waiting_.clear();
    }

    // Images go into one folder, as in COCO itself, unless the dataset is much larger than COCO.
    std::string name_of(const StoredFrame& frame) const {
        const std::string name = fmt::format("{:09}.png", frame.id);
        return source_.dataset.layout.frames <= 200'000
                   ? name
                   : fmt::format("{:05}/{}", frame.id / 10'000, name);
    }

    std::vector<Json> annotations_of(const StoredFrame& frame) const {
        const FloatImage instances = source_.passes.values(frame, "instance");
        const std::map<std::uint32_t, std::string> masks = masks_of(instances);
        std::vector<Json> annotations;
        for (const StoredObject& object : frame.objects) {
            if (!object.category || !masks.contains(object.id)) continue;
            annotations.push_back({{"image_id", frame.id},
                                   {"category_id", category_ids_.at(*object.category)},
                                   {"instance_id", object.id},
                                   {"bbox", object.box},
                                   {"area", object.pixels},
                                   {"iscrowd", 0},
                                   {"segmentation",
                                    {{"size", {instances.height, instances.width}},
                                     {"counts", masks.at(object.id)}}}});
        }
        return annotations;
    }

    Json head_;
    std::map<std::string, std::size_t> category_ids_;
    fs::path folder_;
    Views waiting_;
    std::map<std::string, CocoFile> files_;
};

}  // namespace

std::unique_ptr<ExportFormat> coco_format(const ExportSource& source) {
    return std::make_unique<CocoFormat>(source);
}

}  // namespace raymill
