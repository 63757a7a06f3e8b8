#include "job/format/number_slots.h"

#include <numbers>

#include "base/text.h"

namespace raymill {

void NumberSlot::set(std::span<const double> numbers) const {
    for (std::size_t i = 0; i < size; ++i) {
        const double number = numbers[numbers.size() == 1 ? 0 : i];
        *parts[i] = takes_degrees ? number * std::numbers::pi / 180 : number;
    }
}

void NumberSlot::set(const Json& numbers) const {
    const std::vector<double> all = numbers.is_number() ? std::vector{numbers.get<double>()}
                                                        : numbers.get<std::vector<double>>();
    set(std::span(all));
}

void NumberSlots::read(const JobNode& node, const NumberSlot& slot) {
    slot.set(node.json());
    slots_[node.path()] = slot;
}

std::optional<NumberSlot> NumberSlots::find(KeyPath path) const {
    if (const auto found = slots_.find(path); found != slots_.end()) return found->second;
    const std::optional<std::size_t> index = parse_number<std::size_t>(path.back());
    path.pop_back();
    const auto whole = slots_.find(path);
    if (!index || whole == slots_.end() || *index >= whole->second.size) return std::nullopt;
    return NumberSlot{{whole->second.parts[*index]}, 1, whole->second.takes_degrees};
}

}  // namespace raymill
