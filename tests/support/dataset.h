#pragma once

#include <nlohmann/json.hpp>

#include "support/process.h"
#include "support/render.h"

namespace raymill::test {

// The command that renders the showcase job, made small: 12 frames of EXR and PNG.
Words render_command(const std::filesystem::path& output, Backend backend = Backend::cpu);

std::vector<nlohmann::json> read_manifest(const std::filesystem::path& dataset);

// The same, without who rendered each frame.
std::vector<nlohmann::json> frames_in(const std::filesystem::path& dataset);

// A job that the program has rendered, as a reader of its folder sees it.
class Rendered {
  public:
    Rendered(Backend backend, const std::string& job, const Words& overrides = {});

    std::string bytes(const std::string& file, std::size_t frame = 0) const;

    // An EXR as it is, or an 8-bit PNG as its codes. A lone channel is in red, green and blue.
    FloatImage image(const std::string& file, std::size_t frame = 0) const;

    std::vector<nlohmann::json> records;
    std::string messages;

  private:
    Scratch scratch_;
};

Words with_set(const Words& overrides);

// Checks that both have the same image files, byte for byte, and the same manifest but for who
// rendered each frame.
void check_same_dataset(const std::filesystem::path& dataset,
                        const std::filesystem::path& expected);

// Resumes `dataset`, which a run with these settings left unfinished, to beyond any frame that it
// can have had in flight, and checks it against an undisturbed run of the same frames. `launcher`
// may be empty.
void check_resumes(const Words& launcher, const std::filesystem::path& dataset,
                   const Words& settings);

// Returns once the journals hold at least this many frames.
void wait_for_frames(const std::filesystem::path& dataset, std::size_t count);

}  // namespace raymill::test
