#pragma once

#include <memory>

#include "export/source.h"

namespace raymill {

// The finished frames of one variant, in order. There is always at least one.
using Views = std::vector<StoredFrame>;

// Writes the layout that one tool reads. Every variant is checked before the first is written.
class ExportFormat {
  public:
    explicit ExportFormat(const ExportSource& source) : source_(source) {}
    ExportFormat(const ExportFormat&) = delete;
    ExportFormat& operator=(const ExportFormat&) = delete;
    virtual ~ExportFormat() = default;

    // Returns true if each variant is a separate scene, and so gets its own folder.
    virtual bool is_by_variant() const { return true; }

    // Returns true if the format's readers fail without a split named "train".
    virtual bool needs_train() const { return false; }

    // Throws an InputError for anything that the format cannot express, since readers would
    // silently ignore it.
    virtual void check(const Views& views) const = 0;

    // Is told how many views a whole variant has, before the first is written.
    virtual void expect_views(std::uint64_t /*count*/) {}

    virtual void write(const Views& views, const std::filesystem::path& folder) = 0;
    virtual void finish() {}

  protected:
    // A difference of fewer pixels than this counts as rounding error.
    static constexpr double kNegligiblePixels = 0.005;

    [[noreturn]] void refuse(const StoredFrame& frame, const std::string& what,
                             const std::string& remedy) const;
    void refuse_skew(const StoredFrame& frame) const;
    void require_perspective(const StoredFrame& frame,
                             const std::string& remedy = "Use --format nerfstudio") const;

    // Refuses any camera but a pinhole with square pixels, its axis at the image's centre, and no
    // distortion.
    void require_centred_pinhole(const StoredFrame& frame, const std::string& remedy) const;

    // Returns the field of view of such a camera, in radians.
    double horizontal_angle(const StoredFrame& frame) const;

    // Adds "time", from 0 to 1 through a clip, to a frame's entry in a transforms file.
    void add_time(const StoredFrame& frame, Json& entry) const;

    // Returns true if a folder can have this name.
    static bool is_plain_name(const std::string& name);

    // Refuses a split whose name is unsafe in a path. Formats that name files after splits call
    // this.
    void require_plain_split(const StoredFrame& frame) const;

    // Groups the views by split. Readers need both val and test, so if one is missing it repeats
    // the other. If both are missing, they repeat train.
    std::map<std::string, std::vector<const StoredFrame*>> by_split(const Views& views) const;

    const ExportSource& source_;  // NOLINT(misc-non-private-member-variables-in-classes)
};

std::unique_ptr<ExportFormat> nerf_format(const ExportSource& source);
std::unique_ptr<ExportFormat> nerfstudio_format(const ExportSource& source);
std::unique_ptr<ExportFormat> colmap_format(const ExportSource& source);
std::unique_ptr<ExportFormat> coco_format(const ExportSource& source);
std::unique_ptr<ExportFormat> bop_format(const ExportSource& source);
std::unique_ptr<ExportFormat> yolo_format(const ExportSource& source);
std::unique_ptr<ExportFormat> yolo_segmentation_format(const ExportSource& source);
std::unique_ptr<ExportFormat> trellis_format(const ExportSource& source);
std::unique_ptr<ExportFormat> zero123_format(const ExportSource& source);
std::unique_ptr<ExportFormat> sintel_format(const ExportSource& source);
std::unique_ptr<ExportFormat> tapvid3d_format(const ExportSource& source);

}  // namespace raymill
