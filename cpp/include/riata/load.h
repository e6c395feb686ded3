// Reading a model file. This is the only header that needs nlohmann/json.
#pragma once

#include <fstream>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "riata/score.h"

namespace riata::score {

/// A file that cannot be read, or is truncated, inconsistent or from a newer riata.
class FileError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

using Json = nlohmann::json;

// The library would quietly convert a float or a boolean.
inline Index read_count(const Json& value) {
  require(value.is_number_unsigned() && value.get<Index>() >= 0, "expected a count");
  return value.get<Index>();
}

inline const Json& list_at(const Json& object, const char* key) {
  const Json& list = object.at(key);
  if (!list.is_array()) reject(std::string(key) + " must be a list");
  return list;
}

inline Parts read_version_1(const Json& file) {
  Parts parts;
  parts.features = read_count(file.at("features"));
  parts.link = link_named(file.at("link").get<std::string>());
  for (const Json& entry : list_at(file, "outputs")) {
    Output& output = parts.outputs.emplace_back();
    output.intercept = entry.at("intercept").get<double>();
    for (const Json& feature : list_at(entry, "features"))
      output.features.push_back(read_count(feature));
    output.values = list_at(entry, "values").get<std::vector<double>>();
  }
  for (const Json& entry : list_at(file, "columns")) {
    parts.columns.push_back({entry.at("name").get<std::string>(),
                             list_at(entry, "levels").get<std::vector<std::string>>(),
                             entry.at("missing_level").get<bool>()});
  }
  parts.classes = list_at(file, "classes").get<std::vector<std::string>>();
  parts.class_type = file.at("class_type").get<std::string>();
  return parts;
}

}  // namespace detail

/// The model in the text of a model file. Throws FileError.
inline Model parse(std::string_view text) {
  using detail::Json;
  const auto inconsistent = [](const char* reason) {
    return FileError(std::string("the model file is inconsistent: ") + reason);
  };
  try {
    const Json file = Json::parse(text);
    if (!file.is_object() || !file.contains("format") || file.at("format") != "riata-model") {
      throw FileError("this is not a riata model file");
    }
    const Index version = detail::read_count(file.at("version"));
    if (version > kFormatVersion) {
      throw FileError("the model file has the format version " + std::to_string(version) +
                      ", which is newer than this riata reads: upgrade riata");
    }
    detail::require(version >= 1, "there is no format version 0");
    Parts parts = detail::read_version_1(file);
    check(parts);
    detail::require(file.at("checksum") == checksum(parts),
                    "the checksum does not match the contents");
    return Model(std::move(parts));
  } catch (const Json::parse_error& error) {
    if (error.byte > text.size()) throw FileError("the model file is truncated");
    throw FileError(std::string("the model file is not valid JSON: ") + error.what());
  } catch (const Json::exception& error) {
    throw inconsistent(error.what());
  } catch (const std::invalid_argument& error) {
    throw inconsistent(error.what());
  }
}

/// Reads a model that `Model.save` wrote in Python. Throws FileError.
inline Model load(const std::string& path) {
  std::ifstream stream(path, std::ios::binary);
  std::string text;
  std::array<char, 4096> block{};
  while (stream.read(block.data(), block.size()) || stream.gcount() > 0) {
    text.append(block.data(), stream.gcount());
  }
  if (!stream.eof()) throw FileError("cannot read the model file " + path);
  return parse(text);
}

}  // namespace riata::score
