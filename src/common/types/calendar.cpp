#include "common/types/calendar.h"

#include "common/error.h"

namespace dipper::calendar {
namespace {

/// The week whose year is that of `deciding_day`.
Week week_of(std::int64_t deciding_day) {
  const int year = Date::of(deciding_day).year;
  return {year, static_cast<int>((deciding_day - Date{year, 1, 1}.days()) / 7) + 1};
}

}  // namespace

Week iso_week(std::int64_t days) { return week_of(days - ((weekday(days) + 6) % 7) + 3); }

Week us_week(std::int64_t days) { return week_of(days - weekday(days) + 6); }

void detail::refuse_time() {
  throw Error(ErrorCode::Overflow, "a date, time or interval is out of range",
              Hint{"they reach 137,000 years from 1970; check whether a number counts seconds or milliseconds"});
}

}  // namespace dipper::calendar
