#pragma once

#include <map>
#include <tuple>
#include <utility>

#include "loader/file_loader.h"
#include "model/scene_description.h"

namespace raymill {

// Loads and prepares each mesh, texture and map once, however many objects or scenes use it.
// Errors name the job's key and the file.
class AssetCache {
  public:
    using Loader = std::function<LoadedFile(const LoadRequest&)>;

    // Devices keep a copy of all that is here, so `spare_bytes` counts against their memory too.
    explicit AssetCache(LoadOptions options = {}, Loader loader = load_file,
                        std::size_t spare_bytes = std::size_t{2} << 30)
        : options_(std::move(options)), loader_(std::move(loader)), spare_bytes_(spare_bytes) {}

    std::shared_ptr<const PreparedAsset> asset_for(const ObjectDescription& object);
    std::shared_ptr<const LoadedTexture> texture(const InputFile& file);
    std::shared_ptr<const EnvironmentMap> environment(const InputFile& file);

    // What it would ask its loader for, to get a scene's passing files. Any thread may call.
    std::vector<LoadRequest> passing_requests(const SceneDescription& scene) const;

    // Call after each scene, so that memory stays flat. Of the files that the scene did not ask
    // for, the fixed stay, the passing go, and the latest of the recurring stay within the spare
    // bytes.
    void trim();

    // Of files and shapes, so far.
    std::uint64_t loads() const { return loads_; }

  private:
    using Kind = LoadRequest::Kind;
    using Key = std::tuple<Kind, std::filesystem::path, Shape, bool, bool, int>;

    struct Entry {
        std::shared_ptr<const void> value;
        std::string failure;  // if there is no value
        std::size_t bytes = 0;
        InputFile::Use use = InputFile::Use::passing;
        std::uint64_t last_scene = 0;
    };

    LoadRequest request_for(const ObjectDescription& object) const;

    template <class Value, class Load>
    std::shared_ptr<const Value> get(const Key& key, const InputFile& file, const Load& load);

    LoadOptions options_;
    Loader loader_;
    std::size_t spare_bytes_;
    std::map<Key, Entry> entries_;
    std::uint64_t scene_ = 0;
    std::uint64_t loads_ = 0;
};

}  // namespace raymill
