// Exports the views of objects as Zero-1-to-3's ObjaverseData reads them.
#include "dataset/disk.h"
#include "export/object_format.h"
#include "image/npy.h"

namespace raymill {
namespace fs = std::filesystem;
namespace {

// Encodes the matrix's first three rows as a NumPy file.
std::string encode_matrix(const Affine& transform) {
    const Matrix4 rows = transform.rows();
    std::array<float, 12> numbers{};
    for (std::size_t i = 0; i < numbers.size(); ++i)
        numbers[i] = static_cast<float>(rows[i / 4][i % 4]);
    return encode_npy("<f4", std::array<std::size_t, 2>{3, 4}, std::as_bytes(std::span(numbers)));
}

class Zero123Format : public ObjectFormat {
  public:
    using ObjectFormat::ObjectFormat;

    void check(const Views& views) const override {
        for (const StoredFrame& frame : views) require_square_view(frame);
    }

  private:
    // Objaverse names each file after its uid.
    std::string uid_of(const StoredFrame& frame) const {
        const std::vector<ObjectMesh> subjects = subjects_of(frame);
        std::string uid = subjects.size() == 1 ? fs::path(subjects[0].file).stem().string() : "";
        if (!is_plain_name(uid)) uid = fmt::format("{:06}", frame.variant);
        while (fs::exists(folder() / uid)) uid += fmt::format("_{}", frame.variant);
        return uid;
    }

    void write_batch(const std::vector<Views>& batch) override {
        if (!uids_) {
            uids_.emplace(folder() / "valid_paths.json", DiskFile::Mode::create).write("[");
            index_.emplace(folder() / "variants.jsonl", DiskFile::Mode::create);
        }
        std::vector<fs::path> folders;
        for (const Views& views : batch) {
            const std::string uid = uid_of(views[0]);
            make_folders(folders.emplace_back(folder() / uid));
            const Json entry = {{"folder", uid},
                                {"variant", views[0].variant},
                                {"parameters", views[0].parameters}};
            index_.value().write(entry.dump() + '\n');
            if (is_whole(views)) {
                uids_.value().write((std::exchange(has_uids_, true) ? ",\n" : "\n") +
                                    json_text(uid));
            } else {
                source_.warn(
                    "valid_paths.json leaves out the objects that lack some of their views");
            }
        }
        write_views(batch, folders);
        parallel_for(batch.size(), [&](std::size_t i) {
            for (const StoredFrame& frame : batch[i])
                write_export_file(
                    folders[i] / (view_stem(frame) + ".npy"),
                    encode_matrix(Affine::from_rows(frame.camera_to_world_opengl).inverse()));
        });
    }

    void close() override {
        uids_.value().write("\n]\n");
        uids_.value().close();
        index_.value().close();
    }

    std::optional<DiskFile> uids_, index_;
    bool has_uids_ = false;
};

}  // namespace

std::unique_ptr<ExportFormat> zero123_format(const ExportSource& source) {
    return std::make_unique<Zero123Format>(source);
}

}  // namespace raymill
