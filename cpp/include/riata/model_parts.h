// A fitted model as plain data: what a model file holds.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "riata/views.h"

namespace riata::score {

/// The newest version of the model file, which is the one that is written.
inline constexpr int kFormatVersion = 1;

enum class Link : std::uint8_t { kIdentity, kLog, kLogit, kSoftmax };

/// A numeric column is one feature. A categorical one has a feature per level, the missing last.
struct Column {
  std::string name;
  std::vector<std::string> levels;
  bool has_missing_level = false;

  [[nodiscard]] bool is_categorical() const { return has_missing_level || !levels.empty(); }
  [[nodiscard]] Index width() const {
    return is_categorical() ? static_cast<Index>(levels.size()) + (has_missing_level ? 1 : 0) : 1;
  }
};

/// One linear predictor: of a target, or of a class.
struct Output {
  double intercept = 0.0;
  std::vector<Index> features;  ///< Ascending.
  std::vector<double> values;
};

struct Parts {
  Index features = 0;
  std::vector<Output> outputs;
  Link link = Link::kIdentity;
  std::vector<Column> columns;       ///< Empty for a model that was fitted on an array.
  std::vector<std::string> classes;  ///< As text. Empty for a regression.
  std::string class_type;            ///< "str", "int", "float" or "bool", with classes.
};

namespace detail {

[[noreturn]] inline void reject(const std::string& message) {
  throw std::invalid_argument(message);
}

inline void require(bool condition, const char* message) {
  if (!condition) reject(message);
}

inline bool are_distinct(std::vector<std::string_view> texts) {
  std::sort(texts.begin(), texts.end());
  return std::adjacent_find(texts.begin(), texts.end()) == texts.end();
}

/// 64-bit FNV-1a. Numbers go in as eight bytes, least significant first.
class Hash {
 public:
  void add_count(std::uint64_t value) {
    for (unsigned byte = 0; byte < 8; ++byte) add_byte(value >> (8 * byte));
  }
  void add_number(double value) {
    std::uint64_t bits = 0;
    // Zero goes in without its sign, which some JSON tools drop.
    if (value != 0) std::memcpy(&bits, &value, sizeof bits);
    add_count(bits);
  }
  void add_text(const std::string& text) {
    add_count(text.size());
    for (const char letter : text) add_byte(static_cast<unsigned char>(letter));
  }
  void add_texts(const std::vector<std::string>& texts) {
    add_count(texts.size());
    for (const std::string& text : texts) add_text(text);
  }
  [[nodiscard]] std::string hex() const {
    std::string digits;
    for (unsigned left = 16; left > 0; --left)
      digits += "0123456789abcdef"[(state_ >> (4 * (left - 1))) & 15U];
    return digits;
  }

 private:
  void add_byte(std::uint64_t byte) { state_ = (state_ ^ (byte & 255U)) * 0x100000001B3U; }

  std::uint64_t state_ = 0xCBF29CE484222325U;
};

}  // namespace detail

inline Link link_named(std::string_view name) {
  constexpr std::array<std::string_view, 4> kNames = {"identity", "log", "logit", "softmax"};
  const auto found = std::find(kNames.begin(), kNames.end(), name);
  detail::require(found != kNames.end(), "the link must be identity, log, logit or softmax");
  return static_cast<Link>(found - kNames.begin());
}

/// Throws std::invalid_argument, with the reason, unless the parts make a model.
inline void check(const Parts& parts) {
  using detail::require;
  require(parts.features > 0 && !parts.outputs.empty(), "a model needs a feature and an output");
  for (const Output& output : parts.outputs) {
    require(output.features.size() == output.values.size(),
            "an output has unequal numbers of features and values");
    require(std::isfinite(output.intercept), "an intercept is not finite");
    for (std::size_t e = 0; e < output.values.size(); ++e) {
      const Index previous = e == 0 ? -1 : output.features[e - 1];
      require(previous < output.features[e] && output.features[e] < parts.features,
              "an output's features are out of range or do not ascend");
      require(std::isfinite(output.values[e]), "a coefficient is not finite");
    }
  }
  Index width = 0;
  std::vector<std::string_view> names;
  for (const Column& column : parts.columns) {
    width += column.width();
    names.emplace_back(column.name);
    require(detail::are_distinct({column.levels.begin(), column.levels.end()}),
            "a column repeats a level");
  }
  require(parts.columns.empty() || width == parts.features,
          "the columns and their levels do not add up to the number of features");
  require(detail::are_distinct(names), "two columns have the same name");

  const bool is_single = parts.outputs.size() == 1;
  if (parts.classes.empty()) {
    require(parts.link == Link::kIdentity || parts.link == Link::kLog, "this link needs classes");
    return;
  }
  require(parts.classes.size() == (is_single ? 2 : parts.outputs.size()),
          "the number of classes does not suit the number of outputs");
  require(
      parts.link == Link::kIdentity || parts.link == (is_single ? Link::kLogit : Link::kSoftmax),
      "the link does not suit the classes");
}

/// A hash of the contents, which a model file carries so that a changed digit is noticed.
inline std::string checksum(const Parts& parts) {
  detail::Hash hash;
  hash.add_count(parts.features);
  hash.add_count(static_cast<std::uint64_t>(parts.link));
  hash.add_count(parts.outputs.size());
  for (const Output& output : parts.outputs) {
    hash.add_number(output.intercept);
    hash.add_count(output.features.size());
    for (const Index feature : output.features) hash.add_count(feature);
    for (const double value : output.values) hash.add_number(value);
  }
  hash.add_count(parts.columns.size());
  for (const Column& column : parts.columns) {
    hash.add_text(column.name);
    hash.add_texts(column.levels);
    hash.add_count(column.has_missing_level ? 1 : 0);
  }
  hash.add_texts(parts.classes);
  hash.add_text(parts.class_type);
  return hash.hex();
}

}  // namespace riata::score
