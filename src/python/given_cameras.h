#pragma once

#include "base/json.h"
#include "job/job.h"
#include "job/schema/sources.h"
#include "python/caller_array.h"

namespace raymill {

// The `cameras` of a call. Each key is shared by all views, or has a leading axis of views.
class GivenCameras {
  public:
    // `scenes` is the length of a list of values. Both this and camera() throw an InputError that
    // names the key.
    GivenCameras(const CallerValues& cameras, std::optional<std::size_t> scenes);

    std::size_t count() const { return count_; }

    bool empty() const { return shared_.empty() && by_view_.empty(); }
    bool is_by_view(const std::string& key) const { return by_view_.contains(key); }

    Json keys_of(std::size_t view) const;

    // `keys` are a view's, or those with other numbers. What a view leaves out of its lens comes
    // from `fallback`, and so does its pose if it has no key of one. `fallback_json` is
    // camera_json() of that. Any thread may call this.
    CameraDescription camera(std::size_t view, const Json& keys, const CameraDescription& fallback,
                             const Json& fallback_json, const RenderSettings& render,
                             const SceneMeasure& measure) const;

  private:
    Json shared_ = Json::object();
    std::vector<std::string> listed_;  // the keys of `shared_` that have a word for each view
    CallerArrays by_view_;
    std::size_t count_ = 1;
    bool has_pose_ = false;
    Sources sources_;
};

}  // namespace raymill
