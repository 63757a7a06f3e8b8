

#include "kernels/material/layered_bsdf.h"
#include "scene/albedo_tables.h"
#include "support/check.h"
#include "support/statistics.h"

namespace raymill::test {
namespace {

struct Sample {
    const char* name;
    Material material;
    bool outside = true;
    Layers layers{};
    Vec3 coat_normal = {0, 0, 1};

    LayeredBsdf bsdf(Vec3 view) const {
        return {Bsdf(material, &kAlbedoTables, view, outside), layers, coat_normal, &kAlbedoTables,
                view};
    }
};

std::vector<Sample> white_materials(float roughness) {
    const Material plastic{
        .base_color = splat(1), .roughness = roughness, .specular = 1, .ior = 1.5f};
    const auto with = [&](const std::function<void(Material&)>& change) {
        Material material = plastic;
        change(material);
        return material;
    };
    const Material glass = with([](Material& m) { m.transmission = 1; });
    const Material mixture = with([](Material& m) {
        m.metallic = 0.3f;
        m.transmission = 0.5f;
    });
    return {{"Lambert", with([](Material& m) { m.specular = 0; })},
            {"plastic", plastic},
            {"metal", with([](Material& m) { m.metallic = 1; })},
            {"glass, entering", glass},
            {"glass, leaving", glass, false},
            {"diamond, leaving", with([](Material& m) {
                 m.transmission = 1;
                 m.ior = 2.4f;
             }),
             false},
            {"thin glass", with([](Material& m) {
                 m.transmission = 1;
                 m.thin = true;
             })},
            {"a mixture", mixture},
            {"clearcoat", plastic, true, {.clearcoat = 1, .clearcoat_roughness = roughness}},
            {"sheen", plastic, true, {splat(1), std::max(roughness, 0.3f)}},
            {"all layers", mixture, true, {splat(0.5f), 0.6f, 0.7f, roughness * 0.8f}}};
}

Vec3 view_at(float cosine) {
    return {0.6f * safe_sqrt(1 - square(cosine)), 0.8f * safe_sqrt(1 - square(cosine)), cosine};
}

// The share of power that scatters; radiance has a further factor where it refracts.
double albedo(const Sample& each, Vec3 view) {
    const LayeredBsdf bsdf = each.bsdf(view);
    const float eta =
        each.material.thin ? 1 : std::pow(each.material.ior, each.outside ? 1.0f : -1.0f);
    constexpr uint32_t kSamples = 16384;
    double total = 0;
    for (uint32_t i = 0; i < kSamples; ++i) {
        const Sampler sampler(0, 0, i);
        const BsdfSample s = bsdf.sample(to_unit(sampler.pair(0).x), to_unit(sampler.pair(1)));
        total += s.weight.x * (s.transmitted ? square(eta) : 1);
    }
    return total / kSamples;
}

TEST_CASE("chi-square: visible GGX normals") {
    for (const float alpha : {0.15f, 0.5f, 1.0f}) {
        for (const float cosine : {1.0f, 0.5f, 0.05f}) {
            const Ggx ggx{alpha};
            const Vec3 view = view_at(cosine);
            const auto sample = [&](Random& random) {
                return ggx.sample_visible_normal(view, random.pair());
            };
            const auto pdf = [&](Vec3 n) {
                return n.z > 0 ? ggx.visible_density(view, n) * maximum(dot(view, n), 0.0f) : 0;
            };
            CHECK_MESSAGE(chi_square_on_sphere(sample, pdf) > kSignificance, alpha, " ", cosine);
        }
    }
}

TEST_CASE("chi-square: every kind of material samples the density that it reports") {
    for (const float roughness : {0.45f, 0.9f}) {
        std::vector<Sample> samples = white_materials(roughness);
        samples.push_back(samples.back());
        samples.back().coat_normal = normalize(Vec3{0.3f, 0, 1});
        for (const Sample& each : samples) {
            for (const float cosine : {0.9f, 0.3f}) {
                const LayeredBsdf bsdf = each.bsdf(view_at(cosine));
                const auto sample = [&](Random& random) {
                    const float choice = random.unit();
                    const BsdfSample s = bsdf.sample(choice, random.pair());
                    return s.pdf > 0 ? std::optional(s.direction) : std::nullopt;
                };
                CHECK_MESSAGE(
                    chi_square_on_sphere(sample, [&](Vec3 v) { return bsdf.evaluate(v).pdf; }) >
                        kSignificance,
                    std::string(each.name), " ", roughness, " ", cosine);
            }
        }
    }
}

TEST_CASE("a white material returns all light, within 1%, at every roughness and angle") {
    for (const float roughness : {0.0f, 0.03f, 0.1f, 0.25f, 0.5f, 0.75f, 1.0f}) {
        for (const Sample& each : white_materials(roughness)) {
            for (const float cosine : {1.0f, 0.75f, 0.4f, 0.1f, 0.02f}) {
                CHECK_MESSAGE(albedo(each, view_at(cosine)) == near(1, 0.01),
                              std::string(each.name), " ", roughness, " ", cosine);
            }
        }
    }
}

TEST_CASE("a non-metal without specular is exactly Lambertian") {
    const Bsdf bsdf({.base_color = {0.2f, 0.4f, 0.6f}, .roughness = 0.3f, .ior = 1.5f}, nullptr,
                    view_at(0.2f), true);
    CHECK(bsdf.evaluate(view_at(0.7f)).value.y == near(0.4 * 0.7 / kPi, 1e-7));
    CHECK(bsdf.evaluate(view_at(-0.7f)).value.y == 0);
}

TEST_CASE("Fresnel's equations give the textbook values") {
    CHECK(fresnel_dielectric(1.0f, 1.5f) == near(0.04, 1e-6));
    CHECK(fresnel_dielectric(std::cos(kPi / 4), 1.5f) == near((0.09201 + 0.00847) / 2, 1e-5));
    CHECK(fresnel_dielectric(0.0f, 1.5f) == near(1, 1e-6));
    CHECK(fresnel_dielectric(std::cos(42.0f * kPi / 180), 1 / 1.5f) == 1);  // critical at 41.8
    CHECK(fresnel_dielectric(std::cos(41.6f * kPi / 180), 1 / 1.5f) < 0.7f);
}

TEST_CASE("smooth glass obeys Snell's law, and a mirror the law of reflection") {
    const Vec3 view = view_at(0.5f);
    const Material glass{.base_color = splat(1), .specular = 1, .ior = 1.5f, .transmission = 1};
    const BsdfSample transmitted = Bsdf(glass, &kAlbedoTables, view, true).sample(0.9f, {});
    CHECK(transmitted.direction.x == near(-view.x / 1.5, 1e-6));
    CHECK(transmitted.direction.y == near(-view.y / 1.5, 1e-6));
    CHECK(transmitted.direction.z == near(-std::sqrt(1 - 0.75 / 2.25), 1e-6));
    CHECK(transmitted.pdf == 0);

    const Bsdf mirror({.base_color = splat(1), .metallic = 1, .ior = 1.5f}, &kAlbedoTables, view,
                      true);
    CHECK(length(mirror.sample(0.5f, {}).direction - Vec3{-view.x, -view.y, view.z}) < 1e-6f);
    CHECK_FALSE(mirror.has_spread());
}

}  // namespace
}  // namespace raymill::test
