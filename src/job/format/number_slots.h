#pragma once

#include <map>
#include <span>

#include "job/schema/node.h"

namespace raymill {

// The place of one of the job's numbers, or of a short list of them, in a typed value.
struct NumberSlot {
    std::array<double*, 4> parts{};
    std::size_t size = 0;
    bool takes_degrees = false;  // and stores radians

    // A single number is written to every component.
    void set(std::span<const double> numbers) const;
    void set(const Json& numbers) const;
};

// Readers take numbers from JSON through this class, which remembers where each one went. A
// parameter can then write its next draw straight into the typed value, which must not move.
class NumberSlots {
  public:
    void read(const JobNode& node, double& number) { read(node, {{&number}, 1}); }
    void read(const JobNode& node, std::array<double, 2>& pair) {
        read(node, {{pair.data(), &pair[1]}, 2});
    }
    void read(const JobNode& node, Double3& vector) {
        read(node, {{&vector.x, &vector.y, &vector.z}, 3});
    }
    void read(const JobNode& node, std::array<double, 4>& four) {
        read(node, {{four.data(), &four[1], &four[2], &four[3]}, 4});
    }
    void read_radians(const JobNode& degrees, double& radians) {
        read(degrees, {{&radians}, 1, true});
    }

    // Leaves the value as it is if `parent` lacks the key.
    template <class Value>
    void read_optional(const JobNode& parent, const std::string& key, std::optional<Value>& value) {
        if (parent.has(key)) read(parent[key], value.emplace());
    }

    // Finds the slot that was read from `path`, which may also end in the index of one part.
    std::optional<NumberSlot> find(KeyPath path) const;

  private:
    void read(const JobNode& node, const NumberSlot& slot);

    std::map<KeyPath, NumberSlot> slots_;
};

}  // namespace raymill
