#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/error.h"

namespace raymill {

// Names one value of a Scene until that value is removed.
template <class Value>
struct Handle {
    std::uint32_t index = 0;
    std::uint32_t generation = 0;  // a default handle names nothing

    bool operator==(const Handle&) const = default;
};

// Values with stable handles. A removed value's slot is reused under a new generation, so that a
// stale handle is refused with an InputError.
template <class Value>
class SlotMap {
  public:
    Handle<Value> add(Value value) {
        if (free_.empty()) {
            slots_.emplace_back();
            free_.push_back(static_cast<std::uint32_t>(slots_.size() - 1));
        }
        const std::uint32_t index = free_.back();
        slots_[index].value = std::move(value);
        free_.pop_back();
        return {index, ++slots_[index].generation};
    }

    void remove(Handle<Value> handle) {
        require(handle);
        free_.push_back(handle.index);
        slots_[handle.index].value.reset();
    }

    const Value& operator[](Handle<Value> handle) const {
        require(handle);
        return *slots_[handle.index].value;
    }
    Value& operator[](Handle<Value> handle) {
        require(handle);
        return *slots_[handle.index].value;
    }

    // The order depends on the history of the map, so sort the result.
    std::vector<const Value*> values() const {
        std::vector<const Value*> all;
        all.reserve(slots_.size() - free_.size());
        for (const Slot& slot : slots_) {
            if (slot.value) all.push_back(&*slot.value);
        }
        return all;
    }

  private:
    struct Slot {
        std::optional<Value> value;
        std::uint32_t generation = 0;
    };

    void require(Handle<Value> handle) const {
        if (handle.index >= slots_.size() || !slots_[handle.index].value ||
            slots_[handle.index].generation != handle.generation)
            throw InputError("a handle refers to something that is not in the scene");
    }

    std::vector<Slot> slots_;
    std::vector<std::uint32_t> free_;
};

}  // namespace raymill
