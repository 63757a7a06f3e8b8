#pragma once

#include <span>

#include "export/format.h"

namespace raymill {

// A format that is made of whole clips. A clip that lacks a step is left out, with a warning.
class ClipFormat : public ExportFormat {
  public:
    // Throws an InputError if the dataset has no clips, or lacks what is needed.
    ClipFormat(const ExportSource& source, const ExportNeeds& needs);

    bool is_by_variant() const final { return false; }
    void write(const Views& views, const std::filesystem::path& folder) final;

  protected:
    using Clip = std::span<const StoredFrame>;

    // Returns the clips of a variant that have all their steps.
    std::vector<Clip> whole_clips(const Views& views) const;

  private:
    // `name` has the clip's variant and view.
    virtual void write_clip(Clip clip, const std::string& name,
                            const std::filesystem::path& folder) = 0;
};

}  // namespace raymill
