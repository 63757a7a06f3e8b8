#include "export/report/clips.h"

#include "base/error.h"
#include "base/parallel.h"
#include "export/report/flow_wheel.h"
#include "export/report/thumbnail.h"

namespace raymill {
namespace {

constexpr std::size_t kMostTracksShown = 128;

// Returns a result for each frame, which is the default one for a frame with a damaged file.
template <class Read>
auto for_frames(const std::vector<StoredFrame>& frames, const Read& read) {
    std::vector<decltype(read(frames[0]))> results(frames.size());
    parallel_for(frames.size(), [&](std::size_t i) {
        try {
            results[i] = read(frames[i]);
        } catch (const InputError&) {  // The frames' own cards report damage.
        }
    });
    return results;
}

Json shown_tracks(const std::vector<Vec4>& rows) {
    const auto rounded = [](float pixels) { return std::round(pixels * 10.0) / 10; };
    Json shown = Json::array();
    for (std::size_t i = 0; i < std::min(rows.size(), kMostTracksShown); ++i)
        shown.push_back(rows[i].w > 0 ? Json{rounded(rows[i].xyz.x), rounded(rows[i].xyz.y)}
                                      : Json());
    return shown;
}

}  // namespace

Json clip_data(const StoredDataset& dataset, const PassReader& passes,
               const std::vector<StoredFrame>& frames) {
    Json clip = {{"variant", frames[0].variant}, {"view", frames[0].view}};
    for (const StoredFrame& frame : frames)
        clip["frames"].push_back({{"id", frame.id}, {"step", frame.step}});
    for (const Layer& layer : passes.layers()) {
        // One scale serves a whole clip, so that its colours do not flicker.
        const bool is_flow = info_of(layer.pass).stage == PassStage::flow;
        const auto flow_of = [&](const StoredFrame& frame) {
            return passes.values(frame, layer.name);
        };
        const float full =
            is_flow
                ? std::ranges::max(for_frames(
                      frames, [&](const StoredFrame& frame) { return usual_flow(flow_of(frame)); }))
                : 0;
        if (is_flow) clip["full_flow"][layer.name] = full;
        clip["images"][layer.name] = for_frames(frames, [&](const StoredFrame& frame) {
            return small_thumbnail_url(is_flow ? flow_picture(flow_of(frame), full)
                                               : picture_of(passes, frame, layer));
        });
    }
    if (has_tracks(dataset.layout.outputs))
        clip["tracks"] = for_frames(
            frames, [&](const StoredFrame& frame) { return shown_tracks(passes.tracks(frame)); });
    return clip;
}

}  // namespace raymill
