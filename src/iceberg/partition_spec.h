#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/types/value.h"
#include "iceberg/schema.h"

namespace dipper::iceberg {

/// How a partition's value follows from a column's value.
struct Transform {
  enum class Kind : std::uint8_t { Identity, Bucket, Truncate, Year, Month, Day, Hour, Void, Unknown };

  Kind kind = Kind::Identity;
  /// The number of buckets, or the width to truncate to.
  std::int32_t size = 0;
  /// Set only for an unknown transform, which readers must ignore and writers must refuse.
  std::string spelling;

  /// Reads a name such as `bucket[16]`.
  static Transform named(const std::string& name);
  [[nodiscard]] std::string name() const;

  [[nodiscard]] bool takes(const FieldType& source) const;
  /// Whether a greater value never has a smaller result.
  [[nodiscard]] bool keeps_order() const { return kind != Kind::Bucket && kind < Kind::Void; }
  [[nodiscard]] FieldType result_type(const FieldType& source) const;
  /// The transform must take the type. NULL gives NULL.
  [[nodiscard]] Value apply(const FieldType& source, const Value& value) const;
  /// A result as Iceberg prints it, such as `2031-04` for a month.
  [[nodiscard]] std::string human_text(const FieldType& source, const Value& result) const;

  bool operator==(const Transform&) const = default;
};

struct PartitionField {
  /// 0 for a transform of several columns, which is unknown.
  std::int32_t source_id = 0;
  std::int32_t field_id = 0;
  std::string name;
  Transform transform;

  bool operator==(const PartitionField&) const = default;
};

/// The ids of partition fields count on from this one.
inline constexpr std::int32_t kNoPartitionField = 999;

struct PartitionSpec {
  std::int32_t id = 0;
  std::vector<PartitionField> fields;

  /// Also true if every transform is `void`.
  [[nodiscard]] bool is_unpartitioned() const;
};

/// One value for each field of a spec.
using PartitionValues = std::vector<Value>;

}  // namespace dipper::iceberg
