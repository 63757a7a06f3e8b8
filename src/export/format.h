#pragma once

#include <memory>

#include "export/source.h"

namespace raymill {

// One variant's finished frames, in order; at least one.
using Views = std::vector<StoredFrame>;

// One tool's layout. Every variant is checked before the first is written.
class ExportFormat {
  public:
    explicit ExportFormat(const ExportSource& source) : source_(source) {}
    ExportFormat(const ExportFormat&) = delete;
    ExportFormat& operator=(const ExportFormat&) = delete;
    virtual ~ExportFormat() = default;

    // Whether each variant is a scene of its own, and so gets a folder.
    virtual bool is_by_variant() const { return true; }

    // Whether its readers fail without a split named "train".
    virtual bool needs_train() const { return false; }

    // Throws an InputError for what the format cannot express, since readers would ignore it.
    virtual void check(const Views& views) const = 0;

    virtual void write(const Views& views, const std::filesystem::path& folder) = 0;
    virtual void finish() {}

  protected:
    // Less than this is rounding.
    static constexpr double kNegligiblePixels = 0.005;

    [[noreturn]] void refuse(const StoredFrame& frame, const std::string& what,
                             const std::string& mend) const;
    void refuse_skew(const StoredFrame& frame) const;
    void require_perspective(const StoredFrame& frame) const;

    // For the formats that put it into the names of files.
    void require_plain_split(const StoredFrame& frame) const;

    // Readers want both val and test, so each stands in for the other, and train for both.
    std::map<std::string, std::vector<const StoredFrame*>> by_split(const Views& views) const;

    const ExportSource& source_;  // NOLINT(misc-non-private-member-variables-in-classes)
};

std::unique_ptr<ExportFormat> nerf_format(const ExportSource& source);
std::unique_ptr<ExportFormat> nerfstudio_format(const ExportSource& source);
std::unique_ptr<ExportFormat> colmap_format(const ExportSource& source);
std::unique_ptr<ExportFormat> coco_format(const ExportSource& source);

}  // namespace raymill
