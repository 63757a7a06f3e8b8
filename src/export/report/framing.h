// Finds the frames that show no subject, or that cut one off.
#pragma once

#include <set>

#include "dataset/read/stored_dataset.h"

namespace raymill {

class FramingCheck {
  public:
    // `frames` is the sample from which the surroundings are recognized.
    FramingCheck(const StoredDataset& dataset, const std::vector<StoredFrame>& frames);

    // Returns "empty", "cut off" or nothing.
    std::vector<std::string> faults_of(const StoredFrame& frame) const;

    // Returns the names of the subjects that surround the camera, as a room does. They are meant to
    // run out of the picture.
    const std::set<std::string>& surroundings() const { return surroundings_; }

  private:
    std::vector<const StoredObject*> subjects_of(const StoredFrame& frame) const;
    Json setting_of(const StoredObject& object, const char* key) const;
    int edges_touched(const StoredObject& object) const;
    bool is_seen_from_outside(const StoredFrame& frame, const StoredObject& object) const;
    bool fills_view(const StoredFrame& frame, const StoredObject& object) const;

    const StoredDataset& dataset_;
    std::map<std::string, std::set<std::string>> named_subjects_;  // by split
    std::set<std::string> surroundings_;
};

}  // namespace raymill
