#include "job/schema/schema.h"

#include "job/format/grammar.h"
#include "job/schema/keyframes.h"

namespace raymill {
namespace {

using Schema = nlohmann::ordered_json;

Schema schema_of(const Rule& rule);

Schema bound(double value) {
    if (value == 0x1p63) return static_cast<std::uint64_t>(value);  // The limit of a seed is exact.
    const bool is_whole = value == std::floor(value) && std::abs(value) < 0x1p53;
    return is_whole ? Schema(static_cast<std::int64_t>(value)) : Schema(value);
}

Schema or_else(Schema schema, const Schema& other) {
    if (!schema.contains("anyOf")) schema = {{"anyOf", Schema::array({schema})}};
    schema["anyOf"].push_back(other);
    return schema;
}

Schema or_null(const Schema& schema) { return or_else(schema, {{"type", "null"}}); }

Schema record_schema(const Rule& rule) {
    Schema schema = {
        {"type", "object"}, {"properties", Schema::object()}, {"additionalProperties", false}};
    for (const Field& field : rule.fields) {
        Schema property = schema_of(field.rule);
        if (field.required) {
            schema["required"].push_back(field.name);
        } else if (field.fallback.is_null()) {
            property = or_null(property);
        } else {
            property["default"] = field.fallback;
        }
        if (!field.description.empty()) property["description"] = field.description;
        schema["properties"][field.name] = property;
    }
    for (const std::string& key : rule.names) {
        Schema given = {{"required", Schema::array({key})}};
        given["properties"][key]["not"]["type"] = "null";
        schema["oneOf"].push_back(given);
    }
    return schema;
}

// With "if" and "then", an editor completes and checks only the keys of the record that the tag
// selects.
Schema tagged_schema(const Rule& rule) {
    Schema schema = {{"type", "object"}, {"required", Schema::array({rule.tag})}};
    schema["properties"][rule.tag]["enum"] = rule.names;
    for (std::size_t i = 0; i < rule.parts.size(); ++i) {
        Schema test = {{"required", Schema::array({rule.tag})}};
        test["properties"][rule.tag]["const"] = rule.names[i];
        schema["allOf"].push_back({{"if", test}, {"then", schema_of(rule.parts[i])}});
    }
    return schema;
}

Schema plain_schema_of(const Rule& rule) {
    using Kind = Rule::Kind;
    switch (rule.kind) {
        case Kind::boolean:
            return {{"type", "boolean"}};
        case Kind::integer:
        case Kind::number:
            return {{"type", rule.kind == Kind::integer ? "integer" : "number"},
                    {"minimum", bound(rule.low)},
                    {"maximum", bound(rule.high)}};
        case Kind::text:
        case Kind::file:
            return {{"type", "string"}, {"minLength", 1}};
        case Kind::choice:
            return {{"enum", rule.names}};
        case Kind::list:
            return {{"type", "array"},
                    {"items", schema_of(rule.parts[0])},
                    {"minItems", bound(rule.low)},
                    {"maxItems", bound(rule.high)}};
        case Kind::map:
            return {{"type", "object"},
                    {"additionalProperties", or_null(schema_of(rule.parts[0]))}};
        case Kind::either: {
            Schema schema = schema_of(rule.parts[0]);
            for (std::size_t i = 1; i < rule.parts.size(); ++i)
                schema = or_else(schema, schema_of(rule.parts[i]));
            return schema;
        }
        case Kind::record:
            return record_schema(rule);
        case Kind::tagged:
            return tagged_schema(rule);
        case Kind::any:
            break;
    }
    return Schema::object();
}

// All keyframes share one definition, which does not know the range of their values.
Schema schema_of(const Rule& rule) {
    const Schema plain = plain_schema_of(rule);
    return rule.keyframes ? or_else(plain, {{"$ref", "#/definitions/keyframes"}}) : plain;
}

Schema keyframes_schema() {
    Schema schema = schema_of(*with_keyframes(rule::number(0, 1)).keyframes);
    Schema& entries = schema["properties"]["keys"]["items"]["items"];
    entries = Schema::array({entries, {{"type", Schema::array({"number", "array"})}}});
    return schema;
}

std::string schema_document(const char* title, const Rule& rule) {
    Schema schema = {{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", title}};
    schema.update(schema_of(rule));
    schema["definitions"]["keyframes"] = keyframes_schema();
    return schema.dump(1);
}

}  // namespace

std::string job_schema() {
    Rule with_path = job_rule();
    for (Field& field : with_path.fields) {
        if (field.name == "scene") field.rule = rule::either({rule::file(), field.rule});
    }
    return schema_document("raymill job", with_path);
}

std::string scene_schema() { return schema_document("raymill scene", scene_rule()); }

}  // namespace raymill
