#include "render/gradient_request.h"

#include <set>

namespace raymill {
namespace {

std::size_t sums_of(const ArrayGradient& array) {
    // The count is rounded up, so that the next array's rows are aligned too.
    return (std::size_t{array.rows} * sums_per_row(array.is_color ? 3 : 1) + 3) / 4 * 4;
}

// Returns what multiplies an array that emits light, or nothing for any other array.
std::optional<float> emission_factor(uint32_t parameter, const GradientRequest& request,
                                     const SceneSnapshot& scene) {
    if (parameter == request.environment.map) return largest(scene.environment.color);
    std::optional<float> factor;
    const MaterialTable& materials = *scene.materials;
    for (std::size_t i = 0; i < materials.parameters.size(); ++i) {
        if (materials.parameters[i].emission.texture == parameter)
            factor = std::max(factor.value_or(0), largest(materials.bases[i].emission));
    }
    return factor;
}

}  // namespace

std::size_t GradientTables::count_sums(const GradientRequest& request) {
    std::set<uint32_t> constants;
    for (const ConstantGradient& each : request.constants) constants.insert(each.parameter);
    std::size_t count = constants.size() * kSumsOfConstant;
    for (const ArrayGradient& array : request.arrays) count += sums_of(array);
    return count;
}

GradientTables::GradientTables(const GradientRequest& request, const SceneSnapshot& scene,
                               FixedSum* sums)
    : parameters(request.last_parameter + 1) {
    for (const ConstantGradient& each : request.constants) {
        ParameterSums& own = parameters.at(each.parameter);
        if (own.sums == nullptr) {
            own.sums = sums + sums_of_constants;
            sums_of_constants += kSumsOfConstant;
        }
        constants.push_back({each.weights, own.sums, each.value});
    }
    sums += sums_of_constants;
    for (const ArrayGradient& array : request.arrays) {
        const std::optional<float> factor = emission_factor(array.parameter, request, scene);
        ParameterSums& own = parameters.at(array.parameter);
        own = {sums, factor.has_value(), factor.value_or(0)};
        arrays.push_back({own, array.values, array.rows, array.channels, array.is_color});
        sums += sums_of(array);
    }
}

}  // namespace raymill
