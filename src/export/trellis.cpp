// Exports what the rendering step of TRELLIS's dataset toolkit leaves behind.
#include <openssl/sha.h>

#include <fmt/format.h>

#include "base/error.h"
#include "base/file.h"
#include "dataset/disk.h"
#include "export/flat_mesh.h"
#include "export/object_format.h"
#include "job/schema/key_path.h"
#include "job/stored_objects.h"

namespace raymill {
namespace fs = std::filesystem;
namespace {

std::string sha256_of(const fs::path& path) {
    const std::string bytes = in_context(path.string(), [&] { return read_file(path); });
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
    return fmt::format("{:02x}", fmt::join(digest, ""));
}

class TrellisFormat : public ObjectFormat {
  public:
    explicit TrellisFormat(const ExportSource& source) : ObjectFormat(source), files_(source) {}

    void check(const Views& views) const override {
        const ObjectMesh first = subject_of(views[0]);
        for (const StoredFrame& frame : views) {
            require_square_view(frame);
            if (frame.parameters == views[0].parameters) continue;
            const ObjectMesh own = subject_of(frame);
            if (own.file != first.file || own.object->to_world != first.object->to_world)
                refuse(frame, "an object that differs between the views of its variant",
                       R"(Take "view" out of the "per" of the object's parameters)");
        }
    }

  private:
    struct Asset {
        std::string file, sha256;
    };

    ObjectMesh subject_of(const StoredFrame& frame) const {
        const std::vector<ObjectMesh> subjects = subjects_of(frame);
        if (subjects.size() != 1)
            refuse(frame, fmt::format("{} objects from files", subjects.size()),
                   "Render one mesh file in each variant");
        return subjects[0];
    }

    // An asset's name is known only once it is loaded, and two may share it.
    fs::path draft_folder(const Views& views) const {
        return folder() / fmt::format("variant{}", views[0].variant);
    }

    Asset write_asset(const Views& views) const {
        const ObjectMesh subject = subject_of(views[0]);
        const FoundMesh found = files_.load(subject);
        FlatMesh mesh = flatten(found.asset, subject);
        const Affine& to_world = subject.object->to_world;
        mesh.transform(to_world);
        if (std::max(largest(mesh.bounds().high), largest(-mesh.bounds().low)) > 0.501)
            refuse(views[0], "an object that reaches beyond the cube from -0.5 to 0.5",
                   fmt::format("Render to another folder with --set {}=true,"
                               " and do not move, turn or enlarge it",
                               to_dotted({"scene", "objects",
                                          stored_entry_name(source_.dataset.header["job"],
                                                            subject.object->name),
                                          "normalize"})));
        write_export_file(draft_folder(views) / "mesh.ply", encode_ply(mesh, PlyEncoding::binary));

        Json transforms = {
            {"aabb", {{-0.5, -0.5, -0.5}, {0.5, 0.5, 0.5}}},
            {"scale", std::cbrt(std::abs(to_world.determinant()))},
            {"offset", {to_world.position.x, to_world.position.y, to_world.position.z}},
            {"file", subject.file}};
        for (const StoredFrame& frame : views)
            transforms["frames"].push_back({{"file_path", view_stem(frame) + ".png"},
                                            {"camera_angle_x", horizontal_angle(frame)},
                                            {"transform_matrix", frame.camera_to_world_opengl}});
        write_export_file(draft_folder(views) / "transforms.json", transforms.dump(1) + '\n');
        return {subject.file, sha256_of(found.path)};
    }

    void leave_out_copy(const Views& views, const Asset& asset, const fs::path& taken) const {
        const std::string first = Json::parse(read_file(taken / "transforms.json")).at("file");
        if (first == asset.file)
            refuse(views[0], "a second variant of " + asset.file,
                   "Choose one variant of each file with --variants");
        source_.warn(
            fmt::format("{} is left out, because it has the same bytes as {}", asset.file, first));
        source_.leave_out(views.size());
        fs::remove_all(draft_folder(views));
    }

    void write_batch(const std::vector<Views>& batch) override {
        if (!rendered_) {
            make_folders(folder() / "renders");
            rendered_.emplace(folder() / "rendered_0.csv", DiskFile::Mode::create)
                .write("sha256,rendered\n");
            metadata_.emplace(folder() / "metadata.csv", DiskFile::Mode::create)
                .write("sha256,rendered,local_path,captions,aesthetic_score\n");
        }
        std::vector<Asset> assets(batch.size());
        parallel_for(batch.size(), [&](std::size_t i) { assets[i] = write_asset(batch[i]); });
        std::vector<fs::path> folders(batch.size());
        for (std::size_t i = 0; i < batch.size(); ++i) {
            const fs::path own = folder() / "renders" / assets[i].sha256;
            if (fs::exists(own)) {
                leave_out_copy(batch[i], assets[i], own);
                continue;
            }
            folders[i] = own;
            fs::rename(draft_folder(batch[i]), own);
            const char* is_rendered = is_whole(batch[i]) ? "True" : "False";
            if (!is_whole(batch[i]))
                source_.warn(
                    "the CSV files mark the objects that lack some of their views as not rendered");
            rendered_.value().write(fmt::format("{},{}\n", assets[i].sha256, is_rendered));
            // The score is a placeholder: the least with which TRELLIS's datasets take an asset.
            metadata_.value().write(
                fmt::format("{0},{1},renders/{0}/mesh.ply,,5.0\n", assets[i].sha256, is_rendered));
        }
        write_views(batch, folders);
    }

    void close() override {
        rendered_.value().close();
        metadata_.value().close();
    }

    MeshFiles files_;
    std::optional<DiskFile> rendered_, metadata_;
};

}  // namespace

std::unique_ptr<ExportFormat> trellis_format(const ExportSource& source) {
    return std::make_unique<TrellisFormat>(source);
}

}  // namespace raymill
