// The instances that a detector or a segmenter is to find.
#pragma once

#include "export/masks.h"
#include "export/source.h"

namespace raymill {

// This is a part that has a category, or else what is left of an object without such parts.
struct LabelledInstance {
    const StoredObject* object;
    const StoredPart* part;  // may be null
    std::uint32_t category_id = 0;
    std::uint64_t pixels = 0;
    std::array<std::uint32_t, 4> box{};
};

// Returns the passes that tell the instances apart, for ExportSource::require.
std::vector<std::string> passes_for_instances(const ExportSource& source, bool has_masks);

// Returns those that have a category, and of which enough is visible.
std::vector<LabelledInstance> instances_of(const ExportSource& source, const StoredFrame& frame);

class InstanceMasks {
  public:
    InstanceMasks(const ExportSource& source, const StoredFrame& frame);

    Mask of(const LabelledInstance& instance) const;

  private:
    PassImage objects_;
    std::optional<PassImage> parts_;  // if any visible part has a category
};

}  // namespace raymill
