#include "dataset/write/amodal_file.h"

#include <fmt/format.h>

#include <bit>
#include <numeric>

namespace raymill {
namespace {

// Calls visit(x, top, bottom) for each run of set pixels, down the columns from left to right.
// `bottom` is exclusive.
template <class Visit>
void for_each_run(const AmodalMasks& masks, const AmodalTile& tile, const Visit& visit) {
    const std::uint32_t* word = masks.words.data() + tile.first_word;
    for (std::int32_t x = tile.left; x < tile.left + static_cast<std::int32_t>(tile.width); ++x) {
        bool is_inside = false;
        std::int32_t start = 0;
        std::int32_t y = tile.top;
        for (std::uint32_t i = 0; i < tile.words_per_column(); ++i, ++word) {
            for (std::uint32_t edges = *word ^ (*word << 1 | (is_inside ? 1u : 0u)); edges != 0;
                 edges &= edges - 1) {
                const std::int32_t edge = y + std::countr_zero(edges);
                if (is_inside) visit(x, start, edge);
                start = edge;
                is_inside = !is_inside;
            }
            y += static_cast<std::int32_t>(kRowsPerWord);
        }
        if (is_inside) visit(x, start, y);
    }
}

// Returns the positions in the image, counted down its columns, at which the mask starts and ends.
std::vector<std::int64_t> edges_in_image(const AmodalMasks& masks, const AmodalTile& tile,
                                         std::int64_t width, std::int64_t height) {
    std::vector<std::int64_t> edges;
    for_each_run(masks, tile, [&](std::int64_t x, std::int64_t top, std::int64_t bottom) {
        if (x < 0 || x >= width || bottom <= 0 || top >= height) return;
        const std::int64_t start = x * height + std::max<std::int64_t>(top, 0);
        if (!edges.empty() && edges.back() == start) {
            edges.pop_back();
        } else {
            edges.push_back(start);
        }
        edges.push_back(x * height + std::min(bottom, height));
    });
    return edges;
}

}  // namespace

std::vector<AmodalStats> measure_amodal_masks(const AmodalMasks& masks, const SceneRecord& scene) {
    std::vector<AmodalStats> all(scene.objects.size());
    for (const AmodalTile& tile : masks.tiles) {
        AmodalStats& stats = all[tile.label];
        for_each_run(masks, tile, [&](std::int32_t x, std::int32_t top, std::int32_t bottom) {
            if (stats.pixels == 0) stats = {x, top, x, bottom};
            stats.right = x + 1;
            stats.top = std::min(stats.top, top);
            stats.bottom = std::max(stats.bottom, bottom);
            stats.pixels += static_cast<std::uint64_t>(bottom - top);
        });
    }
    return all;
}

std::string encode_amodal_masks(const AmodalMasks& masks, const SceneRecord& scene,
                                const RenderSettings& render) {
    const std::int64_t total = std::int64_t{render.width} * render.height;
    std::string text = "[";
    auto tile = masks.tiles.begin();
    for (std::size_t label = 0; label < scene.objects.size(); ++label) {
        std::vector<std::int64_t> counts;
        if (tile != masks.tiles.end() && tile->label == label)
            counts = edges_in_image(masks, *tile++, render.width, render.height);
        if (counts.empty() || counts.back() != total) counts.push_back(total);
        std::adjacent_difference(counts.begin(), counts.end(), counts.begin());
        fmt::format_to(std::back_inserter(text), R"({}{{"id":{},"size":[{},{}],"counts":[{}]}})",
                       label > 0 ? ",\n" : "", scene.objects[label].description->id, render.height,
                       render.width, fmt::join(counts, ","));
    }
    return text + "]\n";
}

// A mask without holes has two counts for each column that it crosses. A typical one crosses a
// fifth of them.
FileSize estimate_amodal_size(const Job& job) {
    const auto objects = static_cast<double>(job.scene.objects.size());
    const double widest = 10.0 * job.render.width;
    return {objects * (50 + widest / 5), objects * (50 + widest)};
}

}  // namespace raymill
