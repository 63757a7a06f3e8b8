#include "render/cuda/cuda_uploader.h"

#include <algorithm>
#include <cstring>

namespace raymill {

void CudaUploader::copy(void* device, const void* host, std::size_t bytes) {
    for (std::size_t done = 0; done < bytes; done += kChunkBytes) {
        const std::size_t count = std::min(kChunkBytes, bytes - done);
        check_cuda(cudaMemcpyAsync(static_cast<char*>(device) + done,
                                   stage(static_cast<const char*>(host) + done, count), count,
                                   cudaMemcpyHostToDevice, stream_.get()),
                   "cannot write to the GPU");
    }
}

void CudaUploader::copy(const CudaImage& device, const ByteImage& host) {
    const std::size_t row_bytes = std::size_t{4} * host.width;
    const std::size_t chunk_rows = kChunkBytes / row_bytes;
    for (std::size_t row = 0; row < host.height; row += chunk_rows) {
        const std::size_t rows = std::min(chunk_rows, host.height - row);
        check_cuda(cudaMemcpy2DToArrayAsync(device.array(), 0, row,
                                            stage(host.at(0, row), rows * row_bytes), row_bytes,
                                            row_bytes, rows, cudaMemcpyHostToDevice, stream_.get()),
                   "cannot write a texture to the GPU");
    }
}

void CudaUploader::copy(const CudaImage& device, const FloatArray& resident) {
    const std::size_t row_bytes = sizeof(Vec4) * resident.width;
    check_cuda(cudaMemcpy2DToArrayAsync(device.array(), 0, 0, resident.rows, row_bytes, row_bytes,
                                        resident.height, cudaMemcpyDeviceToDevice, stream_.get()),
               "cannot write a texture to the GPU");
}

const CudaEvent& CudaUploader::finish() {
    finished_.record(stream_.get());
    return finished_;
}

const void* CudaUploader::stage(const void* host, std::size_t bytes) {
    if (used_ + bytes > kChunkBytes) {
        chunks_[current_].emptied.record(stream_.get());
        current_ = (current_ + 1) % chunks_.size();
        chunks_[current_].emptied.wait();
        used_ = 0;
    }
    char* staged = chunks_[current_].memory.reserve<char>(kChunkBytes) + used_;
    std::memcpy(staged, host, bytes);
    used_ += (bytes + 255) / 256 * 256;
    return staged;
}

}  // namespace raymill
