#pragma once

#include <functional>

#include "job/lists/entry_list.h"
#include "job/sampling/randomness.h"
#include "job/schema/node.h"
#include "job/schema/rule.h"

namespace raymill {

// From a random key to a value.
using Distribution = std::function<Json(std::uint64_t key)>;

// The "uniform", "log_uniform", "normal" or "random_rotation" of `node`, for a value that has to
// satisfy `target`.
Distribution read_distribution(const JobNode& node, const Rule& target);

// The "choice" of `node`, whose entries these are. The order of the entries does not matter, and a
// new one changes only the draws that it wins.
Distribution read_choice(const JobNode& node, std::shared_ptr<const EntryList> entries);

// The "per" of `node`, or `fallback`. `axes` are the names of the job's axes.
Dependence read_per(const JobNode& node, const std::vector<std::string>& axes, Dependence fallback);

}  // namespace raymill
