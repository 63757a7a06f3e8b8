#include "python/json_tokens.h"

#include "base/json.h"

namespace raymill {
namespace {

// The member functions are those of the JSON library's SAX interface.
struct Tokenizer {
    JsonTokens tokens;

    bool add(JsonToken token) {
        tokens.push_back(std::move(token));
        return true;
    }

    bool null() { return add(JsonMark::null); }
    bool boolean(bool value) { return add(value); }
    bool number_integer(std::int64_t value) { return add(value); }
    bool number_unsigned(std::uint64_t value) { return add(value); }
    bool number_float(double value, const std::string& /*text*/) { return add(value); }
    bool string(const std::string& text) { return add(text); }
    bool key(const std::string& text) { return add(text); }
    bool start_object(std::size_t /*size*/) { return add(JsonMark::start_object); }
    bool start_array(std::size_t /*size*/) { return add(JsonMark::start_list); }
    bool end_object() { return add(JsonMark::end); }
    bool end_array() { return add(JsonMark::end); }
    static bool binary(const Json::binary_t& /*bytes*/) { return false; }

    static bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                            const Json::exception& error) {
        throw std::logic_error(error.what());
    }
};

}  // namespace

JsonTokens tokenize(const std::string& json) {
    Tokenizer tokenizer;
    tokenizer.tokens.reserve(json.size() / 6);
    Json::sax_parse(json, &tokenizer);
    return std::move(tokenizer.tokens);
}

}  // namespace raymill
