#pragma once

#include "assets/ambiguous_images.h"
#include "assets/image_set.h"

namespace raymill {

// Reads an OBJ file's material libraries, and converts their materials to MaterialSpecs.
class MaterialLibrary {
  public:
    MaterialLibrary(FileSet& files, AssetContents& asset)
        : files_(files), asset_(asset), images_(files) {}

    // Reads the libraries of one statement. `names` is the text that follows "mtllib".
    void load(std::string_view names);

    // Gives the asset a material for each name, and the images that those materials use. The empty
    // name stands for faces that name no material.
    void resolve(const std::vector<std::string>& names, bool vertex_colors);

  private:
    struct Definition {
        std::filesystem::path folder;                   // the library's, relative to the OBJ file
        std::map<std::string, std::string> statements;  // indexed by lower-case keyword
    };

    void parse(const std::string& name, std::string_view text);
    MaterialSpec convert(const Definition& definition);
    void interpret_images(MaterialSpec& material, const Definition& definition);
    void reveal_if_all_dissolved();

    FileSet& files_;
    AssetContents& asset_;
    ImageSet images_;
    std::map<std::string, Definition> definitions_;
    AmbiguousImages ambiguous_images_{asset_};
    bool lost_library_ = false;
};

}  // namespace raymill
