// A program that the build runs: it integrates the microfacet lobes, and writes the definition of
// kAlbedoTables to the file named by its argument.
#include <algorithm>
#include <fstream>
#include <vector>

#include "kernels/material/albedo_tables.h"
#include "kernels/material/microfacet.h"
#include "kernels/material/sheen.h"
#include "kernels/sampling/sobol.h"

namespace raymill {
namespace {

constexpr uint32_t kSamples = 1024;

Vec2 hammersley(uint32_t index, uint32_t count) {
    const float step = 1 / static_cast<float>(count);
    return {(static_cast<float>(index) + 0.5f) * step, to_unit(reverse_bits(index)) + 0.5f * step};
}

// The outgoing direction and a sample of its visible microfacet normals, for one entry of a slice.
struct Entry {
    Ggx ggx;
    Vec3 wo;
    std::vector<Vec3> normals;

    float escaping(Vec3 direction, bool above) const {
        return (above ? direction.z : -direction.z) > 0 ? ggx.unshadowed(wo, direction) : 0;
    }
    float reflected(Vec3 wm) const { return escaping(reflect(wo, wm), true); }
};

std::vector<Entry> make_entries() {
    std::vector<Entry> entries;
    for (uint32_t row = 0; row < kAlbedoSteps; ++row) {
        for (uint32_t column = 0; column < kAlbedoSteps; ++column) {
            const float roughness = std::max(static_cast<float>(row) / (kAlbedoSteps - 1), 0.01f);
            const float cosine =
                std::max(square(static_cast<float>(column) / (kAlbedoSteps - 1)), 1e-5f);
            Entry entry{{square(roughness)}, {safe_sqrt(1 - square(cosine)), 0, cosine}, {}};
            for (uint32_t i = 0; i < kSamples; ++i) {
                entry.normals.push_back(
                    entry.ggx.sample_visible_normal(entry.wo, hammersley(i, kSamples)));
            }
            entries.push_back(entry);
        }
    }
    return entries;
}

template <class Integrand>
void write_slice(std::ostream& out, const std::vector<Entry>& entries, const Integrand& integrand) {
    for (const Entry& entry : entries) {
        float total = 0;
        for (const Vec3 wm : entry.normals) total += integrand(entry, wm);
        out << total / kSamples << "f,";
    }
    out << '\n';
}

float sheen_albedo(const Entry& entry) {
    constexpr uint32_t kDirections = 8 * kSamples;
    float total = 0;
    for (uint32_t i = 0; i < kDirections; ++i) {
        total += sheen_value(std::sqrt(entry.ggx.alpha), entry.wo,
                             sample_uniform_hemisphere(hammersley(i, kDirections)));
    }
    return total * 2 * kPi / kDirections;
}

// The inverse of eta_coordinate.
float eta_at(uint32_t step) {
    const float root = 2 * static_cast<float>(step) / (kAlbedoEtaSteps - 1) - 1;
    const float contrast = root * std::abs(root) * (kMaxIor - 1) / (kMaxIor + 1);
    return (1 + contrast) / (1 - contrast);
}

void write_glass(std::ostream& out, const std::vector<Entry>& entries, float specular) {
    for (uint32_t step = 0; step < kAlbedoEtaSteps; ++step) {
        write_slice(out, entries, [specular, eta = eta_at(step)](const Entry& entry, Vec3 wm) {
            const float reflectance = fresnel_dielectric(dot(entry.wo, wm), eta);
            if (!(reflectance < 1)) return entry.reflected(wm);
            return mix(entry.escaping(refract(entry.wo, wm, eta), false), entry.reflected(wm),
                       reflectance * specular);
        });
    }
}

void write_tables(std::ostream& out) {
    const std::vector<Entry> entries = make_entries();
    out << std::fixed << "#include \"scene/albedo_tables.h\"\n"
        << "const raymill::AlbedoTables raymill::kAlbedoTables = {\n";
    write_slice(out, entries, [](const Entry& entry, Vec3 wm) { return entry.reflected(wm); });
    write_slice(out, entries, [](const Entry& entry, Vec3 wm) {
        return entry.reflected(wm) * schlick_weight(dot(entry.wo, wm));
    });
    for (const Entry& entry : entries) out << sheen_albedo(entry) << "f,";
    write_glass(out, entries, 1);
    write_glass(out, entries, 0);
    out << "};\n";
}

}  // namespace
}  // namespace raymill

int main(int argc, char** argv) {
    if (argc != 2) return 2;
    std::ofstream out(argv[1]);
    raymill::write_tables(out);
    out.close();
    return out ? 0 : 1;
}
