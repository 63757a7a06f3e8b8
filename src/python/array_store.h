#pragma once

#include "python/caller_array.h"
#include "python/recent.h"
#include "python/value_key.h"

namespace raymill {

// Checks a caller's textures, maps and vertex colours, and copies them to the device. An array with
// the same contents as a recent one comes back as the same pointer, so nothing is built from it
// again.
class ArrayStore {
  public:
    explicit ArrayStore(DeviceArrays& device) : device_(device) {}

    void start_call();

    // Throws an InputError with the cause.
    SharedArray take(const ValueKey& key, const CallerArray& array);

    std::shared_ptr<const EnvironmentMap> map_of(const SharedArray& image);

    // Returns the array's values on the host. `Value` is float or std::int32_t.
    template <class Value>
    std::vector<Value> download(const CallerArray& array) {
        std::vector<Value> values(array.size());
        const std::size_t bytes = values.size() * sizeof(Value);
        if (array.address.ordinal == kHost) {
            std::memcpy(values.data(), array.address.data, bytes);
        } else {
            device_.download(values.data(), array.address, bytes);
        }
        return values;
    }

  private:
    // A hash of the contents, the shape, and whether the array is a normal map.
    using Identity = std::tuple<std::uint64_t, std::vector<std::size_t>, bool>;

    SharedArray convert(const CallerArray& array, FloatArray layout, bool is_normal_map);

    DeviceArrays& device_;
    Recent<std::uint64_t, SharedArray> by_version_;
    Recent<Identity, SharedArray> from_host_, converted_;
    Recent<SharedArray, std::shared_ptr<const EnvironmentMap>> maps_;
};

// Eight bits have no middle, so the kernels take 128 / 255 for a flat normal. A float map has it at
// 0.5, and is shifted by this much on its way in.
constexpr Vec3 kNormalMapShift = {0.5f / 255, 0.5f / 255, 0};

// Throws an InputError if the summary counts a value that is not finite.
void require_finite(const RowSummary& summary);

}  // namespace raymill
