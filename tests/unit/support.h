#pragma once

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>
#include <rapidcheck.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <random>
#include <string>
#include <vector>

namespace dipper::test {

/// The same in every run, unless --gtest_shuffle asks for others.
inline std::uint64_t seed() { return GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 1; }

/// Checks a RapidCheck property from that seed.
template <typename Property>
void expect_property(int rounds, Property property) {
  rc::detail::TestParams parameters;
  parameters.seed = seed();
  parameters.maxSuccess = rounds;
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata(), parameters);
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << report.str();
}

/// The lines of a file in tests/cases.
inline std::vector<nlohmann::json> load_cases(const std::filesystem::path& path) {
  std::ifstream file(DIPPER_CASES / path);
  std::vector<nlohmann::json> cases;
  for (std::string line; std::getline(file, line);) cases.push_back(nlohmann::json::parse(line));
  return cases;
}

/// Damages bytes in the ways that find faults: flips, extreme values, cuts, repeats and pieces of other inputs.
class Mutator {
 public:
  explicit Mutator(std::vector<std::string> corpus) : corpus_(std::move(corpus)) {}

  std::size_t below(std::size_t limit) { return random_() % limit; }

  std::string mutate(std::string bytes) {
    constexpr std::array kExtremes{'\0', '\x7F', '\x80', '\xFF', '"', '\\', '-', '9'};
    for (std::size_t edits = 1 + below(3); edits > 0 && !bytes.empty(); --edits) {
      const std::size_t at = below(bytes.size());
      const std::size_t size = 1 + below(8);
      const std::string& other = corpus_[below(corpus_.size())];
      switch (below(6)) {
        case 0:
          bytes[at] = static_cast<char>(bytes[at] ^ (1 << below(8)));
          break;
        case 1:
          bytes.replace(at, size, size, kExtremes.at(below(kExtremes.size())));
          break;
        case 2:
          bytes.erase(at, size);
          break;
        case 3:
          bytes.insert(at, bytes.substr(at, size));
          break;
        case 4:
          bytes.insert(at, other.substr(below(other.size() + 1), size));
          break;
        default:
          bytes.resize(at);
      }
    }
    return bytes;
  }

 private:
  std::vector<std::string> corpus_;
  std::mt19937_64 random_{seed()};
};

inline std::string pieces_of(Mutator& chance, std::size_t most, std::initializer_list<std::string_view> pieces) {
  std::string text;
  for (std::size_t count = chance.below(most + 1); count > 0; --count) {
    text += std::data(pieces)[chance.below(pieces.size())];
  }
  return text;
}

}  // namespace dipper::test
