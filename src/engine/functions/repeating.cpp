#include "engine/functions/repeating.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"

namespace dipper::engine {
namespace {

/// For an expression that has `times` copies of each of its first `count` operands.
Typed repeat_leading(std::vector<Typed> operands, std::size_t count, std::size_t times, const OperandsUse& use) {
  std::size_t copies = 1;
  for (const Typed& operand : std::span(operands).first(count)) {
    if (is_costly_to_repeat(operand, times)) return with_named(std::move(operands), use);
    copies = std::max(copies, operand.copies * times);
  }
  Typed result = use(std::move(operands));
  result.copies = copies;
  return result;
}

}  // namespace

bool is_costly_to_repeat(const Typed& operand, std::size_t times) {
  constexpr std::size_t kMostCopies = 16;
  constexpr std::size_t kShortBytes = 1000;
  constexpr std::size_t kMostBytes = 16'000;
  if (times < 2 || (operand.constant && operand.sql.size() <= kShortBytes)) return false;
  return (operand.copies > 1 && operand.copies * times > kMostCopies) ||
         (operand.sql.size() > kShortBytes && operand.sql.size() * times > kMostBytes);
}

Typed with_named(std::vector<Typed> operands, const OperandsUse& use) {
  std::vector<Typed*> named;
  std::vector<std::string> fields;
  for (Typed& operand : operands) {
    if (operand.constant && !is_costly_to_repeat(operand, UINT16_MAX)) continue;
    fields.push_back(fmt::format("f{} := {}", fields.size(), operand.sql));
    named.push_back(&operand);
  }
  const std::string packed = join(fields, ", ");
  // One name hides another only if both stand for the same operands.
  const std::string name = fmt::format("named{:x}", std::hash<std::string>()(packed));
  for (std::size_t index = 0; index < named.size(); ++index) {
    *named[index] = {fmt::format("struct_extract({}, 'f{}')", name, index), named[index]->type};
  }
  const Typed body = use(std::move(operands));
  // DuckDB has no `let`, but a lambda over a list of one row does the same.
  return with_stated_type(
      {fmt::format("list_extract(list_transform([struct_pack({})], lambda {}: {}), 1)", packed, name, body.sql),
       body.type});
}

Typed with_repeated(std::vector<Typed> operands, std::size_t times, const OperandsUse& use) {
  const std::size_t count = operands.size();
  return repeat_leading(std::move(operands), count, times, use);
}

Typed with_first_repeated(std::vector<Typed> operands, const OperandsUse& use) {
  const std::size_t others = operands.size() - 1;
  return repeat_leading(std::move(operands), 1, others, use);
}

}  // namespace dipper::engine
