#include <filesystem>

#include "formats/text/printing.h"
#include "session/session.h"
#include "support.h"

namespace dipper::session {
namespace {

/// Prints every value, so that the sanitizers see all of a result.
class Reading final : public Output {
 public:
  std::uint64_t write(Result& result) override {
    while (const auto rows = result.rows->next()) {
      std::string text;
      for (const formats::ColumnReader& column : rows->columns) {
        for (std::size_t row = 0; row < rows->size; ++row) formats::print_value(text, column, row, result.zone);
      }
    }
    return 0;
  }
  void finish(const Result& /*result*/, const Stats& /*stats*/) override {}
};

std::vector<std::string> recorded_queries() {
  std::vector<std::string> queries;
  for (const auto& file : std::filesystem::recursive_directory_iterator(DIPPER_CASES "/hive-answers")) {
    if (file.path().extension() != ".jsonl") continue;
    for (const nlohmann::json& each : test::load_cases(file.path())) {
      if (each["sql"].size() == 1 && !each.contains("error")) queries.push_back(each["sql"][0]);
    }
  }
  std::ranges::sort(queries);
  return queries;
}

/// Swaps one name or constant for an awkward value, which mostly keeps the statement well-formed.
std::string with_awkward_value(std::string query, test::Mutator& chance) {
  constexpr std::array kValues{"NULL",
                               "''",
                               "0",
                               "-1",
                               "2147483647",
                               "-9223372036854775807",
                               "1e308",
                               "'é'",
                               "array()",
                               "map(1, NULL)",
                               "true",
                               "0.00000000000000000001",
                               "DATE '9999-12-31'",
                               "99999999999999999999999999999999999999",
                               "binary('x')",
                               "double('NaN')",
                               "INTERVAL '9999999' DAY",
                               "CAST('a' AS CHAR(2))",
                               "127Y"};
  std::vector<std::size_t> starts;
  for (std::size_t at = 0; (at = query.find_first_of("( ", at)) != std::string::npos; ++at) {
    const std::size_t end = query.find_first_of(",() ", at + 1);
    if (end != std::string::npos && end > at + 1 && (query[end] == ',' || query[end] == ')')) starts.push_back(at + 1);
  }
  if (starts.empty()) return query;
  const std::size_t start = starts[chance.below(starts.size())];
  return query.replace(start, query.find_first_of(",)", start) - start, kValues.at(chance.below(kValues.size())));
}

TEST(Statements, MutatedQueriesGiveRowsOrAnErrorInTheUsersTerms) {
  const std::filesystem::path home =
      std::filesystem::temp_directory_path() / ("dipper-test-" + std::to_string(getpid()));
  const NoticeSink ignore = [](const std::string& /*notice*/) {};
  Service service({home, 2}, ignore);
  Session session(service, {"tester"}, {}, ignore);
  Reading output;
  session.run(*open_script(DIPPER_CASES "/hive-answers/setup.sql"), "setup", output);

  const std::vector<std::string> queries = recorded_queries();
  test::Mutator mutator(queries);
  int answered = 0;
  for (std::size_t round = 0; round < 8 * queries.size(); ++round) {
    const std::string& query = queries[round / 8];
    std::istringstream script(round % 8 < 3 ? mutator.mutate(query) : with_awkward_value(query, mutator));
    try {
      session.run(script, "", output);
      ++answered;
    } catch (const Error& error) {
      EXPECT_NE(error.code(), ErrorCode::Internal) << script.str() << "\n" << error.what();
    } catch (const std::exception& error) {
      ADD_FAILURE() << script.str() << "\n" << error.what();
    }
  }
  EXPECT_GT(answered, queries.size());
  std::filesystem::remove_all(home);
}

}  // namespace
}  // namespace dipper::session
