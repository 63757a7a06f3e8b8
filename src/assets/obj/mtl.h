#pragma once

#include "assets/image_set.h"

namespace raymill {

// The materials of an OBJ file's libraries, turned into raymill's model.
class MaterialLibrary {
  public:
    MaterialLibrary(FileSet& files, AssetContents& asset)
        : files_(files), asset_(asset), images_(files) {}

    // `names` is what follows "mtllib".
    void load(std::string_view names);

    // Gives the asset a material for each name, and their images. "" is the name of none.
    void resolve(const std::vector<std::string>& names, bool vertex_colors);

  private:
    struct Definition {
        std::filesystem::path folder;                   // of its library, relative to the OBJ file
        std::map<std::string, std::string> statements;  // by lower-case keyword
    };

    void parse(const std::string& name);
    MaterialSpec convert(const Definition& definition);
    void interpret_images(MaterialSpec& material);

    FileSet& files_;
    AssetContents& asset_;
    ImageSet images_;
    std::map<std::string, Definition> definitions_;
    std::map<std::uint32_t, std::uint32_t> normal_maps_;  // the image to use for a bump image
    std::map<std::uint32_t, bool> cutouts_;
    bool lost_library_ = false;
};

}  // namespace raymill
