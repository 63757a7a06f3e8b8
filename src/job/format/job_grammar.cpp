#include "job/format/grammar.h"
#include "model/outputs.h"

namespace raymill {
namespace {

using namespace rule;
using Fields = std::vector<Field>;

constexpr std::size_t kMostEntries = 10'000'000;
constexpr double kMostSteps = 1'000'000;

// The types and ranges of the values come from the key that they are drawn for. See
// read_distribution.
Rule distribution_rule(const Rule& entries, const Fields& more) {
    const Rule value = number(-kLargest, kLargest);
    const Rule two = list(either({value, list(value, 1, 8)}), 2, 2);
    Fields fields =
        more + Fields{
                   optional("choice", entries).about("One of these, at random"),
                   optional("uniform", two).about("[low, high]"),
                   optional("log_uniform", two).about("[low, high], uniform in the logarithm"),
                   optional("normal", two).about("[mean, sigma], cut off at the value's range"),
               };
    const std::vector<std::string> kinds = field_names(record(fields));
    fields.push_back(optional("weights", list(number(0, kLargest), 1, kMostEntries))
                         .about("One for each entry of the choice"));
    fields.push_back(per_field());
    return record(fields, kinds);
}

Rule parameter_rule() {
    const Fields from_files = {
        optional("files", file()).about("A pattern, such as assets/**/*.glb"),
        optional("all_formats", boolean())
            .about("The pattern takes FBX, DAE and OFF files even where it finds other meshes"),
        optional("list", file())
            .about("A file with a path a line, a .jsonl with an entry a line, or a .csv or .tsv "
                   "table"),
        optional("column", text())
            .about(R"(The table's column with the paths; by default, "file")"),
        optional("root", file())
            .about("What the list's paths are relative to; by default, its folder"),
    };
    const Rule entries =
        either({list(any(), 1, kMostEntries), record(from_files, {"files", "list"})});
    Rule rule = distribution_rule(
        entries, {
                     optional("each", entries)
                         .about("An axis: every one of these, with every entry of the others"),
                     optional("random_rotation", either({boolean(), record({})}))
                         .about("true: all orientations are equally likely"),
                 });
    rule.fields.push_back(
        optional("replace", boolean())
            .about("With false, the objects of a count or a pattern get different entries"));
    return rule;
}

// Returns a camera key as a view set accepts it. There the value may also be a distribution or, if
// `ranged` is set, a range [low, high].
Field drawn_field(const std::string& name, Json fallback = nullptr, bool ranged = false) {
    const Field* of_camera = find_field(still_camera_rule(), name);
    Field field = of_camera != nullptr ? *of_camera : *find_field(view_values_rule(), name);
    std::vector<Rule> forms = {field.rule, distribution_rule(list(any(), 1, kMostEntries), {})};
    if (ranged) forms.insert(forms.begin() + 1, list(field.rule, 2, 2));
    field.rule = either(forms);
    field.fallback = std::move(fallback);
    return field;
}

Fields drawn_lens_fields() {
    Fields fields;
    for (const Field& field : lens_fields())
        fields.push_back(has_type_of(field.rule, 1) ? drawn_field(field.name) : field);
    return fields;
}

Rule drawn_motion_rule() {
    Rule motion = motion_rule();
    for (Field& field : motion.fields)
        field.rule = either({field.rule, distribution_rule(list(any(), 1, kMostEntries), {})});
    return motion;
}

Rule time_rule() {
    return record({
        required("steps", integer(1, kMostSteps)).about("The number of frames in each clip"),
        optional("fps", number(1e-3, 1e6), 24).about("Steps a second"),
        optional("shutter", number(0, 1), 0).about("The share of a step for which it is open"),
        optional("only_step", integer(0, kMostSteps - 1))
            .about("Each clip has just this one of its frames"),
    });
}

Rule requirements_rule() {
    return record({
        optional("clearance", number(0, kLargest)).about("The least distance from every surface"),
        optional("objects", integer(0, kMostEntries)).about("The least number of objects in view"),
        optional("coverage", number(0, 1)).about("The least share of the image that shows objects"),
    });
}

Fields inside_fields() {
    return {
        required("count", integer(1, kMostEntries)),
        optional("object", text()).about("The cameras stand in the box of this object"),
        optional("region", list(list(number(-kLargest, kLargest), 2, 3), 2, 2))
            .about("The low and the high corner of where the cameras stand"),
        drawn_field("height", nullptr, true),
        drawn_field("elevation", nullptr, true).about("Of the direction of view; by default, 0"),
        drawn_field("azimuth", nullptr, true).about("Of the direction of view; by default, any"),
        drawn_field("look_at").about("A point or an object's name, in place of the two angles"),
    };
}

Rule view_set_rule() {
    const Rule rig_camera =
        record(Fields{drawn_field("offset", {0, 0, 0}), drawn_field("rotation", {0, 0, 0})} +
               drawn_lens_fields());
    const Fields shared =
        drawn_lens_fields() +
        Fields{
            optional("name", text()).about("Unique in the job; by default, the split"),
            optional("split", text())
                .about(R"(By default, the job's "splits" decide, or else "train")"),
            optional("subject", either({text(), list(text(), 1, kMostEntries)}))
                .about(R"(The objects that "fit" frames, and that "require" counts)"),
            per_field(),
            drawn_field("roll", 0),
            optional("require", requirements_rule())
                .about("A camera is drawn again until it meets these"),
            optional("motion", drawn_motion_rule()).about("What is added to each camera a second"),
            optional("rig", map(rig_camera))
                .about("Each view becomes one for each of these cameras"),
        };
    const Fields common = shared + Fields{drawn_field("look_at", {0, 0, 0})};
    Fields counted = {required("count", integer(1, kMostEntries)), drawn_field("distance")};
    counted[1].required = true;
    const Fields orbit = {drawn_field("elevation", 30), drawn_field("azimuth", 0)};
    const Fields spread = {drawn_field("elevation", {-90, 90}, true),
                           drawn_field("azimuth", {0, 360}, true)};
    const Fields listed = {
        optional("cameras", list(camera_rule(), 1, kMostEntries)),
        optional("file", file()).about("A NeRF transforms file"),
        drawn_field("distance"),
    };
    const Fields lattice = {
        optional("below_horizon", number(0, 1)).about("The share of the views that look upwards"),
    };
    Rule sets = tagged("sampler", {{"hammersley", common + counted + spread + lattice},
                                   {"inside", shared + inside_fields()},
                                   {"list", common + listed},
                                   {"orbit", common + counted + orbit},
                                   {"random", common + counted + spread}});
    for (Rule& set : sets.parts) {
        if (find_field(set, "cameras") != nullptr) set.names = {"cameras", "file"};
    }
    return sets;
}

Rule render_rule() {
    const Rule samples = integer(1, 1 << 30);
    const Rule positive = number(1 / kLargest, kLargest);
    const Rule exr = record({
        optional("precision", choice({"half", "float"}), "half").about("Of the filtered passes"),
        optional("compression", choice({"none", "rle", "zips", "zip", "piz", "dwaa", "dwab"}),
                 "zip"),
        optional("multichannel", boolean(), false).about("All passes go into one file"),
    });
    return record({
        optional("width", integer(1, 16384), 512),
        optional("height", integer(1, 16384), 512),
        optional("spp", samples, 128).about("Samples a pixel"),
        optional("bounces", integer(0, 1024), 7).about("0 shows emitters, and 1 is direct light"),
        optional("filter", choice({"box", "gaussian", "blackman_harris"}), "box"),
        optional("clamp", positive).about("The most that one sample may add to a channel"),
        optional("noisy_spp", list(samples, 0, 32), Json::array())
            .about("Repeats the filtered passes at these sample counts"),
        optional("denoise", boolean(), false).about("Adds color_denoised, by Open Image Denoise"),
        optional("label_opacity", number(0, 1), 0.5)
            .about("The least opacity that counts in labels"),
        optional("tracks", integer(1, 1 << 20), 256).about("The number of points that are tracked"),
        optional("exposure", number(-40, 40), 0).about("In stops, for PNG and JPEG colour"),
        optional("tone_curve", choice({"srgb", "reinhard", "aces", "pbr_neutral", "agx"}), "srgb"),
        optional("background", either({number(0, 1), list(number(0, 1), 3, 3)}))
            .about("PNG and JPEG colour are blended over this, and have no alpha"),
        optional("jpeg_quality", integer(1, 100), 95),
        optional("depth_scale", positive, 0.001).about("The length of one step of a PNG depth"),
        optional("exr", exr, Json::object()),
    });
}

Rule outputs_rule() {
    Fields fields;
    for (const PassInfo& info : kPasses) {
        Rule format = choice({"exr"});
        if (info.has_png()) format.names.emplace_back("png");
        if (info.pass == PassType::color) format.names.emplace_back("jpg");
        fields.push_back(optional(info.name, list(format, 0, 3)).about(info.meaning));
    }
    fields.push_back(optional(kAmodalOutput, list(choice({"json"}), 0, 1))
                         .about("Each object's mask as if it were alone"));
    fields.push_back(optional(kTracksOutput, list(choice({"npy"}), 0, 1))
                         .about("Where the same surface points are in each frame of a clip"));
    return record(fields);
}

}  // namespace

Field per_field() {
    return optional("per", list(text(), 0, 1000))
        .about(R"(What it depends on: "each" axes, "draw", "view" and "step")");
}

const Rule& job_rule() {
    static const Fields parts = {
        required("scene", scene_rule()).about("A path, or the scene itself"),
        optional("seed", integer(0, 0x1p63), 0),
        optional("noise_key", text())
            .about("The noise of a lone frame, as raymill plan --scene gives it"),
        optional("draws", integer(1, 4e9), 1).about("How often every combination is drawn"),
        optional("parameters", map(parameter_rule()), Json::object())
            .about("By the dotted path of a value of the scene"),
        optional("views", either({view_set_rule(), list(view_set_rule(), 1, 1000)}))
            .about("One set or several; by default, the scene's camera"),
        optional("time", time_rule()).about("Makes each view a clip"),
        optional("splits", map(number(0, kLargest)))
            .about("Each split's share of the variants, for view sets that name no split"),
        optional("categories", either({list(text(), 0, 65535), map(integer(1, 65535))}))
            .about("Fixes the class ids: the names in order from 1, or each name's id"),
        optional("render", render_rule(), Json::object()),
        optional("frames_per_tar", integer(1, 1'000'000))
            .about("Packs the outputs into WebDataset tar files"),
        optional("outputs", outputs_rule(), Json::object({{"color", Json::array({"exr"})}}))
            .about("The formats of each pass"),
    };
    static const Rule rule = record(file_fields() + parts);
    return rule;
}

}  // namespace raymill
