#pragma once

#include <functional>
#include <span>

#include "job/lists/entry_list.h"
#include "job/sampling/randomness.h"
#include "job/schema/node.h"
#include "job/schema/rule.h"

namespace raymill {

// A drawn number, or a drawn list of them.
struct Numbers {
    static constexpr std::size_t kMost = 8;  // the longest list of numbers is a lens's distortion

    std::array<double, kMost> parts{};
    std::uint8_t size = 0;
    bool is_list = false;

    std::span<const double> span() const { return {parts.data(), size}; }
    Json json() const;
    bool operator==(const Numbers&) const = default;
};

// Each maps a random key to a draw: to numbers, or to the index of a list's entry. A key puts the
// entries in a random order, so the ranks from 0 up are draws without replacement.
using Distribution = std::function<Numbers(std::uint64_t key)>;
using Choice = std::function<std::size_t(std::uint64_t key, std::size_t rank)>;

// Reads the "uniform", "log_uniform", "normal" or "random_rotation" of `node`. Every draw will
// satisfy `target`.
Distribution read_distribution(const JobNode& node, const Rule& target);

// Reads a "uniform" of whole numbers, in which both ends can be drawn.
Distribution read_whole_uniform(const JobNode& node);

// Reads the "choice" of `node`, which has these entries. Their order does not matter, and a new
// entry changes only the draws that it wins. The ranks must be below `draws`.
Choice read_choice(const JobNode& node, const EntryList& entries, std::size_t draws = 1);

// Returns the "per" of `node`, or else `fallback`. `axes` are the names of the job's axes.
Dependence read_per(const JobNode& node, const std::vector<std::string>& axes, Dependence fallback);

}  // namespace raymill
