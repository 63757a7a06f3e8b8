#include "export/masks.h"

#include <numeric>

#include "base/error.h"

namespace raymill {
namespace {

// Calls visit(x, top, bottom) for each piece of a column that is in the mask. `bottom` is
// exclusive.
template <class Visit>
void for_each_span(const RunLengths& runs, std::uint32_t height, const Visit& visit) {
    std::int64_t start = 0;
    for (std::size_t i = 0; i < runs.size(); start += runs[i++]) {
        for (std::int64_t at = start; i % 2 == 1 && at < start + runs[i];) {
            const std::int64_t top = at % height;
            const std::int64_t bottom = std::min<std::int64_t>(height, top + start + runs[i] - at);
            visit(static_cast<std::uint32_t>(at / height), static_cast<std::uint32_t>(top),
                  static_cast<std::uint32_t>(bottom));
            at += bottom - top;
        }
    }
}

Mask mask_of(const RunLengths& runs, std::uint32_t width, std::uint32_t height) {
    const std::int64_t total = std::int64_t{width} * height;
    if (std::ranges::any_of(runs, [&](std::int64_t run) { return run < 0 || run > total; }) ||
        std::reduce(runs.begin(), runs.end()) != total)
        throw InputError("is not of the size that dataset.json gives");
    std::uint32_t left = width, right = 0, top = height, bottom = 0;
    for_each_span(runs, height, [&](std::uint32_t x, std::uint32_t from, std::uint32_t to) {
        left = std::min(left, x);
        right = x + 1;
        top = std::min(top, from);
        bottom = std::max(bottom, to);
    });
    if (right == 0) return {width, height};
    Mask mask{width, height, left, top, right - left, bottom - top};
    mask.flags.resize(std::size_t{mask.width} * mask.height);
    for_each_span(runs, height, [&](std::uint32_t x, std::uint32_t from, std::uint32_t to) {
        for (std::size_t y = from; y < to; ++y) mask.flags[(y - top) * mask.width + x - left] = 1;
    });
    return mask;
}

}  // namespace

RunLengths run_lengths_of(const Mask& mask) {
    RunLengths edges;
    for (std::uint32_t x = mask.left; x < mask.left + mask.width; ++x) {
        bool is_inside = false;
        for (std::uint32_t y = mask.top; y <= mask.top + mask.height; ++y) {
            if (mask.has(x, y) == is_inside) continue;
            is_inside = !is_inside;
            const std::int64_t position = std::int64_t{x} * mask.image_height + y;
            if (!edges.empty() && edges.back() == position) {
                edges.pop_back();  // The run goes on from the foot of the column before.
            } else {
                edges.push_back(position);
            }
        }
    }
    const std::int64_t total = std::int64_t{mask.image_width} * mask.image_height;
    if (edges.empty() || edges.back() != total) edges.push_back(total);
    std::adjacent_difference(edges.begin(), edges.end(), edges.begin());
    return edges;
}

// From the fourth run on, each is stored as its difference from the run two before. A character
// holds five bits, low bits first, and a continuation bit.
std::string compress_run_lengths(const RunLengths& runs) {
    std::string text;
    for (std::size_t i = 0; i < runs.size(); ++i) {
        std::int64_t value = runs[i] - (i > 2 ? runs[i - 2] : 0);
        for (; value < -16 || value > 15; value >>= 5)
            text.push_back(static_cast<char>('0' + 32 + (value & 31)));
        text.push_back(static_cast<char>('0' + (value & 31)));
    }
    return text;
}

Mask visible_mask(const PassImage& instances, const StoredObject& object) {
    const auto [left, top, width, height] = object.box;
    if (std::uint64_t{left} + width > instances.width ||
        std::uint64_t{top} + height > instances.height)
        throw InputError("the manifest's box of " + brief(object.name) + " is outside the image");
    Mask mask{instances.width, instances.height, left, top, width, height};
    mask.flags.resize(std::size_t{width} * height);
    for (std::size_t y = 0; y < height; ++y) {
        const float* row = instances.values<float>() + (top + y) * instances.width + left;
        std::transform(row, row + width, mask.flags.data() + y * width,
                       [id = static_cast<float>(object.id)](float own) { return own == id; });
    }
    return mask;
}

std::map<std::uint32_t, Mask> read_amodal_masks(const StoredDataset& dataset,
                                                const StoredFrame& frame) {
    const StoredFile& file = file_of(dataset, frame, std::string(kAmodalOutput) + ".json");
    const std::string text = dataset.read(file);
    return in_context((dataset.folder / file.path).string(), [&] {
        std::map<std::uint32_t, Mask> masks;
        for (const Json& entry : Json::parse(text))
            masks[entry.at("id")] =
                mask_of(entry.at("counts"), dataset.render.width, dataset.render.height);
        return masks;
    });
}

}  // namespace raymill
