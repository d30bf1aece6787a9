#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace dipper::security {

enum class Right : std::uint8_t {
  /// To find it in a listing.
  See,
  Select,
  /// To let others read it through a view.
  Share,
  Insert,
  Update,
  Delete,
  Truncate,
  AddPartition,
  DropPartition,
  Repair,
  Index,
  /// Of an object that does not exist yet.
  Create,
  Alter,
  Drop,
};

/// How each kind of authority spells a right.
struct RightNames {
  /// In messages and in the audit trail.
  std::string_view shown;
  /// The privilege that a grant must give.
  std::string_view granted;
  /// Ranger's type of access.
  std::string_view ranger;
};
const RightNames& names_of(Right right);

/// A database, or something in one.
struct Object {
  std::string database;
  /// Empty for the database itself.
  std::string name;
  /// 0 unless it is a table or a view in the catalog.
  std::int64_t table_id = 0;
  /// Whether it is a topic without a table, or the database of those. Only a rule that names that database covers it.
  bool is_topic = false;

  /// Such as `shop/orders`.
  [[nodiscard]] std::string path() const { return name.empty() ? database : database + "/" + name; }
  /// As the catalog's grants name it.
  [[nodiscard]] std::string granted() const;
};

struct Decision {
  bool is_allowed = false;
  /// Ranger's policy, or -1.
  std::int64_t policy = -1;
  std::int64_t policy_version = 0;
  bool is_audited = true;
  /// For a denial that has more of a cause than a missing right.
  std::string reason;
};

/// A mask or a row filter that applies to someone.
struct Rule {
  /// Empty for a row filter.
  std::string column;
  /// In HiveQL, with the database of its unqualified names and the user and role whose rights its subqueries have.
  std::string expression;
  std::string database;
  std::string author;
  std::string role;
  /// For the audit trail, such as `MASK_HASH` or `ROW_FILTER`.
  std::string kind;
  Decision decision{true};
  bool is_rangers = false;
};

}  // namespace dipper::security
