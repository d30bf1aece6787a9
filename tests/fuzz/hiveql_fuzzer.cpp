// A byte that chooses the quoting and the parameters, then a script. What the catalog would store as text must parse
// back the same.
#include <nlohmann/json.hpp>

#include <array>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "common/overloaded.h"
#include "common/strings/text.h"
#include "hiveql/parser.h"
#include "hiveql/printer.h"
#include "hiveql/script.h"
#include "target.h"

namespace dipper::fuzz {
namespace {

using namespace hiveql;

template <typename Tree, typename Parse>
void check_printing(const Tree& tree, Parse parse) {
  const std::string text = print(tree);
  try {
    const Tree again = parse(text);
    require(again == tree, "printed text gives the same tree", text + "\n" + print(again));
  } catch (const Error& error) {
    require(error.code() == ErrorCode::LimitExceeded, "printed text parses", text + "\n" + error.what());
  }
}

void check_statement(const Statement& statement) {
  const auto check_query = [](const Query& query) { check_printing(query, parse_query); };
  const auto check_table = [&](const CreateTable& table) {
    if (table.query) check_query(*table.query);
    for (const ColumnDefinition& column : table.columns) {
      check_printing(column.type, [](std::string_view text) { return parse_type(text, FieldNames::AsWritten); });
    }
  };
  std::visit(Overloaded{check_query, check_table, [&](const CreateView& view) { check_query(view.query); },
                        [&](const Insert& insert) { check_query(insert.query); },
                        [](const CreateMacro& macro) { check_printing(macro.body, parse_expression); },
                        [](const auto& /*other*/) {}},
             statement);
}

void parse_hiveql(std::string_view input) {
  const std::uint64_t choice = take_choice(input) % 48;
  Reading reading{.quoting = static_cast<Quoting>(choice % 3)};
  constexpr std::array kKinds{Kind::String, Kind::Boolean,         Kind::Date, Kind::Binary,
                              Kind::Double, Kind::DayTimeInterval, Kind::Void};
  if (choice >= 3) reading.parameters = {{Kind::Int, "-7"}, {kKinds.at(((choice / 3) - 1) % kKinds.size()), "it's"}};
  std::istringstream stream{std::string(input)};
  ScriptReader script(stream, reading.quoting);
  while (const std::optional<ScriptStatement> each = script.next()) {
    try {
      check_statement(parse_statement(each->text, reading));
    } catch (const Error& error) {
      const Position position = error.position().value_or(Position());
      require(position.offset <= each->text.size(), "an error lies in its text", error.what());
      require(each->place_of(position).first >= each->line, "an error lies on its statement's lines", error.what());
      throw;
    }
  }
}

/// The statements that Hive's answers lack, each after the digit that is its choice.
constexpr std::string_view kOwnStatements =
    R"sql(0CREATE PIPE IF NOT EXISTS d.p EVERY 5 MINUTES AS INSERT INTO t SELECT * FROM k
0ALTER PIPE p PAUSE; RUN PIPE p; SHOW CREATE PIPE p; SELECT * FROM pipe_rows('d.p'); DROP PIPE IF EXISTS p
0APPLY CHANGES INTO t FROM k KEYS (id) APPLY AS DELETE WHEN op = 'd' SEQUENCE BY ts STORED AS SCD TYPE 2
0CREATE INDEX i ON TABLE t (a, b.c) AS 'bloom' WITH DEFERRED REBUILD; ALTER INDEX i ON t REBUILD; DROP INDEX i ON t
0CREATE ROLE r; GRANT ROLE r TO USER u; GRANT SELECT, INSERT ON TABLE t TO ROLE r WITH GRANT OPTION; SHOW ROLES
0REVOKE ALL ON DATABASE d FROM USER u; SHOW GRANT USER u ON TABLE t; SET ROLE r; KILL QUERY 'a' 'b'
0MERGE INTO t USING s ON t.a = s.a WHEN MATCHED AND b THEN UPDATE SET c = 1 WHEN NOT MATCHED THEN INSERT VALUES (1)
0ALTER TABLE t DROP IF EXISTS PARTITION (d < '2') PURGE; MSCK REPAIR TABLE t; UNDROP TABLE t; PURGE EXPIRED
0LOAD DATA LOCAL INPATH 'p' OVERWRITE INTO TABLE t PARTITION (d = 1); ANALYZE TABLE t COMPUTE STATISTICS
0SELECT * FROM 'It\'s/*.csv' f JOIN c.d.t FOR SYSTEM_VERSION AS OF 7 JOIN u FOR SYSTEM_TIME AS OF '2031-04-09' v
1SELECT "a""b", 'c''d', E'\x41\u00e9\n' /* e */ FROM t -- f
2SELECT 'a\tb'
3SELECT ? + 1, concat(?, 'x')
7SELECT $2 FROM t WHERE a = $1)sql";

std::vector<std::string> hiveql_seeds() {
  std::vector<std::string> seeds;
  for (const std::string_view line : split(kOwnStatements, '\n')) seeds.emplace_back(line);
  for (const auto& entry : std::filesystem::recursive_directory_iterator(DIPPER_CASES "/hive-answers")) {
    if (entry.path().extension() != ".jsonl") continue;
    std::ifstream file(entry.path());
    for (std::string line; std::getline(file, line);) {
      const nlohmann::json answer = nlohmann::json::parse(line);
      for (const std::string text : answer.at("sql")) {
        try {
          parse_statement(text);
          seeds.push_back('0' + text);
        } catch (const Error&) {
          continue;  // Some cases are there to be refused.
        }
      }
    }
  }
  std::ranges::sort(seeds);
  seeds.erase(std::ranges::unique(seeds).begin(), seeds.end());
  return seeds;
}

const Target kHiveql("hiveql", hiveql_seeds, parse_hiveql);

}  // namespace
}  // namespace dipper::fuzz
