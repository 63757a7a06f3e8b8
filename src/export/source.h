// The state that all export formats share: the dataset, the user's options, and the image files
// that follow from both.
#pragma once

#include <atomic>
#include <mutex>
#include <set>

#include "export/export.h"
#include "export/passes.h"

namespace raymill {

// What a format needs of a dataset, besides colour.
struct ExportNeeds {
    std::vector<std::string> passes{};
    bool amodal = false;
    bool categories = false;
    bool alpha = false;
    bool tracks = false;
};

enum class Alpha {
    unless_blended,  // It goes if the job or the options give a background.
    keep,
    drop,  // Without a background, colour is blended over black.
};

// Any thread may use an ExportSource.
class ExportSource {
  public:
    // Throws an InputError if the dataset lacks the colour that the options ask for.
    explicit ExportSource(const ExportOptions& choices);

    // If the dataset lacks the layer, throws an InputError that says how to render it.
    void require_pass(const std::string& layer, const std::string& user) const;

    // Throws one InputError for all that the dataset lacks, with the --set that supplies each.
    void require(ExportNeeds needs) const;

    // Returns true if the object has a category, and enough of it is visible.
    bool is_annotated(const StoredObject& object) const;

    std::uint32_t category_id(const std::string& category) const;

    ByteImage color(const StoredFrame& frame) const {
        return passes.shown(frame, {options.color, PassType::color});
    }

    // Returns ".jpg" if the colour is stored as a JPEG that needs no change, and not as a PNG.
    // Otherwise it returns ".png".
    const std::string& color_extension() const { return color_extension_; }

    // Writes the frame's colour, or links the dataset's file if that is already the right one. The
    // path ends in ".png" or in color_extension().
    void write_color(const StoredFrame& frame, const std::filesystem::path& path,
                     Alpha alpha = Alpha::unless_blended) const;

    // Returns the colour as a JPEG file, blended as with Alpha::drop.
    std::string color_as_jpeg(const StoredFrame& frame) const;

    void link_or_copy(const StoredFile& file, const std::filesystem::path& path) const;

    // Prints each distinct warning once.
    void warn(const std::string& text) const;

    // Counts finished frames that a format does not export.
    void leave_out(std::uint64_t frames) const { left_out_ += frames; }
    std::uint64_t frames_left_out() const { return left_out_; }

    const ExportOptions& options;
    const StoredDataset dataset;
    const PassReader passes;

  private:
    void require_alpha(const std::string& user) const;

    std::optional<Double3> background_;  // sRGB, from 0 to 1
    std::string color_extension_ = ".png";
    std::map<std::string, std::uint32_t> category_ids_;
    mutable std::atomic<std::uint64_t> left_out_ = 0;
    mutable std::mutex mutex_;
    mutable std::set<std::string> warnings_;
};

// Writes a file and creates its folder. The file is not synced, since an export can be made again.
void write_export_file(const std::filesystem::path& path, std::string_view bytes);

// Does the same in a folder that exists.
void write_into_folder(const std::filesystem::path& path, std::string_view bytes);

}  // namespace raymill
