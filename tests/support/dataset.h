#pragma once

#include <nlohmann/json.hpp>

#include "support/process.h"
#include "support/render.h"

namespace raymill::test {

// The command that renders the showcase job, made small: 12 frames of EXR and PNG.
Words render_command(const std::filesystem::path& output, Backend backend = Backend::cpu);

std::vector<nlohmann::json> read_manifest(const std::filesystem::path& dataset);

// Checks that both have the same image files, byte for byte, and the same manifest but for who
// rendered each frame.
void check_same_dataset(const std::filesystem::path& dataset,
                        const std::filesystem::path& expected);

// Resumes `dataset`, which a run with these settings left unfinished, to beyond any frame that it
// can have had in flight, and checks it
// against an undisturbed run of the same frames. `launcher` may be empty.
void check_resumes(const Words& launcher, const std::filesystem::path& dataset,
                   const Words& settings);

// Returns once the journals hold at least this many frames.
void wait_for_frames(const std::filesystem::path& dataset, std::size_t count);

}  // namespace raymill::test
