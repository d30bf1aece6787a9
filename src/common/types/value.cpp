#include "common/types/value.h"

#include <algorithm>
#include <cmath>

#include "common/overloaded.h"

namespace dipper {

std::weak_ordering Value::operator<=>(const Value& other) const {
  if (data_.index() != other.data_.index()) return data_.index() <=> other.data_.index();
  return std::visit(
      Overloaded{
          [&](double number) -> std::weak_ordering {
            if (std::isnan(number) || std::isnan(other.real())) return std::isnan(number) <=> std::isnan(other.real());
            return std::weak_order(number, other.real());
          },
          [&](const Items& mine) -> std::weak_ordering {
            return std::lexicographical_compare_three_way(mine.begin(), mine.end(), other.items().begin(),
                                                          other.items().end());
          },
          [&]<typename T>(const T& mine) -> std::weak_ordering { return mine <=> std::get<T>(other.data_); },
      },
      data_);
}

}  // namespace dipper
