#include "job/format/built_in_job.h"

namespace raymill {
namespace {

// The suns are as wide as soft boxes and stand all round, so that every view is lit and metals have
// something to reflect. A file's own lights are off, because exporters disagree about their units
// by a factor of hundreds.
Json turntable() {
    return Json::parse(R"({
        "scene": {
            "objects": {"subject": {"normalize": true, "lights": false}},
            "lights": {
                "key": {"type": "sun", "azimuth": -50, "elevation": 45, "angle": 35, "irradiance": 1.6},
                "fill": {"type": "sun", "azimuth": 60, "elevation": 25, "angle": 50, "irradiance": 0.8},
                "back": {"type": "sun", "azimuth": 185, "elevation": 35, "angle": 40, "irradiance": 1.0}
            },
            "environment": {"color": 0.4, "visible": false}
        },
        "views": {"sampler": "orbit", "count": 24, "distance": "fit", "elevation": 20},
        "render": {"spp": 256, "bounces": 32, "filter": "blackman_harris"},
        "outputs": {"color": ["exr", "png"]}
    })");
}

}  // namespace

Json job_for_mesh(const std::string& file_name) {
    Json job = turntable();
    job["scene"]["objects"]["subject"]["file"] = file_name;
    return job;
}

Json job_for_folder() {
    Json job = turntable();
    job["parameters"]["objects.subject.file"]["each"]["files"] = "**";
    return job;
}

}  // namespace raymill
