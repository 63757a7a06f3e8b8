// The fuzz targets. Each gives one input to a parser, the way the program does. A parser may refuse
// the input with an InputError. Any other exception, crash, leak or hang is a finding.
#pragma once

#include <filesystem>
#include <string_view>

namespace raymill::fuzz {

void fuzz_gltf(std::string_view bytes);  // GLB too
void fuzz_obj(std::string_view bytes);
void fuzz_mtl(std::string_view bytes);
void fuzz_ply(std::string_view bytes);
void fuzz_stl(std::string_view bytes);
void fuzz_off(std::string_view bytes);
void fuzz_hdr(std::string_view bytes);
void fuzz_lists(std::string_view bytes);
void fuzz_journals(std::string_view bytes);

// Returns a temporary folder that lasts until the process exits.
const std::filesystem::path& scratch_folder();

// Writes a file below the scratch folder, and returns its path.
std::filesystem::path write_scratch(const std::filesystem::path& name, std::string_view bytes);

// Aborts if a property that every accepted input must have does not hold.
void require(bool holds, const char* property);

}  // namespace raymill::fuzz
