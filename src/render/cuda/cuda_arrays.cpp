#include "render/cuda/cuda_arrays.h"

#include "kernels/cuda/arrays.h"
#include "render/gpu_memory.h"

namespace raymill {

template <class Value>
std::span<const Value> CudaArrays::read(const DeviceMemory& memory, std::size_t count) {
    auto* values = on_host_.reserve<Value>(count);
    stream_.download(values, static_cast<const Value*>(memory.data), count);
    stream_.spin();
    return {values, count};
}

DeviceMemory CudaArrays::allocate(std::size_t bytes) {
    const std::shared_ptr<CudaBuffer> buffer = pool_.buffer(bytes);
    return {buffer->data<void>(), buffer};
}

DeviceMemory CudaArrays::bring(ArrayAddress array, std::size_t bytes) {
    if (array.ordinal == ordinal_) return {const_cast<void*>(array.data), nullptr};
    DeviceMemory own = allocate(bytes);
    download(own.data, array, bytes);
    return own;
}

void CudaArrays::download(void* host, ArrayAddress array, std::size_t bytes) {
    if (array.ordinal != ordinal_ && array.ordinal != kHost) wait_for_gpu(array.ordinal, ordinal_);
    copy(host, array.data, bytes);
}

void CudaArrays::copy(void* to, const void* from, std::size_t bytes) {
    stream_.copy(to, from, bytes);
    stream_.spin();
}

RowSummary CudaArrays::convert(const FloatRows& rows) {
    const DeviceMemory parts = allocate(kRowSummaries * sizeof(RowSummary));
    launch_convert(stream_.get(), rows, static_cast<RowSummary*>(parts.data));
    RowSummary all;
    for (const RowSummary& part : read<RowSummary>(parts, kRowSummaries)) all.merge(part);
    return all;
}

// The host gets one sum for each row, and makes the tables that select a row from those.
EnvironmentMap CudaArrays::make_map(const FloatArray& image) {
    EnvironmentMap map{image.width, image.height};
    const std::size_t rows = image.height + 1;
    const std::size_t cells = rows * image.width;
    const DeviceMemory memory = allocate(map.bytes() + 2 * rows * sizeof(uint32_t));
    const DeviceMemory row_sums = allocate(rows * sizeof(double));
    auto* texels = static_cast<Vec4*>(memory.data);
    auto* cdfs = reinterpret_cast<uint32_t*>(texels + cells);
    uint32_t* guides = cdfs + cells;
    uint32_t* row_cdf = guides + cells;
    uint32_t* row_guide = row_cdf + rows;
    map.resident_memory = memory.owner;
    map.resident = {.width = map.width,
                    .height = map.height,
                    .texels = texels,
                    .row_cdf = row_cdf,
                    .row_guide = row_guide,
                    .cell_cdfs = cdfs,
                    .cell_guides = guides};

    stream_.copy(texels, image.rows, image.size() * sizeof(Vec4));
    stream_.copy(texels + image.size(), image.rows + image.size() - image.width,
                 image.width * sizeof(Vec4));
    auto* sums = static_cast<double*>(row_sums.data);
    launch_weigh_cells(stream_.get(), map.resident, sums, nullptr, nullptr);
    map.measure_light(read<double>(row_sums, rows));
    map.resident.dim_level = map.dim_level;
    launch_weigh_cells(stream_.get(), map.resident, sums, cdfs, guides);
    map.tabulate_rows(read<double>(row_sums, rows));
    stream_.copy(row_cdf, map.row_cdf.data(), rows * sizeof(uint32_t));
    stream_.copy(row_guide, map.row_guide.data(), rows * sizeof(uint32_t));
    launch_cell_probabilities(stream_.get(), map.resident, texels);
    stream_.spin();
    return map;
}

std::vector<ObjectBox> CudaArrays::find_boxes(const InstanceImages& images) {
    const std::size_t count = std::size_t{images.count} * images.objects;
    if (count == 0) return {};
    const DeviceMemory boxes = allocate(count * sizeof(ObjectBox));
    clear(boxes.data, count * sizeof(ObjectBox));
    launch_object_boxes(stream_.get(), images, static_cast<ObjectBox*>(boxes.data));
    const std::span<const ObjectBox> found = read<ObjectBox>(boxes, count);
    return {found.begin(), found.end()};
}

}  // namespace raymill
