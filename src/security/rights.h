#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace dipper::security {

enum class Right : std::uint8_t {
  /// To find the object in a listing.
  See,
  Select,
  /// To let others read the object through a view.
  Share,
  Insert,
  Update,
  Delete,
  Truncate,
  AddPartition,
  DropPartition,
  Repair,
  Index,
  /// Checked on an object that does not exist yet.
  Create,
  Alter,
  Drop,
};

/// The names of a right in messages, in grants and in Ranger.
struct RightNames {
  /// In messages and in the audit trail.
  std::string_view shown;
  /// The privilege that a grant must give.
  std::string_view granted;
  /// Ranger's type of access.
  std::string_view ranger;
};
const RightNames& names_of(Right right);

/// A database, or an object in a database.
struct Object {
  std::string database;
  /// Empty for the database itself.
  std::string name;
  /// 0 unless the object is a table or a view in the catalog.
  std::int64_t table_id = 0;
  /// Whether the object is a topic without DDL, or the topics' database. Only a rule naming that database covers it.
  bool is_topic = false;

  /// Such as `shop/orders`.
  [[nodiscard]] std::string path() const { return name.empty() ? database : database + "/" + name; }
  /// The object's name in the catalog's grants.
  [[nodiscard]] std::string granted() const;
};

struct Decision {
  bool is_allowed = false;
  /// The id of the Ranger policy that decided, or -1.
  std::int64_t policy = -1;
  std::int64_t policy_version = 0;
  bool is_audited = true;
  /// The reason for a denial, if there is more to say than that a right is missing.
  std::string reason;
};

/// A mask or a row filter that applies to someone.
struct Rule {
  /// Empty for a row filter.
  std::string column;
  /// The HiveQL expression, the database of its unqualified names, and the user and role that its subqueries run as.
  std::string expression;
  std::string database;
  std::string author;
  std::string role;
  /// For the audit trail, such as `MASK_HASH` or `ROW_FILTER`.
  std::string kind;
  Decision decision{true};
  bool is_rangers = false;
  /// As in `catalog::Mask`.
  std::map<std::string, std::int32_t> field_ids;
};

}  // namespace dipper::security
