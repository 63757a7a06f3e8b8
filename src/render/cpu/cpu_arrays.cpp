#include "render/cpu/cpu_arrays.h"

#include "base/error.h"
#include "base/parallel.h"

namespace raymill {

DeviceMemory CpuArrays::allocate(std::size_t bytes) {
    const auto memory = std::make_shared<std::vector<Vec4>>(bytes / sizeof(Vec4) + 1);
    return {memory->data(), memory};
}

void CpuArrays::clear(void* memory, std::size_t bytes) { std::memset(memory, 0, bytes); }

DeviceMemory CpuArrays::bring(ArrayAddress array, std::size_t /*bytes*/) {
    if (array.ordinal != kHost)
        throw InputError("is on a GPU, but the renderer's device is the CPU");
    return {const_cast<void*>(array.data), nullptr};
}

void CpuArrays::download(void* host, ArrayAddress array, std::size_t bytes) {
    std::memcpy(host, bring(array, bytes).data, bytes);
}

void CpuArrays::copy(void* to, const void* from, std::size_t bytes) {
    std::memcpy(to, from, bytes);
}

RowSummary CpuArrays::convert(const FloatRows& rows) {
    constexpr std::uint64_t kRowsPerTask = 1 << 16;
    std::vector<RowSummary> parts(rows.count / kRowsPerTask + 1);
    parallel_for(parts.size(), [&](std::size_t task) {
        RowSummary own;
        for (std::uint64_t row = task * kRowsPerTask;
             row < std::min(rows.count, (task + 1) * kRowsPerTask); ++row)
            convert_row(rows, row, own);
        parts[task] = own;
    });
    RowSummary all;
    for (const RowSummary& part : parts) all.merge(part);
    return all;
}

EnvironmentMap CpuArrays::make_map(const FloatArray& image) {
    return prepare_environment({image.rows, image.size()}, image.width);
}

std::vector<ObjectBox> CpuArrays::find_boxes(const InstanceImages& images) {
    std::vector<ObjectBox> boxes(std::size_t{images.count} * images.objects);
    parallel_for_each(span_count(images),
                      [&](std::size_t span) { add_span(images, span, boxes.data()); });
    return boxes;
}

}  // namespace raymill
