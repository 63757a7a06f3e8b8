// The state that all export formats share: the dataset, the user's options, and the image files
// that follow from both.
#pragma once

#include <mutex>
#include <set>

#include "export/export.h"
#include "export/passes.h"

namespace raymill {

// Any thread may use an ExportSource.
class ExportSource {
  public:
    // Throws an InputError if the dataset lacks the colour that the options ask for.
    explicit ExportSource(const ExportOptions& choices);

    // If the dataset lacks the layer, throws an InputError that says how to render it.
    void require_pass(const std::string& layer, const std::string& user,
                      const std::string& besides = "") const;

    ByteImage color(const StoredFrame& frame) const {
        return passes.shown(frame, {options.color, PassType::color});
    }

    // Writes the frame's colour as a PNG, or links the dataset's file if that is already the right
    // one.
    void write_color(const StoredFrame& frame, const std::filesystem::path& path) const;
    void link_or_copy(const StoredFile& file, const std::filesystem::path& path) const;

    // Prints each distinct warning once.
    void warn(const std::string& text) const;

    const ExportOptions& options;
    const StoredDataset dataset;
    const PassReader passes;

  private:
    std::optional<Double3> background_;  // sRGB, from 0 to 1
    mutable std::mutex mutex_;
    mutable std::set<std::string> warnings_;
};

// Writes a file and creates its folder. The file is not synced, since an export can be made again.
void write_export_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace raymill
