#include "job/sampling/view_values.h"

#include "job/format/grammar.h"
#include "job/lists/read_entries.h"
#include "job/schema/check.h"

namespace raymill {
namespace {

std::function<Json(std::uint64_t)> read_view_distribution(const JobNode& node, const Rule& target) {
    if (!node.has("choice")) {
        return [draw = read_distribution(node, target)](std::uint64_t key) {
            return draw(key).json();
        };
    }
    for (const JobNode& entry : node["choice"].entries())
        check(target, entry.json(), entry.path(), entry.sources());
    const auto entries = read_entries(node["choice"], {}, nullptr).list.entries;
    return [entries, choose = read_choice(node, *entries)](std::uint64_t key) {
        return entries->value(choose(key, 0));
    };
}

const Rule* rule_of_view_value(const std::string& key, bool is_fisheye) {
    if (key == "fov_x") return &fov_rule(is_fisheye);
    const Rule* of_camera = rule_within(still_camera_rule(), key);
    return of_camera != nullptr ? of_camera : rule_within(view_values_rule(), key);
}

}  // namespace

ViewValues::ViewValues(const JobNode& node, const std::string& prefix,
                       const std::vector<std::string>& axes, const DependenceOf& dependence_of,
                       bool is_fisheye, const Rule* own_rule) {
    for (const JobNode& value : node.entries()) {
        const Rule* target = own_rule != nullptr ? rule_within(*own_rule, value.key())
                                                 : rule_of_view_value(value.key(), is_fisheye);
        if (target == nullptr) continue;
        if (value.json().is_object()) {
            drawn_.push_back({value.key(), prefix + value.key(),
                              read_view_distribution(value, *target),
                              read_per(value, axes, dependence_of(value.key()))});
            continue;
        }
        fixed_[value.key()] = value.json();
        const bool is_range = value.json().is_array() && target->kind == Rule::Kind::number;
        if (is_range && value.pair()[0] > value.pair()[1])
            value.fail(value.key() == "height"
                           ? "must be [low, high]"
                           : "must be [low, high]; a range across 0 is written as [-30, 30]");
    }
}

Json ViewValues::draw(const FrameKeys& keys) const {
    Json values = fixed_;
    for (const Drawn& drawn : drawn_)
        values[drawn.key] = drawn.distribution(keys.for_value(drawn.random_name, drawn.per));
    return values;
}

bool ViewValues::differs_by_attempt() const {
    return std::ranges::any_of(drawn_, [](const Drawn& drawn) { return drawn.per.view; });
}

bool ViewValues::differs_by_step() const {
    return std::ranges::any_of(drawn_, [](const Drawn& drawn) { return drawn.per.step; });
}

bool names_fisheye(const JobNode& layer, bool is_inherited) {
    return layer.has("model") ? layer["model"].text() == "fisheye" : is_inherited;
}

}  // namespace raymill
