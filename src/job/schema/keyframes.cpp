#include "job/schema/keyframes.h"

#include <fmt/core.h>

#include "base/quaternion.h"

namespace raymill {
namespace {

constexpr std::size_t kMostKeys = 1'000'000;

// A step's time is a quotient, so it may fall just short of a key that is meant for it.
constexpr double kStepRounding = 1e-9;

// Returns the forms of a value that are numbers, or lists of them.
std::vector<Rule> gradual_forms(const Rule& rule) {
    using Kind = Rule::Kind;
    if (rule.kind == Kind::number) return {rule};
    std::vector<Rule> forms;
    if (rule.kind == Kind::list && !gradual_forms(rule.parts[0]).empty()) forms = {rule};
    for (std::size_t i = 0; rule.kind == Kind::either && i < rule.parts.size(); ++i)
        std::ranges::copy(gradual_forms(rule.parts[i]), std::back_inserter(forms));
    return forms;
}

Rule keyframes_of(const std::vector<Rule>& forms) {
    Rule key = rule::list(rule::number(-1e9, 1e9), 2, 2);
    key.parts.push_back(forms.size() == 1 ? forms[0] : rule::either(forms));
    return rule::record({
        rule::required("keys", rule::list(key, 1, kMostKeys)).about("Pairs of seconds and a value"),
        rule::optional("interpolation", rule::choice({"linear", "smooth", "step"}), "linear"),
    });
}

bool is_pose_matrix(const Json& value) {
    return value.is_array() && value.size() == 4 && value[0].is_array();
}

// A number stands for a vector of equal numbers.
const Json& part_of(const Json& value, std::size_t index) {
    return value.is_array() ? value[index] : value;
}

// The keys around one segment. At either end of all the keys, the outer one repeats the inner.
struct Span {
    std::array<double, 4> seconds;
    double blend;
    bool is_smooth;

    double eased() const { return is_smooth ? blend * blend * (3 - 2 * blend) : blend; }

    // A smooth curve is a monotone cubic (Fritsch and Butland 1984), which rests at its ends.
    double number(const std::array<double, 4>& values) const {
        const double rise = values[2] - values[1];
        if (!is_smooth) return values[1] + rise * blend;
        const auto tangent = [&](std::size_t key) {
            const double first = seconds[key] - seconds[key - 1];
            const double second = seconds[key + 1] - seconds[key];
            const double before = values[key] - values[key - 1];
            const double after = values[key + 1] - values[key];
            if (!(before * after > 0)) return 0.0;
            return (seconds[2] - seconds[1]) * 3 * (first + second) /
                   ((first + 2 * second) * first / before + (2 * first + second) * second / after);
        };
        const double value = values[1] + rise * eased() +
                             blend * (1 - blend) * ((1 - blend) * tangent(1) - blend * tangent(2));
        return std::clamp(value, std::min(values[1], values[2]), std::max(values[1], values[2]));
    }

    Json value(const std::array<const Json*, 4>& values) const {
        const auto list = std::ranges::find_if(values, &Json::is_array);
        if (list == values.end()) return number({*values[0], *values[1], *values[2], *values[3]});
        Json result = Json::array();
        for (std::size_t i = 0; i < (*list)->size(); ++i)
            result.push_back(value({&part_of(*values[0], i), &part_of(*values[1], i),
                                    &part_of(*values[2], i), &part_of(*values[3], i)}));
        return result;
    }
};

Json at_time_of(const Json& value, const std::string& name, double seconds) {
    if (is_keyframes(value)) return value_at_time(value, name, seconds);
    if (!value.is_structured()) return value;
    Json result(value.type());
    for (const auto& entry : value.items()) {
        Json own = at_time_of(entry.value(), entry.key(), seconds);
        value.is_array() ? result.push_back(std::move(own))
                         : void(result[entry.key()] = std::move(own));
    }
    return result;
}

}  // namespace

// The numbers of a vector may have keyframes of their own, but not those of a matrix.
Rule with_keyframes(Rule rule) {
    const std::vector<Rule> forms = gradual_forms(rule);
    const bool is_matrix = rule.kind == Rule::Kind::list && rule.parts[0].kind == Rule::Kind::list;
    if (!is_matrix) {
        for (Rule& part : rule.parts) part = with_keyframes(std::move(part));
    }
    for (Rule& part : rule.parts) {
        if (rule.kind == Rule::Kind::either) part.keyframes = nullptr;
    }
    for (Field& field : rule.fields) field.rule = with_keyframes(std::move(field.rule));
    if (!forms.empty()) rule.keyframes = std::make_shared<const Rule>(keyframes_of(forms));
    return rule;
}

bool is_keyframes(const Json& value) {
    const auto keys = value.find("keys");
    return keys != value.end() && keys->is_array();
}

void check_keyframes(const Json& keyframes, const KeyPath& path, const Sources& sources) {
    const Json& keys = keyframes["keys"];
    std::size_t size = 0;
    for (std::size_t i = 0; i < keys.size(); ++i) {
        const auto fail = [&](const std::string& cause) {
            sources.fail(path / "keys" / std::to_string(i), cause);
        };
        if (i > 0 && keys[i][0] <= keys[i - 1][0])
            fail(fmt::format("its time must be later than the {} of the key before",
                             brief(keys[i - 1][0])));
        const Json& value = keys[i][1];
        if (!value.is_array()) continue;
        if (size > 0 && value.size() != size)
            fail("its value differs in length from the earlier ones");
        size = value.size();
        if (path.back() == "quaternion" && value == Json{0, 0, 0, 0})
            fail("must not be zero; [1, 0, 0, 0] is no rotation");
        if (value[0].is_array() && !std::ranges::all_of(value, [&](const Json& row) {
                return row.size() == keys[0][1][0].size();
            }))
            fail("its rows differ in length");
        if (is_pose_matrix(value) && (value[3] != Json{0, 0, 0, 1} ||
                                      !Affine::from_rows(value.get<Matrix4>()).is_invertible()))
            fail("must be a pose, whose last row is [0, 0, 0, 1]; is the matrix transposed?");
    }
}

Json value_at_time(const Json& keyframes, const std::string& name, double seconds) {
    const auto& keys = keyframes["keys"].get_ref<const Json::array_t&>();
    const std::string kind = keyframes.value("interpolation", "linear");
    const auto time_of = [](const Json& key) { return key[0].get<double>(); };
    const auto next = static_cast<std::size_t>(
        std::ranges::upper_bound(keys, seconds + (kind == "step" ? kStepRounding : 0), {},
                                 time_of) -
        keys.begin());
    const Json& last = keys[next == 0 ? 0 : next - 1];
    if (next == 0 || next == keys.size() || kind == "step" || time_of(last) == seconds ||
        last[1] == keys[next][1])
        return last[1];

    const Json& before = keys[next < 2 ? 0 : next - 2];
    const Json& coming = keys[next];
    const Json& after = keys[std::min(next + 1, keys.size() - 1)];
    const Span span{{time_of(before), time_of(last), time_of(coming), time_of(after)},
                    (seconds - time_of(last)) / (time_of(coming) - time_of(last)),
                    kind == "smooth"};
    if (name == "quaternion") return slerp(last[1], coming[1], span.eased());
    if (!is_pose_matrix(last[1])) return span.value({&before[1], &last[1], &coming[1], &after[1]});
    // It is the camera that moves in a straight line, and not the world around it.
    const auto of_thing = [&](const Affine& pose) {
        return name == "world_to_camera" ? pose.inverse() : pose;
    };
    return of_thing(interpolate_pose(of_thing(Affine::from_rows(last[1])),
                                     of_thing(Affine::from_rows(coming[1])), span.eased()))
        .rows();
}

Json at_time(const Json& value, double seconds) { return at_time_of(value, "", seconds); }

std::vector<FoundKeyframes> find_keyframes(const Json& value, const KeyPath& path) {
    if (is_keyframes(value)) return {{path, value}};
    std::vector<FoundKeyframes> found;
    if (!has_keyframes(value)) return found;
    for (const auto& entry : value.items())
        std::ranges::move(find_keyframes(entry.value(), path / entry.key()),
                          std::back_inserter(found));
    return found;
}

bool has_keyframes(const Json& value) {
    return value.is_structured() &&
           (is_keyframes(value) || std::any_of(value.begin(), value.end(), has_keyframes));
}

}  // namespace raymill
