#pragma once

#include "image/pass_image.h"
#include "render/cuda/cuda_scene.h"
#include "render/render_request.h"

namespace raymill {

// What some work on the GPU reads. It stays there until the work's end has been waited for.
struct WorkInFlight {
    std::shared_ptr<const CudaScene> scene;
    std::vector<std::shared_ptr<const void>> tables;
    CudaEvent end;

    void let_go() {
        scene = nullptr;
        tables.clear();
    }
};

// Where the images of one frame, or of a few small ones, are rendered, and then wait on the host.
class ReadbackSlot {
  public:
    explicit ReadbackSlot(GpuBudget& budget) : on_device_(budget) {}

    // Makes the slot that of this one frame. Throws an InputError if its masks would be too large.
    void start(const RenderRequest& request, const SceneSnapshot& scene);

    // The frame must have the same scene, settings and passes as the first, and neither may have
    // amodal masks or a motion.
    void add(const RenderRequest& request);

    // Returns the GPU's buffer for each pass. Throws OutOfGpuMemory.
    std::vector<void*> reserve();
    std::size_t bytes() const;

    // These return the GPU's buffers for the amodal masks and the tracks, after reserve().
    uint32_t* amodal_words() const;
    Vec4* track_rows() const;

    // `stream` is the one in which the buffers will be complete.
    void download(const CudaStream& stream);

    // Waits for the images of the next frame.
    RenderResult collect();

    std::size_t frames_left() const { return batch.views.size() - collected_; }
    void release_device_memory() { on_device_.release(); }

    BatchRequest batch;
    std::vector<PassFormat> passes;
    AmodalMasks amodal;  // without its words
    std::vector<Vec4> track_points;
    WorkInFlight work;

  private:
    std::size_t image_bytes(const PassFormat& pass) const;
    std::size_t buffer_bytes(const PassFormat& pass) const;
    std::size_t tracks_offset() const;
    std::size_t amodal_offset() const {
        return tracks_offset() + track_points.size() * sizeof(Vec4);
    }

    CudaBuffer on_device_;
    CudaBuffer on_host_ = CudaBuffer::pinned_on_host();
    std::size_t collected_ = 0;
};

}  // namespace raymill
