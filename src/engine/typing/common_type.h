#pragma once

#include <optional>
#include <span>

#include "common/types/type.h"
#include "engine/typing/typed.h"

/// Hive's rules for the common type of two values. Each rule returns empty if there is no common type.
namespace dipper::engine {

/// The narrowest DECIMAL that holds every value of an integer or DECIMAL type.
Type decimal_for(const Type& exact);
/// As `decimal_for`, but an integer literal counts only its digits.
Type decimal_for(const Typed& exact);

/// The rule for a condition's branches and an array's elements. Text and another type give STRING.
std::optional<Type> common_type(const Type& left, const Type& right);
/// The rule for a set operation, where text combines only with text.
std::optional<Type> union_type(const Type& left, const Type& right);
/// The rule for a comparison. Text and a time give the time's type. Text and a number give DOUBLE.
std::optional<Type> comparison_type(const Type& left, const Type& right);

using TypeRule = std::optional<Type> (*)(const Type&, const Type&);
/// The common type of all the operands under `rule`. Throws WrongType.
Type meet(std::span<const Typed> operands, TypeRule rule = common_type);
/// As `meet`, but beside a DECIMAL an integer literal counts only its digits.
Type meet_narrowly(std::span<const Typed> operands, TypeRule rule = common_type);

/// Adds a DECIMAL's spare digits to its precision. Returns any other type unchanged.
Type widened(Type type);
/// Returns `narrow`, whose spare digits become the extra digits that `wide` has before the point.
Type with_spare_digits(Type narrow, const Type& wide);

}  // namespace dipper::engine
