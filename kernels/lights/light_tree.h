// The light tree of Conty Estevez and Kulla (2018), which chooses a light by a bound on what it can
// bring to a point. Unlike the paper's, it never splits a sample, and a leaf may hold several
// triangles, which are then chosen by their power. Its boxes also find the lights that a ray
// crosses.
#pragma once

#include "kernels/lights/light.h"
#include "kernels/sampling/sobol.h"

namespace raymill {

// The nodes are in preorder, so a node's first child is the next node, and its second child starts
// at the first one's `end`.
struct alignas(16) LightNode {
    Vec3 low;
    uint32_t end;  // the first node beyond this subtree
    Vec3 high;
    uint32_t parent;
    Vec3 axis;
    float intensity;    // the sum of the lights' greatest intensities
    float cos_spread;   // Every light's normal is within this angle of the axis.
    float cos_falloff;  // No light shines beyond this angle to its normal.
    uint32_t first_light;
    uint32_t light_count : 30;  // 0 unless it is a leaf
    uint32_t has_area_light : 1;
    uint32_t has_portal : 1;
};

// A point that is to be lit. Its normal is zero if light from behind counts too.
struct Receiver {
    Vec3 position, normal;
};

// Returns the cosine of a - b, or 1 if that is negative. Both angles are from 0 to pi.
RM_FUNCTION float cos_of_excess(float cos_a, float cos_b) {
    if (cos_a >= cos_b) return 1;
    return cos_a * cos_b + safe_sqrt((1 - square(cos_a)) * (1 - square(cos_b)));
}

// The result is 0 only if the node cannot light the receiver. The receiver's cosine comes from the
// box, since the sphere around a flat group of lamps reaches far below them.
RM_FUNCTION float importance_of(const LightNode& node, const Receiver& receiver) {
    // This margin on the cosines exceeds their rounding, and that of a packed normal.
    constexpr float kMargin = 4e-3f;
    const Vec3 half = (node.high - node.low) * 0.5f;
    const Vec3 span = receiver.position - (node.low + half);
    const float radius_squared = dot(half, half);
    const float distance_squared = dot(span, span);
    // The distance is kept from 0 within the box. A point among many lights is near some of them,
    // but most of one large light is far away.
    const bool is_leaf = node.light_count != 0;
    const float inverse_distance = inverse_sqrt(maximum(
        is_leaf ? maximum(distance_squared, radius_squared) : distance_squared + radius_squared / 4,
        1e-30f));

    float cosines = 1;
    float height_squared = radius_squared;
    if (dot(receiver.normal, receiver.normal) > 0) {
        const float height = dot(absolute(receiver.normal), half) - dot(receiver.normal, span);
        cosines = clamp(height * inverse_distance + kMargin, 0, 1);
        height_squared = minimum(square(height), radius_squared);
    }
    if (node.cos_spread > -1 && distance_squared > radius_squared) {
        const float inverse = inverse_sqrt(distance_squared);
        const float beyond_cone = cos_of_excess(dot(node.axis, span) * inverse, node.cos_spread);
        const float emitted =
            kMargin + cos_of_excess(beyond_cone, safe_sqrt(1 - radius_squared * square(inverse)));
        cosines *= emitted > node.cos_falloff ? emitted : 0;
    }
    // The nearest lights of a group bring most of its light. So a group falls off with the distance
    // to its centre times that to its box, and not with a square. The two constants keep the second
    // distance from 0. They suit lamps in a sheet or a row, at a small cost to a cloud of lamps.
    const Vec3 gap = maximum(absolute(span) - half, Vec3{});
    const float inverse_box_distance =
        inverse_sqrt(maximum(dot(gap, gap) + radius_squared / 512 + height_squared / 16, 1e-30f));
    return node.intensity * cosines * inverse_distance *
           (is_leaf ? inverse_distance : inverse_box_distance);
}

// Returns the probability of going to the first child of an inner node, or -1 if neither child
// brings light.
RM_FUNCTION float first_child_probability(const LightNode& first, const LightNode& second,
                                          const Receiver& receiver) {
    const float own = minimum(importance_of(first, receiver), 1e37f);
    const float total = own + minimum(importance_of(second, receiver), 1e37f);
    return total > 0 ? own / total : -1;
}

struct LeafSample {
    uint32_t first_light, light_count;
    float probability;   // 0 if no light reaches the receiver
    uint32_t remainder;  // a uniform number for the next choice
};

RM_FUNCTION LeafSample sample_leaf(const LightNode* nodes, const Receiver& receiver, FixedPair u) {
    float number = to_unit(u.x);
    float probability = 1;
    uint32_t index = 0;
    LightNode node = load_constant(nodes);
    while (node.light_count == 0) {
        const LightNode first = load_constant(nodes + index + 1);
        const LightNode second = load_constant(nodes + first.end);
        const float share = first_child_probability(first, second, receiver);
        if (share < 0) return {};
        const bool is_first = number < share;
        const float taken = is_first ? share : 1 - share;
        number = minimum((is_first ? number : number - share) / taken, kBelowOne);
        probability *= taken;
        index = is_first ? index + 1 : first.end;
        node = is_first ? first : second;
    }
    // An unlikely leaf leaves too few digits of the number, and too few samples to stratify.
    const bool keeps_number = probability > 1.0f / 64 && node.light_count <= 64;
    return {
        node.first_light, node.light_count, probability,
        keeps_number ? static_cast<uint32_t>(number * 0x1p32f) : hash_bits(u.x + hash_bits(u.y))};
}

RM_FUNCTION float leaf_probability(const LightNode* nodes, uint32_t index,
                                   const Receiver& receiver) {
    float probability = 1;
    while (index != 0) {
        const uint32_t parent = nodes[index].parent;
        const LightNode first = load_constant(nodes + parent + 1);
        const float share =
            first_child_probability(first, load_constant(nodes + first.end), receiver);
        if (share < 0) return 0;
        probability *= index == parent + 1 ? share : 1 - share;
        index = parent;
    }
    return probability;
}

// Calls `visit` with the leaf and the light of each area light, or else each portal, whose box the
// ray crosses.
template <LightKind kind, class Visit>
RM_FUNCTION void for_each_crossed(const LightNode* nodes, const Ray& ray, float t_max,
                                  const Visit& visit) {
    const Vec3 inverse = finite_inverse(ray.direction);
    const uint32_t count = nodes[0].end;
    for (uint32_t index = 0; index < count;) {
        const LightNode node = load_constant(nodes + index);
        const Vec3 to_low = (node.low - ray.origin) * inverse;
        const Vec3 to_high = (node.high - ray.origin) * inverse;
        const bool is_crossed =
            (kind == LightKind::portal ? node.has_portal : node.has_area_light) != 0 &&
            maximum(largest(minimum(to_low, to_high)), 0.0f) <=
                minimum(smallest(maximum(to_low, to_high)), t_max) * (1 + 8 * kRoundoff);
        if (is_crossed && node.light_count != 0) visit(index, node.first_light);
        index = is_crossed ? index + 1 : node.end;
    }
}

// Packs a unit normal, or zero, in 10 bits an axis.
RM_FUNCTION uint32_t pack_normal(Vec3 normal) {
    const auto bits = [](float x) { return static_cast<uint32_t>(x * 511 + 511.5f); };
    return bits(normal.x) | bits(normal.y) << 10 | bits(normal.z) << 20;
}

RM_FUNCTION Vec3 unpack_normal(uint32_t packed) {
    const auto part = [&](uint32_t shift) {
        return static_cast<float>(static_cast<int>(packed >> shift & 1023) - 511) / 511;
    };
    return {part(0), part(10), part(20)};
}

}  // namespace raymill
