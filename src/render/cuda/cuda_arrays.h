#pragma once

#include "render/cuda/cuda_memory.h"
#include "render/device_arrays.h"

namespace raymill {

// All of its work goes into one stream.
class CudaArrays : public DeviceArrays {
  public:
    CudaArrays(int ordinal, CudaPool& pool, const CudaStream& stream)
        : ordinal_(ordinal), pool_(pool), stream_(stream) {}

    DeviceMemory allocate(std::size_t bytes) override;
    void clear(void* memory, std::size_t bytes) override { stream_.clear(memory, bytes); }
    DeviceMemory bring(ArrayAddress array, std::size_t bytes) override;
    void download(void* host, ArrayAddress array, std::size_t bytes) override;
    void copy(void* to, const void* from, std::size_t bytes) override;
    RowSummary convert(const FloatRows& rows) override;
    EnvironmentMap make_map(const FloatArray& image) override;
    std::vector<ObjectBox> find_boxes(const InstanceImages& images) override;

  private:
    // Waits for the stream, and returns values from the GPU that are valid until the next call.
    template <class Value>
    std::span<const Value> read(const DeviceMemory& memory, std::size_t count);

    int ordinal_;
    CudaPool& pool_;
    const CudaStream& stream_;
    CudaBuffer on_host_ = CudaBuffer::pinned_on_host();
};

}  // namespace raymill
