#include "loader/file_loader.h"

#include "base/file.h"
#include "image/texture_file.h"

namespace raymill {

LoadedFile load_file(const LoadRequest& request) {
    if (request.kind == LoadRequest::Kind::mesh)
        return prepare_asset(load_asset(request.path, request.options), request.needs);
    if (request.kind == LoadRequest::Kind::map) return load_environment(request.path);
    const std::string bytes = read_file(request.path);
    return LoadedTexture{decode_texture(bytes), hash_bytes(bytes)};
}

}  // namespace raymill
