#pragma once

#include <map>
#include <tuple>

#include "job/description.h"
#include "scene/environment_map.h"
#include "scene/prepared_asset.h"

namespace raymill {

// Loads and prepares each mesh and map once, however many objects or scenes use it. Errors name
// the job's key and the file.
class AssetCache {
  public:
    std::shared_ptr<const PreparedAsset> asset_for(const ObjectDescription& object);
    std::shared_ptr<const EnvironmentMap> environment(const InputFile& file);

  private:
    using AssetKey = std::tuple<std::filesystem::path, Shape, bool>;

    std::map<AssetKey, std::shared_ptr<const PreparedAsset>> assets_;
    std::map<std::filesystem::path, std::shared_ptr<const EnvironmentMap>> maps_;
};

}  // namespace raymill
