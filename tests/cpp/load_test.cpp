#include "riata/load.h"

#include <random>
#include <sstream>

#include "allocations.h"
#include "check.h"

namespace {

using nlohmann::json;
using riata::score::FileError;

std::string version_1_text() {
  std::ostringstream text;
  text << std::ifstream(RIATA_TEST_DATA "/version-1.json").rdbuf();
  return text.str();
}

// The checksum of what the text loads as, or the error.
std::string outcome_of(const std::string& text) {
  constexpr std::size_t kMostBytes = 1 << 20;
  const std::size_t before = check::allocated_bytes();
  std::string outcome;
  try {
    outcome = checksum(riata::score::parse(text).parts());
  } catch (const FileError& error) {
    outcome = error.what();
  }
  EXPECT(check::allocated_bytes() - before < kMostBytes + (200 * text.size()));
  return outcome;
}

bool says(const std::string& text, const char* part) {
  return outcome_of(text).find(part) != std::string::npos;
}

TEST(a_version_1_file_gives_its_predictions) {
  const riata::score::Model model = riata::score::load(RIATA_TEST_DATA "/version-1.json");
  const json cases = json::parse(std::ifstream(RIATA_TEST_DATA "/version-1-predictions.json"));
  EXPECT(!cases.empty());
  for (const json& entry : cases) {
    std::vector<riata::score::Value> record;
    for (const json& value : entry.at("record")) {
      record.emplace_back();
      if (value.is_number()) record.back() = value.get<double>();
      if (value.is_string()) record.back() = std::string_view(value.get_ref<const std::string&>());
    }
    std::array<double, 3> found{};
    EXPECT(model.linear_of_record(record.data(), found.data()) == -1);
    EXPECT(entry.at("class") == model.parts().classes[model.class_of(found.data())]);
    apply_link(model.parts().link, found.data(), model.outputs());
    for (int k = 0; k < 3; ++k) {
      EXPECT(std::abs(found[k] - entry.at("probabilities").at(k).get<double>()) < 1e-14);
    }
  }
}

TEST(the_spelling_of_a_file_does_not_matter) {
  const std::string text = version_1_text();
  const json file = json::parse(text);
  std::string with_crlf;
  for (const char letter : text) with_crlf += letter == '\n' ? "\r\n" : std::string(1, letter);
  for (const std::string& variant : {"\xEF\xBB\xBF" + text, with_crlf, file.dump(), file.dump(4)}) {
    EXPECT(file.at("checksum") == outcome_of(variant));
  }
}

TEST(every_truncation_is_reported_as_one) {
  const std::string text = json::parse(version_1_text()).dump();
  for (std::size_t size = 0; size < text.size(); ++size) {
    EXPECT(says(text.substr(0, size), "truncated"));
  }
}

TEST(damaged_bytes_never_load_as_another_model) {
  const std::string text = json::parse(version_1_text()).dump();
  const std::string intact = outcome_of(text);
  const std::string letters = "0123456789-.e,:\"[]{}\\";
  std::mt19937 random(0);
  for (int trial = 0; trial < 1500; ++trial) {
    const char letter =
        trial % 2 ? letters[random() % letters.size()] : static_cast<char>(random());
    const std::size_t position = random() % text.size();
    const std::size_t removed = random() % 3;
    const std::string outcome =
        outcome_of(std::string(text).replace(position, removed, random() % 3, letter));
    EXPECT(outcome == intact || outcome.find("model file") != std::string::npos);
  }
}

TEST(every_changed_or_missing_value_is_an_error) {
  const json file = json::parse(version_1_text());
  const json others = json::parse(R"([null, true, -1, 77, 0.75, 1e308, 4000000000000, "?", [[]], {},
                                      18446744073709551615])");
  const json leaves = file.flatten();
  for (const auto& leaf : leaves.items()) {
    for (json::json_pointer place(leaf.key()); !place.empty(); place.pop_back()) {
      for (const json& other : others) {
        json changed = file;
        if (std::exchange(changed[place], other) != other)
          EXPECT(says(changed.dump(), "model file"));
      }
      const json removal = {{{"op", "remove"}, {"path", place.to_string()}}};
      EXPECT(says(file.patch(removal).dump(), "model file"));
      if (place.back() != "0") break;  // A list is damaged once, along with its first entry.
    }
  }
}

TEST(an_error_says_what_is_wrong_with_the_file) {
  json file = json::parse(version_1_text());
  file["outputs"][0]["intercept"] = 9;
  EXPECT(says(file.dump(), "inconsistent: the checksum"));
  file["version"] = 2;
  EXPECT(says(file.dump(), "newer"));
  EXPECT(says("[]", "not a riata model"));
  EXPECT(says(std::string(50000, '[') + std::string(50000, ']'), "not a riata model"));
  EXPECT(check::throws<FileError>([] { riata::score::load("absent.json"); }, "cannot read"));
  EXPECT(check::throws<FileError>([] { riata::score::load(RIATA_TEST_DATA); }, "cannot read"));
}

TEST(a_consistent_file_cannot_ask_for_huge_memory) {
  riata::score::Parts parts;
  parts.features = 4000000000000;
  parts.outputs.push_back({0.0, {7}, {1.0}});
  json file = json::parse(R"({"format": "riata-model", "version": 1, "link": "identity",
      "features": 4000000000000, "classes": [], "class_type": "", "columns": [],
      "outputs": [{"intercept": 0, "features": [7], "values": [1]}]})");
  file["checksum"] = checksum(parts);
  EXPECT(file["checksum"] == outcome_of(file.dump()));
  for (int k = 0; k < 20000; ++k) parts.outputs.push_back({0.0, {k}, {1.0}});
  EXPECT(check::rejects([&] { riata::score::Model{parts}; }, "too many coefficients"));
}

}  // namespace
