#pragma once

#include "base/affine.h"
#include "base/json.h"
#include "job/schema/sources.h"
#include "model/camera.h"
#include "model/scene_description.h"

namespace raymill {

// A value of a job that has passed check(), and where it stands. Its type is known to be right, so
// what is left to refuse are faults that involve several keys.
class JobNode {
  public:
    JobNode(const Json& json, KeyPath path, const Sources& sources)
        : json_(&json), path_(std::move(path)), sources_(&sources) {}

    const Json& json() const { return *json_; }
    const KeyPath& path() const { return path_; }
    const Sources& sources() const { return *sources_; }
    const std::string& key() const { return path_.back(); }
    bool has(const std::string& key) const { return json_->contains(key); }
    JobNode operator[](const std::string& key) const {
        return {json_->at(key), path_ / key, *sources_};
    }

    JobNode at(std::size_t index) const {
        return {json_->at(index), path_ / std::to_string(index), *sources_};
    }

    // Returns a node that has this node's path and another value.
    JobNode with(const Json& json) const { return {json, path_, *sources_}; }

    // Returns the entries of a list, or those of an object in the byte order of their keys.
    std::vector<JobNode> entries() const;

    std::vector<std::string> keys() const;

    // Returns the entries of a list. Fails if an entry is repeated.
    std::vector<Json> distinct() const;

    double number() const { return json_->get<double>(); }
    double number_or(const char* key, double fallback) const {
        return has(key) ? (*this)[key].number() : fallback;
    }
    std::uint64_t integer() const { return json_->get<std::uint64_t>(); }
    bool boolean() const { return json_->get<bool>(); }
    std::string text() const { return json_->get<std::string>(); }

    // A single number is repeated in every component.
    Double3 vector() const;
    std::array<double, 2> pair() const;

    // Returns the index of the text in `names`, as an enumerator.
    template <class Enum>
    Enum choice(std::initializer_list<std::string_view> names) const {
        return static_cast<Enum>(std::find(names.begin(), names.end(), text()) - names.begin());
    }

    // Returns the path that the text names. A backslash separates folders, unless a file has
    // exactly that name.
    std::filesystem::path file_path() const;

    // Fails unless the file can be read. A file that a parameter names is not checked here, so that
    // it fails only its own frames.
    InputFile file() const;
    InputFile unchecked_file() const;

    // Fails if both keys are present.
    void exclude(const std::string& key, const std::string& other) const;

    std::filesystem::path folder() const { return sources_->folder_for(path_); }

    std::string where() const { return sources_->locate(path_); }
    [[noreturn]] void fail(const std::string& cause) const { sources_->fail(path_, cause); }

  private:
    const Json* json_;
    KeyPath path_;
    const Sources* sources_;
};

}  // namespace raymill
