#include "export/coco_file.h"

#include <fmt/core.h>

namespace raymill {

CocoFile::CocoFile(const std::filesystem::path& path, const StoredDataset& dataset)
    : render_(dataset.render),
      spill_path_(path.string() + ".part"),
      file_(path, DiskFile::Mode::create),
      spill_(spill_path_, DiskFile::Mode::create) {
    Json head = {{"info",
                  {{"description", "Rendered by raymill"},
                   {"version", dataset.header.value("raymill", Json())}}},
                 {"licenses", Json::array()}};
    for (const auto& [id, name] : dataset.categories)
        head["categories"].push_back({{"id", id}, {"name", name}, {"supercategory", name}});
    const std::string text = head.dump();
    file_.write(text.substr(0, text.size() - 1) + ",\n\"images\":[");
}

void CocoFile::add(std::uint64_t image_id, const std::string& file_name,
                   const std::vector<std::string>& annotations) {
    const Json image = {{"id", image_id},
                        {"file_name", file_name},
                        {"width", render_.width},
                        {"height", render_.height}};
    file_.write((images_++ > 0 ? ",\n" : "\n") + image.dump());
    std::string text;
    for (const std::string& annotation : annotations) {
        ++annotations_;  // COCO's evaluation takes the id 0 for "no match".
        text += fmt::format("{}\n{{\"id\":{},\"image_id\":{},", annotations_ > 1 ? "," : "",
                            annotations_, image_id);
        text.append(annotation, 1);
    }
    spill_.write(text);
}

void CocoFile::close() {
    constexpr std::size_t kPiece = 1 << 20;
    spill_.write("]}\n");
    spill_.close();
    file_.write("],\n\"annotations\":[");
    const DiskFile spilled(spill_path_, DiskFile::Mode::read);
    for (std::uint64_t at = 0; at < spilled.size(); at += kPiece)
        file_.write(spilled.read_at(at, kPiece));
    file_.close();
    discard(spill_path_);
}

}  // namespace raymill
