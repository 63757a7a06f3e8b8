#pragma once

#include <map>
#include <tuple>
#include <utility>

#include "job/description.h"
#include "scene/environment_map.h"
#include "scene/prepared_asset.h"

namespace raymill {

struct LoadedTexture {
    ByteImage image;
    std::uint64_t hash = 0;
};

// Loads and prepares each mesh, texture and map once, however many objects or scenes use it.
// Errors name the job's key and the file.
class AssetCache {
  public:
    explicit AssetCache(LoadOptions options = {}) : options_(std::move(options)) {}

    std::shared_ptr<const PreparedAsset> asset_for(const ObjectDescription& object);
    std::shared_ptr<const LoadedTexture> texture(const InputFile& file);
    std::shared_ptr<const EnvironmentMap> environment(const InputFile& file);

    // Forgets what has not been asked for since the last call, so that memory stays flat.
    void drop_unused();

  private:
    template <class Key, class Value>
    struct Shelf {
        std::map<Key, std::shared_ptr<const Value>> used, unused;

        template <class Load>
        std::shared_ptr<const Value> get(const Key& key, const std::string& where,
                                         const Load& load);
        void drop_unused() { unused = std::exchange(used, {}); }
    };

    LoadOptions options_;
    Shelf<std::tuple<std::filesystem::path, Shape, bool, bool, int>, PreparedAsset> assets_;
    Shelf<std::filesystem::path, LoadedTexture> textures_;
    Shelf<std::filesystem::path, EnvironmentMap> maps_;
};

}  // namespace raymill
