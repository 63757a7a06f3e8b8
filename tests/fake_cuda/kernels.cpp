// Stand-ins for the kernels. They check that what they are given is on the current GPU, and trace
// the wave's paths on the CPU. A mesh whose metallic is 0.125 faults the GPU, and 0.375 hangs it.
#include <algorithm>
#include <bit>
#include <cstdlib>
#include <initializer_list>
#include <numeric>
#include <string>

#include "fake_cuda/runtime.h"
#include "kernels/cuda/arrays.h"
#include "kernels/cuda/clips.h"
#include "kernels/cuda/denoising.h"
#include "kernels/cuda/geometry_gradients.h"
#include "kernels/cuda/gradients.h"
#include "kernels/integrator/amodal.h"
#include "loader/animated_mesh.h"
#include "loader/cdf.h"
#include "render/cpu/cpu_arrays.h"
#include "render/cpu/cpu_geometry_gradients.h"

namespace raymill {
namespace {

constexpr KernelFeatures kMoving = feature::all | feature::motion;

void check_arguments(CUstream_st* stream, const SceneView& scene, const PassBuffers& buffers) {
    for (const void* memory : std::initializer_list<const void*>{
             stream, scene.geometry.top_nodes, scene.geometry.instances, scene.labels,
             scene.materials.bases, scene.materials.textures, scene.materials.albedo_tables,
             scene.lights.lights, scene.lights.cdf, scene.lights.emitter_densities,
             scene.lights.nodes, scene.lights.emitter_leaves, scene.lights.environment.texels})
        fake::require_own(memory);
    if (scene.materials.textures != nullptr)
        fake::require_own(std::bit_cast<const void*>(scene.materials.textures[0].object));
    fake::require_own(std::bit_cast<const void*>(scene.backdrop.object));
    for (uint32_t i = 0; i < buffers.count; ++i) fake::require_own(buffers.each[i].values);
    for (uint32_t i = 0; i < scene.geometry.instance_count; ++i) {
        const Instance& instance = scene.geometry.instances[i];
        fake::require_own(instance.entry.nodes);
        fake::require_own(instance.entry.triangles);
        fake::require_own(instance.materials);
        fake::require_own(instance.labels);
        if (const InstanceMotion* motions = scene.geometry.motions) {
            fake::require_own(motions + i);
            if (motions[i].segments > 0) fake::require_own(motions[i].keys);
            fake::require_own(motions[i].triangles);
        }
        const float metallic = scene.materials.bases[material_of(instance, 0)].metallic;
        if (metallic == 0.125f) fake::fault();
        if (metallic == 0.375f) fake::hang();
    }
}

void check_launch(const WaveLaunch& launch) {
    check_arguments(launch.stream, launch.scene, launch.buffers);
    fake::require_own(launch.memory.samples,
                      sizeof(Vec4) * launch.wave.pixel_count * launch.wave.sample_count);
    fake::require_own(launch.params.views, sizeof(View) * launch.params.view_count);
    fake::require_own(launch.memory.paths[0].histories, sizeof(PathHistory) * launch.wave.paths());
    fake::require_own(launch.memory.first_scatterings,
                      sizeof(FirstScattering) * launch.wave.paths());
    fake::require_own(launch.memory.sorted,
                      sizeof(uint32_t) * kShadingClasses * launch.wave.paths());
    fake::require_own(launch.params.camera_keys);
    fake::require_own(launch.memory.counters);
    fake::require_own(launch.memory.rays);
}

Vec4 trace_path(const SceneView& scene, const RenderParams& params, uint32_t pixel, uint32_t sample,
                uint64_t& rays, FeatureSum* sums = nullptr) {
    const Sampler sampler(params.noise_key, pixel, sample);
    const Path path = start_path<true>(params, sampler, pixel);
    if (uses(scene.features, feature::motion))
        return follow_path<kMoving>(scene, params, sampler, path,
                                    next_hit<kMoving>(scene, sampler, 0, path), rays, sums);
    return follow_path(scene, params, sampler, path,
                       next_hit<feature::all>(scene, sampler, 0, path), rays, sums);
}

// Calls `add` with each sample of each pixel, and `write_pass` with the pixels that the wave
// completes.
template <class Sum, class Add, class Write>
void accumulate(const WaveLaunch& launch, Sum* sums, const Add& add, const Write& write_pass) {
    check_launch(launch);
    const Wave wave = launch.wave;
    if (wave.sample_count < launch.params.samples)
        fake::require_own(sums, sizeof(Sum) * wave.pixel_count);
    for (uint32_t i = 0; i < wave.pixel_count; ++i) {
        const ViewPixel at = view_pixel(launch.params, wave.first_pixel + i);
        Sum total = wave.first_sample > 0 ? sums[i] : Sum{};
        for (uint32_t k = 0; k < wave.sample_count; ++k) add(total, at, wave.first_sample + k);
        if (wave.first_sample + wave.sample_count < launch.params.samples) {
            sums[i] = total;
        } else {
            write_pass(total, at);
        }
    }
}

}  // namespace

int probe_kernels() {
    const char* error = std::getenv("FAKE_CUDA_LOAD_ERROR");
    return error != nullptr ? std::stoi(error) : 0;
}

void launch_camera(const WaveLaunch& launch) { check_launch(launch); }

void launch_trace(const WaveLaunch& launch, uint32_t /*bounce*/, float /*mark*/) {
    check_launch(launch);
}
void launch_shade(const WaveLaunch& launch, uint32_t /*bounce*/) { check_launch(launch); }

void launch_finish(const WaveLaunch& launch, uint32_t /*bounce*/) { check_launch(launch); }

void launch_film(const WaveLaunch& launch, PixelSum* sums) {
    uint64_t rays = 0;
    accumulate(
        launch, sums,
        [&](PixelSum& total, const ViewPixel& at, uint32_t sample) {
            add_sample(total, trace_path(launch.scene, at.params, at.pixel, sample, rays),
                       launch.params.clamp);
        },
        [&](const PixelSum& total, const ViewPixel& at) {
            write_color(launch.buffers, at, total, launch.scene.lights.environment,
                        launch.scene.backdrop);
        });
    *launch.memory.rays += rays - launch.wave.paths();
}

void launch_pane_shadows(const WaveLaunch& launch, uint32_t /*bounce*/, float /*mark*/) {
    check_launch(launch);
}

void launch_split(const WaveLaunch& launch) { check_launch(launch); }

void launch_split_film(const WaveLaunch& launch, LightPassSum* sums) {
    uint64_t rays = 0;
    accumulate(
        launch, sums,
        [&](LightPassSum& total, const ViewPixel& at, uint32_t sample) {
            const Sampler sampler(at.params.noise_key, at.pixel, sample);
            const Path path = start_path<true>(at.params, sampler, at.pixel);
            FirstScattering first;
            const Vec4 rest = with_variant<feature::all, kMoving>(
                launch.scene.features, [&]<KernelFeatures features>() {
                    return follow_split_path<features>(
                        launch.scene, at.params, sampler, path,
                        next_hit<features>(launch.scene, sampler, 0, path), rays, first);
                });
            total.add(first, rest, launch.params.clamp);
        },
        [&](const LightPassSum& total, const ViewPixel& at) {
            total.write(launch.buffers, at, launch.scene);
        });
    *launch.memory.rays += rays - launch.wave.paths();
}

void launch_features(const WaveLaunch& launch, FeatureSum* sums) {
    uint64_t rays = 0;
    accumulate(
        launch, sums,
        [&](FeatureSum& total, const ViewPixel& at, uint32_t sample) {
            trace_path(launch.scene, at.params, at.pixel, sample, rays, &total);
        },
        [&](const FeatureSum& total, const ViewPixel& at) {
            write_features(launch.buffers, at.in_buffers, total, launch.params.samples);
        });
}

void launch_labels(CUstream_st* stream, const SceneView& scene, const RenderParams& params,
                   const PassBuffers& buffers) {
    check_arguments(stream, scene, buffers);
    for (uint32_t pixel = 0; pixel < params.pixel_count(); ++pixel) {
        const ViewPixel at = view_pixel(params, pixel);
        write_labels(buffers, at.in_buffers, trace_labels(scene, at.params, at.pixel));
    }
}

void launch_amodal(CUstream_st* stream, const SceneView& scene, const RenderParams& params,
                   const AmodalView& masks) {
    check_arguments(stream, scene, {});
    fake::require_own(masks.tiles, sizeof(AmodalTile) * masks.tile_count);
    fake::require_own(masks.words, sizeof(uint32_t) * masks.word_count);
    for (uint32_t word = 0; word < masks.word_count; ++word)
        trace_amodal_word(scene, params, masks, word);
}

void launch_posing(CUstream_st* stream, const Posing& work) {
    for (const void* memory : std::initializer_list<const void*>{
             stream, work.mesh.vertices, work.mesh.influences, work.mesh.offsets, work.nodes,
             work.parents, work.triangles, work.tangents, work.keys.joints, work.keys.weights,
             work.posed.nodes, work.posed.normals})
        fake::require_own(memory);
    fake::require_own(work.posed.triangles,
                      sizeof(Triangle) * work.triangle_count * work.key_count);
    fake::require_own(work.posed.finished_children, sizeof(uint32_t) * work.node_count);
    for (uint32_t key = 0; key < work.key_count; ++key) {
        for (uint32_t i = 0; i < work.element_count(); ++i) pose_element(work, key, i);
    }
    refit_on_host(work);
}

void launch_flow(CUstream_st* stream, const SceneView& scene, const RenderParams& params,
                 const OtherStep& other, PassType pass, const PassBuffers& buffers) {
    check_arguments(stream, scene, buffers);
    check_arguments(stream, other.scene, {});
    fake::require_own(other.changes);
    fake::require_own(other.counterparts, sizeof(uint32_t) * scene.geometry.instance_count);
    for (uint32_t pixel = 0; pixel < params.pixel_count(); ++pixel) {
        const ViewPixel at = view_pixel(params, pixel);
        write_flow(buffers, at.in_buffers, pass, trace_flow(scene, at.params, other, at.pixel));
    }
}

void launch_tracks(CUstream_st* stream, const SceneView& scene, const RenderParams& params,
                   const Vec4* points, uint32_t count, Vec4* rows) {
    check_arguments(stream, scene, {});
    fake::require_own(points, sizeof(Vec4) * count);
    fake::require_own(rows, sizeof(Vec4) * count);
    for (uint32_t i = 0; i < count; ++i) rows[i] = trace_track(scene, params, points[i]);
}

void launch_record(const WaveLaunch& launch, const ReplayView& replay, uint32_t bounce) {
    check_launch(launch);
    fake::require_own(replay.tape, sizeof(Hit) * replay.tape_stride * kTapedVertices);
    for (const void* memory :
         std::initializer_list<const void*>{replay.materials, replay.parameters, replay.brightest,
                                            replay.adjoints.color, replay.adjoints.albedo})
        fake::require_own(memory);
    float brightest = 0;
    for (uint32_t slot = 0; bounce == 0 && slot < launch.wave.paths(); ++slot) {
        launch.memory.samples[slot] = record_path<feature::all>(
            launch.scene, replay, view_pixel(launch.params, launch.wave.pixel_of(slot)),
            launch.wave.sample_of(slot), slot, brightest);
    }
    atomic_raise(replay.brightest, std::bit_cast<uint32_t>(brightest));
}

void launch_finish(const WaveLaunch& launch, const ReplayView& /*replay*/, uint32_t /*bounce*/) {
    check_launch(launch);
}

void launch_replay(const WaveLaunch& launch, const ReplayView& replay, BounceCounters* counters) {
    fake::require_own(counters, sizeof(BounceCounters) * (kTapedVertices + 1));
    const GradientSums sums{replay.parameters, replay.term_bounds(), 0};
    for (uint32_t slot = 0; slot < launch.wave.paths(); ++slot) {
        const ViewPixel at = view_pixel(launch.params, launch.wave.pixel_of(slot));
        PathReplay<feature::all, true>(launch.scene, replay, sums, at, launch.wave.sample_of(slot),
                                       slot, launch.memory.samples[slot])
            .run();
    }
}

void launch_geometry_term(CUstream_st* stream, const GeometryLaunch& launch) {
    check_arguments(stream, launch.scene, {});
    CpuArrays arrays;
    const std::atomic<bool> stop = false;
    cpu_geometry_kernels(arrays, stop).add_samples(launch);
}

void launch_flush(CUstream_st* stream, const GeometryRows& rows) {
    fake::require_own(stream);
    fake::require_own(rows.sums, sizeof(FixedSum) * rows.count * kSumsOfRow);
    for (uint32_t row = 0; row < rows.count; ++row) rows.flush(row);
}

void launch_merge(CUstream_st* stream, const HotCells* hot_cells, const Environment& map,
                  FixedSum* map_sums) {
    fake::require_own(stream);
    fake::require_own(hot_cells, sizeof(HotCells));
    fake::require_own(map_sums, sizeof(FixedSum) * map.width * map.height * sums_per_row(3));
    for (uint32_t corner = 0; corner < HotCells::kCorners; ++corner)
        hot_cells->merge(corner, map, map_sums);
}

void launch_flush(CUstream_st* stream, const ConstantOutput* outputs, uint32_t count) {
    fake::require_own(stream);
    for (uint32_t i = 0; i < count; ++i) {
        fake::require_own(outputs[i].sums, sizeof(FixedSum) * kSumsOfConstant);
        fake::require_own(outputs[i].value, sizeof(float));
        flush_constant(outputs[i]);
    }
}

void launch_flush(CUstream_st* stream, const ArrayOutput& output, const ReplayView& replay) {
    fake::require_own(stream);
    fake::require_own(output.parameter.sums,
                      sizeof(FixedSum) * output.rows * sums_per_row(output.is_color ? 3 : 1));
    fake::require_own(output.values, sizeof(float) * output.rows * output.channels);
    for (uint32_t i = 0; i < output.rows; ++i) flush_row(output, replay.term_bounds(), i);
}

void launch_denoiser_inputs(CUstream_st* stream, const NoisyImage& image,
                            const DenoiserArrays& arrays) {
    fake::require_own(stream);
    fake::require_own(image.normal, sizeof(Vec3) * image.pixel_count());
    fake::require_own(arrays.denoised, sizeof(Vec3) * image.pixel_count());
    for (uint32_t y = 0; y < image.height; ++y) find_nearest_in_row(image, arrays.nearest, y);
    for (uint32_t x = 0; x < image.width; ++x) find_nearest_in_column(image, arrays.nearest, x);
    for (uint32_t i = 0; i < image.pixel_count(); ++i) fill_denoiser_input(image, arrays, i);
}

void launch_denoised_passes(CUstream_st* stream, const NoisyImage& image, const Vec3* denoised,
                            const PassBuffers& buffers) {
    fake::require_own(stream);
    for (uint32_t i = 0; i < buffers.count; ++i) fake::require_own(buffers.each[i].values);
    for (uint32_t i = 0; i < image.pixel_count(); ++i) write_denoised(image, denoised, buffers, i);
}

void launch_convert(CUstream_st* stream, const FloatRows& rows, RowSummary* summaries) {
    fake::require_own(stream);
    fake::require_own(rows.values, sizeof(float) * rows.count * rows.channels);
    fake::require_own(rows.converted, sizeof(Vec4) * rows.count);
    std::fill_n(summaries, kRowSummaries, RowSummary{});
    for (uint64_t row = 0; row < rows.count; ++row) convert_row(rows, row, summaries[0]);
}

void launch_weigh_cells(CUstream_st* stream, const Environment& map, double* row_sums,
                        uint32_t* cdfs, uint32_t* guides) {
    fake::require_own(stream);
    fake::require_own(guides, sizeof(uint32_t) * map.width * (map.height + 1));
    for (uint32_t row = 0; row <= map.height; ++row) {
        std::vector<double> weights(map.width);
        for (uint32_t x = 0; x < map.width; ++x) weights[x] = cell_weight(map, x, row);
        row_sums[row] = std::accumulate(weights.begin(), weights.end(), 0.0);
        if (cdfs == nullptr) continue;
        const std::vector<uint32_t> cdf = build_cdf(weights);
        std::ranges::copy(cdf, cdfs + row * map.width);
        std::ranges::copy(build_guide_table(cdf), guides + row * map.width);
    }
}

void launch_cell_probabilities(CUstream_st* stream, const Environment& map, Vec4* texels) {
    fake::require_own(stream);
    for (uint32_t cell = 0; cell < map.width * (map.height + 1); ++cell)
        texels[cell].w = cell_probability(map, cell % map.width, cell / map.width);
}

void launch_object_boxes(CUstream_st* stream, const InstanceImages& images, ObjectBox* boxes) {
    fake::require_own(stream);
    fake::require_own(images.ids, sizeof(uint32_t) * images.width * images.height * images.count);
    fake::require_own(boxes, sizeof(ObjectBox) * images.count * images.objects);
    for (uint64_t span = 0; span < span_count(images); ++span) add_span(images, span, boxes);
}

}  // namespace raymill
