#pragma once

#include <optional>
#include <span>

#include "common/types/type.h"
#include "engine/typing/typed.h"

/// Hive's rules for the type in which two values meet. Each is empty if they cannot.
namespace dipper::engine {

/// The narrowest DECIMAL that holds every value of an integer or DECIMAL type.
Type decimal_for(const Type& exact);
/// As `decimal_for`, but an integer literal counts only its digits.
Type decimal_for(const Typed& exact);

/// For the branches of a condition and the elements of an array. Text and another type meet as STRING.
std::optional<Type> common_type(const Type& left, const Type& right);
/// For a set operation, where text meets only text.
std::optional<Type> union_type(const Type& left, const Type& right);
/// For a comparison. Text meets a time as that time, and a number as DOUBLE.
std::optional<Type> comparison_type(const Type& left, const Type& right);

using TypeRule = std::optional<Type> (*)(const Type&, const Type&);
/// The type in which all the operands meet by a rule. Throws WrongType.
Type meet(std::span<const Typed> operands, TypeRule rule = common_type);
/// As `meet`, but beside a DECIMAL an integer literal counts only its digits.
Type meet_narrowly(std::span<const Typed> operands, TypeRule rule = common_type);

/// A DECIMAL with its spare digits counted. Any other type is left as it is.
Type widened(Type type);
/// `narrow`, with the digits that `wide` has beyond it before the point as its spare ones.
Type with_spare_digits(Type narrow, const Type& wide);

}  // namespace dipper::engine
