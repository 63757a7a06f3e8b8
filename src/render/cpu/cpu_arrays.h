#pragma once

#include "render/device_arrays.h"

namespace raymill {

class CpuArrays : public DeviceArrays {
  public:
    DeviceMemory allocate(std::size_t bytes) override;
    void clear(void* memory, std::size_t bytes) override;
    DeviceMemory bring(ArrayAddress array, std::size_t bytes) override;
    void download(void* host, ArrayAddress array, std::size_t bytes) override;
    void copy(void* to, const void* from, std::size_t bytes) override;
    RowSummary convert(const FloatRows& rows) override;
    EnvironmentMap make_map(const FloatArray& image) override;
    std::vector<ObjectBox> find_boxes(const InstanceImages& images) override;
};

}  // namespace raymill
