#include "assets/assimp/library.h"

#include <assimp/cimport.h>
#include <assimp/config.h>
#include <dlfcn.h>

#include <mutex>

#include "base/error.h"
#include "base/text.h"

namespace raymill::assimp {
namespace {

// The library stays loaded until the process exits.
void* find_function(const char* name) {
    static void* const library = [] {
        if (void* handle = dlopen(RAYMILL_ASSIMP_LIBRARY, RTLD_NOW | RTLD_LOCAL)) return handle;
        throw RunError(std::string("FBX and DAE need Assimp, which cannot be loaded: ") +
                       dlerror());
    }();
    if (void* function = dlsym(library, name)) return function;
    throw RunError(std::string(RAYMILL_ASSIMP_LIBRARY " has no function ") + name);
}

#define ASSIMP_FUNCTION(name) reinterpret_cast<decltype(&::name)>(find_function(#name))

// Assimp's messages may quote any bytes of the file.
std::string printable_line(std::string_view message) {
    std::string line(trim(message.substr(0, 200)));
    std::ranges::replace_if(
        line, [](unsigned char c) { return c < ' ' || c > '~'; }, ' ');
    return line;
}

// A line of the log reads "Error, T0: text", for example.
void note_log_line(const char* message, char* user) {
    constexpr std::size_t kMostLosses = 10;
    constexpr std::array kHarmlessErrors = {"setting default material", "ignoring additional",
                                            "failed to resolve vertex layer"};
    constexpr std::array kLossWarnings = {"Unable to find geometry", "unrecognized geometry",
                                          "Expected different index count", "failed to read"};
    auto& imported = *reinterpret_cast<ImportedScene*>(user);
    const std::string_view line = message;
    const auto has = [&](const char* words) { return line.find(words) != std::string_view::npos; };
    if (has("No material specified")) imported.has_unbound_faces = true;
    const bool is_loss = line.starts_with("Error") ? std::ranges::none_of(kHarmlessErrors, has)
                                                   : std::ranges::any_of(kLossWarnings, has);
    if (is_loss && imported.losses.size() < kMostLosses)
        imported.losses.push_back(printable_line(line.substr(line.find(':') + 1)));
}

const aiScene* import_with_log(std::string_view bytes, MeshFormat format, ImportedScene& imported) {
    const std::unique_ptr<aiPropertyStore, decltype(&aiReleasePropertyStore)> settings(
        ASSIMP_FUNCTION(aiCreatePropertyStore)(), ASSIMP_FUNCTION(aiReleasePropertyStore));
    const auto set = ASSIMP_FUNCTION(aiSetImportPropertyInteger);
    set(settings.get(), AI_CONFIG_IMPORT_NO_SKELETON_MESHES, 1);
    set(settings.get(), AI_CONFIG_IMPORT_FBX_READ_CAMERAS, 0);
    set(settings.get(), AI_CONFIG_IMPORT_FBX_EMBEDDED_TEXTURES_LEGACY_NAMING, 1);
    // Without nodes of their own for pivots, Assimp composes an FBX transform wrongly.
    set(settings.get(), AI_CONFIG_IMPORT_FBX_PRESERVE_PIVOTS, 1);
    // Assimp identifies a joint by its node's name, and only the ids of a DAE file are unique.
    set(settings.get(), AI_CONFIG_IMPORT_COLLADA_USE_COLLADA_NAMES,
        format == MeshFormat::dae && bytes.find("<controller") == std::string_view::npos ? 1 : 0);

    const aiLogStream log{note_log_line, reinterpret_cast<char*>(&imported)};
    ASSIMP_FUNCTION(aiAttachLogStream)(&log);
    const std::unique_ptr<const aiLogStream, decltype(&aiDetachLogStream)> attached(
        &log, ASSIMP_FUNCTION(aiDetachLogStream));
    return ASSIMP_FUNCTION(aiImportFileFromMemoryWithProperties)(
        bytes.data(), static_cast<unsigned>(bytes.size()), 0,
        format == MeshFormat::fbx ? "fbx" : "dae", settings.get());
}

}  // namespace

ImportedScene import_scene(std::string_view bytes, MeshFormat format) {
    static std::mutex mutex;  // Assimp's log and its last error are global.
    const std::lock_guard lock(mutex);
    ImportedScene imported;
    const aiScene* scene = import_with_log(bytes, format, imported);
    if (scene == nullptr) {
        const std::string cause = printable_line(ASSIMP_FUNCTION(aiGetErrorString)());
        if (cause.find("bad_alloc") != std::string::npos) throw std::bad_alloc();
        if (cause.find("old format version") != std::string::npos)
            throw InputError("is older than FBX 2011; export it again in a newer version of FBX");
        if (cause.find("Invalid texture, no data") != std::string::npos) {
            throw InputError(
                "has an embedded or COLLADA 1.5 texture, which Assimp cannot read; export it as "
                "COLLADA 1.4 with separate image files");
        }
        throw InputError(std::string("is not a readable ") +
                         (format == MeshFormat::fbx ? "FBX" : "DAE") + " file: " + cause);
    }
    imported.scene.reset(scene, ASSIMP_FUNCTION(aiReleaseImport));
    return imported;
}

#undef ASSIMP_FUNCTION

}  // namespace raymill::assimp
