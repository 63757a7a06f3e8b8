#include "job/sampling/distribution.h"

#include <fmt/core.h>

#include <numbers>

#include "base/file.h"
#include "job/schema/check.h"

namespace raymill {
namespace {

// The two numbers of a distribution, for each component of a value.
struct Components {
    std::vector<std::array<double, 2>> pairs;
    bool is_vector = false;
    const Rule* range = nullptr;  // of each component
};

Components read_components(const JobNode& node, const Rule& target) {
    const Rule& as_number = alternative_for(target, 0.5);
    const Rule& as_list = alternative_for(target, Json::array());
    const bool takes_number = as_number.kind == Rule::Kind::number;
    const bool takes_list =
        as_list.kind == Rule::Kind::list && as_list.parts[0].kind == Rule::Kind::number;
    const Json& ends = node.json();
    const bool has_list = ends[0].is_array() || ends[1].is_array();
    if (!takes_list && (has_list || !takes_number))
        node.fail("cannot give this value, which must be " + describe(target));

    Components components{{}, has_list || !takes_number, &as_number};
    std::size_t size = 1;
    if (components.is_vector) {
        components.range = as_list.parts.data();
        size = has_list ? ends[ends[0].is_array() ? 0 : 1].size()
                        : static_cast<std::size_t>(as_list.low);
        if (static_cast<double>(size) < as_list.low || static_cast<double>(size) > as_list.high)
            node.fail("cannot give this value, which must be " + describe(target));
    }
    components.pairs.resize(size);
    for (std::size_t end = 0; end < 2; ++end) {
        if (ends[end].is_array() && ends[end].size() != size)
            node.fail("its two lists differ in length");
        for (std::size_t i = 0; i < size; ++i)
            components.pairs[i][end] = ends[end].is_array() ? ends[end][i] : ends[end];
    }
    return components;
}

// `draw` takes a pair and a stream. Each component has a stream of its own.
template <class Draw>
Distribution by_component(const Components& components, const Draw& draw) {
    return [components, draw](std::uint64_t key) {
        RandomStream keys(key);
        Numbers numbers{.is_list = components.is_vector};
        for (const std::array<double, 2>& pair : components.pairs)
            numbers.parts.at(numbers.size++) = draw(pair, RandomStream(keys.bits()));
        return numbers;
    };
}

Distribution read_uniform(const JobNode& node, const Rule& target, bool in_logarithm) {
    const Components components = read_components(node, target);
    for (const auto& [low, high] : components.pairs) {
        for (const double end : {low, high})
            check(*components.range, end, node.path(), node.sources());
        if (low > high) node.fail("must be [low, high], but is " + brief(node.json()));
        if (in_logarithm && low <= 0) node.fail("must be above 0");
    }
    return by_component(
        components, [in_logarithm](const std::array<double, 2>& ends, RandomStream random) {
            const auto [low, high] = ends;
            const double u = random.next();
            return std::clamp(in_logarithm ? low * std::pow(high / low, u) : low + (high - low) * u,
                              low, high);
        });
}

// A value outside its range is drawn again, since clamping would pile values up at the ends.
Distribution read_normal(const JobNode& node, const Rule& target) {
    const Components components = read_components(node, target);
    const Rule* range = components.range;
    for (const auto& [mean, sigma] : components.pairs) {
        check(*range, mean, node.path(), node.sources());
        if (sigma < 0) node.fail("must be [mean, sigma], and sigma cannot be negative");
        if (sigma > 100 * (range->high - range->low))
            node.fail("its sigma is far too wide for " + describe(*range));
    }
    return by_component(
        components, [range](const std::array<double, 2>& shape, RandomStream random) {
            for (;;) {  // Box and Muller's method
                const double radius = std::sqrt(-2 * std::log(random.next()));
                const double value =
                    shape[0] + shape[1] * radius * std::cos(2 * std::numbers::pi * random.next());
                if (value >= range->low && value <= range->high) return value;
            }
        });
}

// Over all orientations, Rz Ry Rx has uniform x and z, and a y whose sine is uniform.
Numbers random_rotation(std::uint64_t key) {
    RandomStream random(key);
    const double x = 360 * random.next() - 180;
    const double y = std::asin(2 * random.next() - 1) * 180 / std::numbers::pi;
    return {{x, y, 360 * random.next() - 180}, 3, true};
}

// Shoemake's method.
Numbers random_quaternion(std::uint64_t key) {
    RandomStream random(key);
    const double share = random.next();
    const double first = 2 * std::numbers::pi * random.next();
    const double second = 2 * std::numbers::pi * random.next();
    const double a = std::sqrt(share);
    const double b = std::sqrt(1 - share);
    return {{a * std::cos(first), a * std::sin(first), b * std::cos(second), b * std::sin(second)},
            4,
            true};
}

// Returns a number for each entry, which depends on the entry's key and on how often that key
// occurred earlier in the list.
std::vector<std::uint64_t> tickets_of(const EntryList& entries) {
    std::vector<std::pair<std::uint64_t, std::size_t>> hashes;
    hashes.reserve(entries.size());
    for (std::size_t i = 0; i < entries.size(); ++i)
        hashes.emplace_back(hash_bytes(entries.key(i)), i);
    std::sort(hashes.begin(), hashes.end());
    std::vector<std::uint64_t> tickets(hashes.size());
    std::uint64_t repeats = 0;
    for (std::size_t i = 0; i < hashes.size(); ++i) {
        repeats = i > 0 && hashes[i].first == hashes[i - 1].first ? repeats + 1 : 0;
        tickets[hashes[i].second] = mix_bits(hashes[i].first + repeats);
    }
    return tickets;
}

}  // namespace

Json Numbers::json() const {
    return is_list ? Json(std::vector(span().begin(), span().end())) : Json(parts[0]);
}

Distribution read_distribution(const JobNode& node, const Rule& target) {
    if (node.has("weights")) node["weights"].fail(R"(goes only with "choice")");
    if (node.has("normal")) return read_normal(node["normal"], target);
    if (node.has("uniform")) return read_uniform(node["uniform"], target, false);
    if (node.has("log_uniform")) return read_uniform(node["log_uniform"], target, true);
    if (node["random_rotation"].json() == false) node["random_rotation"].fail("must be true");
    return has_type_of(target, Json::array()) && target.low == 4 ? random_quaternion
                                                                 : random_rotation;
}

Distribution read_whole_uniform(const JobNode& node) {
    if (node.has("weights")) node["weights"].fail(R"(goes only with "choice")");
    const std::array<double, 2> ends = node["uniform"].pair();
    if (ends[0] > ends[1])
        node["uniform"].fail("must be [low, high], but is " + brief(node["uniform"].json()));
    return [ends](std::uint64_t key) {
        const double drawn = ends[0] + (ends[1] - ends[0] + 1) * RandomStream(key).next();
        return Numbers{{std::min(std::floor(drawn), ends[1])}, 1};
    };
}

// Every entry draws an exponential waiting time whose rate is its weight, and the shortest wins.
Choice read_choice(const JobNode& node, const EntryList& entries, std::size_t draws) {
    std::vector<double> weights;
    if (node.has("weights")) {
        weights = node["weights"].json().get<std::vector<double>>();
        if (weights.size() != entries.size())
            node["weights"].fail(fmt::format("has {} entries, but the choice has {}",
                                             weights.size(), entries.size()));
        if (*std::max_element(weights.begin(), weights.end()) == 0)
            node["weights"].fail("must not all be 0");
    }
    const std::size_t usable =
        entries.size() - static_cast<std::size_t>(std::ranges::count(weights, 0.0));
    if (draws > usable)
        node["replace"].fail(fmt::format(
            "is false, so {} objects need {} different entries, but the choice has only {}", draws,
            draws, usable));
    const auto tickets = std::make_shared<const std::vector<std::uint64_t>>(tickets_of(entries));
    return [tickets, weights](std::uint64_t key, std::size_t rank) {
        // This heap has the leaders so far, with the slowest of them first.
        std::vector<std::pair<double, std::size_t>> leaders(rank + 1, {-1, 0});
        for (std::size_t i = 0; i < tickets->size(); ++i) {
            const double u = to_fraction(mix_bits((*tickets)[i] ^ key));
            const double speed = weights.empty() ? u : weights[i] / -std::log(u);
            if (speed <= leaders[0].first) continue;
            std::ranges::pop_heap(leaders, std::greater());
            leaders.back() = {speed, i};
            std::ranges::push_heap(leaders, std::greater());
        }
        return leaders[0].second;
    };
}

Dependence read_per(const JobNode& node, const std::vector<std::string>& axes,
                    Dependence fallback) {
    if (!node.has("per")) return fallback;
    Dependence per{std::vector<bool>(axes.size())};
    for (const JobNode& entry : node["per"].entries()) {
        const auto axis = std::find(axes.begin(), axes.end(), entry.text());
        if (axis != axes.end()) {
            per.axes[static_cast<std::size_t>(axis - axes.begin())] = true;
        } else if (entry.text() == "draw" || entry.text() == "view") {
            (entry.text() == "draw" ? per.draw : per.view) = true;
        } else if (entry.text() == "step") {
            per.step = true;
        } else {
            std::vector<std::string> known = axes;
            known.insert(known.end(), {"draw", "view", "step"});
            entry.fail(brief(entry.json()) + R"( is not a parameter with "each")" +
                       suggestion(entry.text(), known));
        }
    }
    return per;
}

}  // namespace raymill
