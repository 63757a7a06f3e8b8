#include "export/source.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <iostream>

#include "base/error.h"
#include "base/text.h"
#include "dataset/disk.h"
#include "image/png.h"
#include "kernels/film/tone.h"

namespace raymill {
namespace fs = std::filesystem;
namespace {

Double3 parse_background(const std::string& text) {
    if (text == "white") return {1, 1, 1};
    if (text == "black") return {};
    std::vector<double> parts;
    for (const std::string_view part : split(text, ','))
        parts.push_back(parse_number<double>(trim(part)).value_or(-1));
    if (parts.size() != 3 || !std::ranges::all_of(parts, [](double v) { return v >= 0 && v <= 1; }))
        throw InputError("--background: " + excerpt(text) +
                         " is not white, black or R,G,B, each from 0 to 1");
    return {parts[0], parts[1], parts[2]};
}

Double3 encoded_as_srgb(Double3 linear) {
    const auto encode = [](double v) {
        return std::min<double>(to_srgb(static_cast<float>(v)), 1);
    };
    return {encode(linear.x), encode(linear.y), encode(linear.z)};
}

void blend_over(Double3 background, ByteImage& image) {
    for (std::size_t i = 0; i < image.values.size(); i += 4) {
        const double alpha = image.values[i + 3] / 255.0;
        for (std::size_t c = 0; c < 3; ++c)
            image.values[i + c] = static_cast<std::uint8_t>(
                std::lround(image.values[i + c] * alpha + 255 * background[c] * (1 - alpha)));
    }
}

}  // namespace

ExportSource::ExportSource(const ExportOptions& choices)
    : options(choices), dataset(choices.dataset), passes(dataset) {
    if (options.color == "color") require_pass("color", "an export");
    std::string known;
    for (const Layer& layer : passes.layers())
        known += layer.pass == PassType::color ? ", " + layer.name : "";
    if (!options.color.starts_with("color") || !passes.has(options.color))
        throw InputError(fmt::format("--color: {} has no colour pass {}{}", dataset.folder.string(),
                                     excerpt(options.color),
                                     known.empty() ? "" : "; it has" + known.substr(1)));
    if (dataset.render.background) background_ = encoded_as_srgb(*dataset.render.background);
    if (!options.background.empty()) background_ = parse_background(options.background);
    if ((!options.background.empty() || options.masks == "alpha") &&
        !passes.has_alpha(options.color))
        throw InputError(fmt::format(
            "{}: {} needs alpha, and these PNGs were blended over render.background. "
            "Render to another folder without render.background, or with EXR colour too",
            dataset.folder.string(),
            options.background.empty() ? "--masks alpha" : "--background"));
}

void ExportSource::require_pass(const std::string& layer, const std::string& user,
                                const std::string& besides) const {
    if (passes.has(layer)) return;
    throw InputError(fmt::format(
        R"({0}: {1} needs the {2} pass, which this dataset lacks. Render to another folder with --set 'outputs.{2}=["png"]'{3})",
        dataset.folder.string(), user, layer, besides));
}

void ExportSource::write_color(const StoredFrame& frame, const fs::path& path) const {
    const StoredFile* png = PassReader::png_of(frame, options.color);
    if (png != nullptr && options.background.empty()) return link_or_copy(*png, path);
    ByteImage image = color(frame);
    if (background_) blend_over(*background_, image);
    write_export_file(path, encode_png(to_pass_image(image, background_ ? 3 : 4)));
}

// A hard link outlives the dataset, and survives moving the dataset or the export. A symbolic link
// would do neither.
void ExportSource::link_or_copy(const StoredFile& file, const fs::path& path) const {
    const fs::path original = dataset.folder / file.path;
    const std::string bytes = dataset.read(file);  // Reading verifies the checksum.
    make_folders(path.parent_path());
    const bool may_link = !options.copies && !file.offset;
    if (!may_link ||
        linkat(AT_FDCWD, original.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) != 0)
        write_export_file(path, bytes);
}

void ExportSource::warn(const std::string& text) const {
    const std::lock_guard lock(mutex_);
    if (warnings_.insert(text).second) std::cerr << "raymill: warning: " + text + '\n';
}

void write_export_file(const fs::path& path, std::string_view bytes) {
    make_folders(path.parent_path());
    DiskFile file(path, DiskFile::Mode::create);
    file.write(bytes);
    file.close();
}

}  // namespace raymill
