#include "loader/file_loader.h"

#include "base/failed_download.h"
#include "base/file.h"
#include "image/float_texture.h"
#include "image/texture_file.h"

namespace raymill {

namespace {

LoadedTexture load_texture(const std::filesystem::path& path) {
    const std::string bytes = read_file(path);
    refuse_placeholder(bytes);
    LoadedTexture texture{decode_texture(bytes), hash_bytes(bytes)};
    texture.has_transparency = has_transparency(texture.image);
    texture.is_float = is_float_image(bytes);
    return texture;
}

}  // namespace

LoadedFile load_file(const LoadRequest& request) {
    switch (request.kind) {
        case LoadRequest::Kind::mesh:
            return prepare_asset(load_asset(request.path, request.options), request.needs);
        case LoadRequest::Kind::texture:
            return load_texture(request.path);
        case LoadRequest::Kind::map:
            return load_environment(request.path);
    }
    throw std::logic_error("unknown kind of file");
}

}  // namespace raymill
