#include "export/source.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <iostream>

#include "base/error.h"
#include "base/text.h"
#include "dataset/disk.h"
#include "image/jpeg.h"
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
        if (image.values[i + 3] == 255) continue;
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
    if (!options.background.empty()) require_alpha("--background");
    if (options.masks == "alpha") require_alpha("--masks alpha");
    if (passes.has_file(options.color + ".jpg") && !passes.has_file(options.color + ".png") &&
        options.background.empty())
        color_extension_ = ".jpg";
    for (const auto& [id, name] : dataset.categories) category_ids_[name] = id;
}

void ExportSource::require_alpha(const std::string& user) const {
    if (passes.has_alpha(options.color)) return;
    const bool has_png = passes.has_file(options.color + ".png");
    throw InputError(fmt::format(
        "{}: {} needs alpha, and {}", dataset.folder.string(), user,
        has_png
            ? "these PNGs were blended over render.background. Render to another folder "
              "without render.background, or with EXR colour too"
            : R"(a JPEG has none. Render to another folder with --set 'outputs.color=["png"]')"));
}

void ExportSource::require_pass(const std::string& layer, const std::string& user) const {
    if (passes.has(layer)) return;
    throw InputError(fmt::format(
        R"({0}: {1} needs the {2} pass, which this dataset lacks. Render to another folder with --set 'outputs.{2}=["png"]')",
        dataset.folder.string(), user, layer));
}

void ExportSource::require(ExportNeeds needs) const {
    const std::string user = "the " + options.format + " format";
    if (needs.alpha && !options.background.empty())
        throw InputError("--background: " + user + " keeps the background transparent");
    if (needs.alpha) require_alpha(user);

    std::vector<std::string> lacks;
    std::string remedy;
    std::erase_if(needs.passes, [&](const std::string& layer) { return passes.has(layer); });
    for (const std::string& layer : needs.passes) {
        lacks.push_back("the " + layer + " pass");
        remedy +=
            fmt::format(R"( --set 'outputs.{}=["{}"]')", layer, layer == "flow" ? "exr" : "png");
    }
    if (needs.tracks && !has_tracks(dataset.layout.outputs)) {
        lacks.emplace_back("tracks");
        remedy += R"( --set 'outputs.tracks=["npy"]')";
    }
    if ((needs.amodal || options.least_visibility > 0) &&
        !has_amodal_masks(dataset.layout.outputs)) {
        lacks.emplace_back(needs.amodal ? "amodal masks" : "amodal masks for --min-visibility");
        remedy += R"( --set 'outputs.amodal=["json"]')";
    }
    const bool lacks_categories = needs.categories && dataset.categories.empty();
    if (!lacks.empty())
        throw InputError(fmt::format(
            "{}: {} needs {}, which this dataset lacks. Render to another folder with{}{}",
            dataset.folder.string(), user, fmt::join(lacks, " and "), remedy,
            lacks_categories ? R"(, and give its objects a "category")" : ""));
    if (lacks_categories)
        throw InputError(fmt::format(
            R"({}: {} needs categories, and no object has one. Give a list of meshes a "category" column, or give an object a "category", and render to another folder, as with --set scene.objects.NAME.category=CLASS)",
            dataset.folder.string(), user));
    if (options.color == "color" && passes.has("color_denoised"))
        warn("this exports the colour before denoising; add --color color_denoised for the other");
}

bool ExportSource::is_annotated(const StoredObject& object) const {
    return object.category && object.pixels >= std::max<std::uint64_t>(options.least_area, 1) &&
           object.visible_fraction() >= options.least_visibility;
}

std::uint32_t ExportSource::category_id(const std::string& category) const {
    const auto found = category_ids_.find(category);
    if (found == category_ids_.end())
        throw InputError(fmt::format("{}: dataset.json lacks the manifest's category {}",
                                     dataset.folder.string(), brief(category)));
    return found->second;
}

void ExportSource::write_color(const StoredFrame& frame, const fs::path& path, Alpha alpha) const {
    if (path.extension() == ".jpg")
        return link_or_copy(file_of(dataset, frame, options.color + ".jpg"), path);
    const bool has_alpha = alpha == Alpha::unless_blended ? !background_ : alpha == Alpha::keep;
    const StoredFile* png = PassReader::png_of(frame, options.color);
    if (png != nullptr && options.background.empty() && has_alpha == !background_)
        return link_or_copy(*png, path);
    ByteImage image = color(frame);
    if (!has_alpha) blend_over(background_.value_or(Double3{}), image);
    write_export_file(path, encode_png(to_pass_image(image, has_alpha ? 4 : 3)));
}

std::string ExportSource::color_as_jpeg(const StoredFrame& frame) const {
    if (color_extension_ == ".jpg")
        return dataset.read(file_of(dataset, frame, options.color + ".jpg"));
    ByteImage image = color(frame);
    blend_over(background_.value_or(Double3{}), image);
    return encode_jpeg(to_pass_image(image, 3), dataset.render.jpeg_quality);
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
    write_into_folder(path, bytes);
}

void write_into_folder(const fs::path& path, std::string_view bytes) {
    DiskFile file(path, DiskFile::Mode::create);
    file.write(bytes);
    file.close();
}

}  // namespace raymill
