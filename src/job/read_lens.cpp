#include "job/read_lens.h"

#include <map>
#include <numbers>
#include <set>

namespace raymill {
namespace {

using std::numbers::pi;
using Model = Lens::Model;

constexpr double kDefaultFovDegrees = 40;
constexpr double kDefaultOrthoWidth = 2;

const std::vector<std::string> kScaleKeys = {"fov_x", "ortho_width", "K"};
const std::map<Model, std::set<std::string>> kKeysOfModel = {
    {Model::pinhole, {"fov_x", "K", "distortion", "aperture_radius", "focus_distance"}},
    {Model::orthographic, {"ortho_width", "K"}},
    {Model::equirectangular, {}}};

struct LensKeys {
    Model model = Model::pinhole;
    std::map<std::string, JobNode> values;

    void overlay(const JobNode& layer) {
        if (layer.has("model")) {
            const auto named =
                layer["model"].choice<Model>({"pinhole", "orthographic", "equirectangular"});
            if (named != model) values.clear();
            model = named;
        }
        for (const std::string key :
             {"fov_x", "ortho_width", "K", "distortion", "aperture_radius", "focus_distance"}) {
            if (!layer.has(key)) continue;
            if (!kKeysOfModel.at(model).contains(key))
                layer[key].fail(R"(does not go with the camera's "model")");
            const bool is_scale = std::count(kScaleKeys.begin(), kScaleKeys.end(), key) > 0;
            for (const std::string& other : kScaleKeys) {
                if (!is_scale || other == key) continue;
                layer.exclude(key, other);
                values.erase(other);
            }
            values.insert_or_assign(key, layer[key]);
        }
    }

    double number_or(const char* key, double fallback) const {
        return values.contains(key) ? values.at(key).number() : fallback;
    }
};

void read_matrix(const JobNode& node, Lens& lens) {
    const std::vector<JobNode> rows = node.entries();
    const Double3 x = rows[0].vector();
    const Double3 y = rows[1].vector();
    if (x.x < 1e-9 || y.y < 1e-9 || y.x != 0 || rows[2].vector() != Double3{0, 0, 1}) {
        node.fail("must be [[fx, skew, cx], [0, fy, cy], [0, 0, 1]] with positive fx and fy");
    }
    lens = {lens.model, x.x, y.y, x.z, y.z, x.y};
}

}  // namespace

Lens read_lens(const std::vector<JobNode>& layers, const RenderSettings& render) {
    LensKeys keys;
    for (const JobNode& layer : layers) keys.overlay(layer);
    const double width = render.width;
    const double height = render.height;
    if (keys.model == Model::equirectangular)
        return {keys.model, width / (2 * pi), height / pi, width / 2, height / 2};

    const double span = keys.model == Model::orthographic
                            ? keys.number_or("ortho_width", kDefaultOrthoWidth)
                            : 2 * std::tan(keys.number_or("fov_x", kDefaultFovDegrees) * pi / 360);
    Lens lens{keys.model, width / span, width / span, width / 2, height / 2};
    if (keys.values.contains("K")) read_matrix(keys.values.at("K"), lens);
    if (keys.values.contains("distortion")) {
        const JobNode& node = keys.values.at("distortion");
        lens.distortion = node.json().get<std::vector<double>>();
        if (lens.distortion.size() == 6 || lens.distortion.size() == 7)
            node.fail("must have 4, 5 or 8 numbers, as in OpenCV");
    }
    lens.aperture_radius = keys.number_or("aperture_radius", 0);
    lens.focus_distance = keys.number_or("focus_distance", 0);
    return lens;
}

}  // namespace raymill
