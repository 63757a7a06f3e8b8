#include "loader/asset_cache.h"

#include <algorithm>
#include <set>

#include "assets/shapes.h"
#include "base/error.h"

namespace raymill {
namespace {

Mesh make_shape(Shape shape) {
    if (shape == Shape::cube) return make_cube();
    return shape == Shape::sphere ? make_sphere() : make_rectangle();
}

PrepareOptions needs_of(const ObjectDescription& object) {
    MaterialSpec material = object.material.value_or(MaterialSpec{});
    for (const MaterialEdit& edit : object.material_overrides) edit(material);
    return {object.smooth.value_or(false), tangent_set_of(material)};
}

template <class... Values>
std::size_t bytes_in(const std::vector<Values>&... arrays) {
    return (... + (arrays.size() * sizeof(Values)));
}

std::size_t bytes_of(const LoadedTexture& texture) { return bytes_in(texture.image.values); }
std::size_t bytes_of(const EnvironmentMap& map) { return map.bytes(); }

std::size_t bytes_of(const PreparedAsset& asset) {
    std::set<const PreparedMesh*> meshes;
    for (const PreparedAsset::Part& part : asset.parts) meshes.insert(part.mesh.get());
    std::size_t bytes = bytes_in(asset.parts, asset.materials);
    for (const PreparedMesh* mesh : meshes) bytes += mesh->bytes();
    for (const SharedImage& image : asset.images) bytes += image ? bytes_in(image->values) : 0;
    return bytes;
}

// What an entry is taken to cost besides its arrays, which also bounds how many there can be.
constexpr std::size_t kEntryBytes = 256 << 10;

}  // namespace

template <class Value, class Load>
std::shared_ptr<const Value> AssetCache::get(const Key& key, const InputFile& file,
                                             const Load& load) {
    if (!entries_.contains(key)) {
        ++loads_;
        try {
            const auto value = std::make_shared<const Value>(load());
            entries_[key] = {value, "", bytes_of(*value) + kEntryBytes};
        } catch (const InputError& error) {
            entries_[key] = {nullptr, error.what()};
        } catch (const std::bad_alloc&) {
            entries_[key] = {nullptr, "does not fit in memory"};
        }
    }
    Entry& entry = entries_.at(key);
    entry.last_scene = scene_;
    if (!entry.value) throw InputError(file.where + ": " + entry.failure);
    entry.use = std::min(entry.use, file.use);
    return std::static_pointer_cast<const Value>(entry.value);
}

LoadRequest AssetCache::request_for(const ObjectDescription& object) const {
    LoadRequest request{Kind::mesh, object.file ? object.file->path : "", options_,
                        needs_of(object)};
    request.options.materials = object.file && !object.material;
    return request;
}

std::vector<LoadRequest> AssetCache::passing_requests(const SceneDescription& scene) const {
    std::vector<LoadRequest> requests;
    const auto add = [&](const InputFile& file, const LoadRequest& request) {
        if (file.use == InputFile::Use::passing && std::ranges::count(requests, request) == 0)
            requests.push_back(request);
    };
    for (const ObjectDescription& object : scene.objects) {
        if (object.file) add(*object.file, request_for(object));
    }
    for (const InputFile& file : scene.textures) add(file, {Kind::texture, file.path, {}, {}});
    if (const auto& file = scene.environment.file) add(*file, {Kind::map, file->path, {}, {}});
    return requests;
}

std::shared_ptr<const PreparedAsset> AssetCache::asset_for(const ObjectDescription& object) {
    const LoadRequest request = request_for(object);
    const PrepareOptions& needs = request.needs;
    const InputFile file = object.file.value_or(InputFile{.where = object.where});
    return get<PreparedAsset>(
        {Kind::mesh, file.path, object.shape, request.options.materials, needs.smooth,
         needs.tangent_set},
        file, [&] {
            return object.file ? std::get<PreparedAsset>(loader_(request))
                               : prepare_asset(Asset::of(make_shape(object.shape)), needs);
        });
}

std::shared_ptr<const LoadedTexture> AssetCache::texture(const InputFile& file) {
    return get<LoadedTexture>({Kind::texture, file.path, {}, {}, {}, {}}, file, [&] {
        return std::get<LoadedTexture>(loader_({Kind::texture, file.path, {}, {}}));
    });
}

std::shared_ptr<const EnvironmentMap> AssetCache::environment(const InputFile& file) {
    return get<EnvironmentMap>({Kind::map, file.path, {}, {}, {}, {}}, file, [&] {
        return std::get<EnvironmentMap>(loader_({Kind::map, file.path, {}, {}}));
    });
}

void AssetCache::trim() {
    std::vector<decltype(entries_)::iterator> idle;
    for (auto each = entries_.begin(); each != entries_.end(); ++each) {
        if (each->second.last_scene != scene_ && each->second.use != InputFile::Use::fixed)
            idle.push_back(each);
    }
    std::stable_sort(idle.begin(), idle.end(), [](const auto& a, const auto& b) {
        return a->second.last_scene > b->second.last_scene;
    });
    std::size_t bytes = 0;
    for (const auto& each : idle) {
        const bool is_passing = each->second.use == InputFile::Use::passing;
        if (!is_passing) bytes += each->second.bytes;
        if (is_passing || bytes > spare_bytes_) entries_.erase(each);
    }
    ++scene_;
}

}  // namespace raymill
