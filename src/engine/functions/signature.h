#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/dialect.h"
#include "engine/typing/typed.h"

namespace dipper::engine {

/// An overload's parameters and result. Every parameter takes NULL. A parameter's first word says what else it takes:
///
/// | Word | Takes | Converts to |
/// |---|---|---|
/// | `string` | any primitive | STRING |
/// | `text`; `binary` | STRING, VARCHAR or CHAR; those or BINARY | |
/// | `int`; `decimal`; `float`; `number` | any integer; DECIMAL; FLOAT; any number | |
/// | `double` | a number or text | DOUBLE |
/// | `date`; `timestamp` | a time or text | DATE; TIMESTAMP |
/// | `time`; `instant` | DATE or TIMESTAMP; TIMESTAMP WITH LOCAL TIME ZONE | |
/// | `boolean`, `interval_year_month`, `interval_day_time`, `array`, `map`, `uniontype` | that kind | |
/// | `primitive`; `any` | what is not nested; anything | |
/// | `zone` | no argument | the name of the connection's time zone |
///
/// The result is a type, `same` for the first argument's type, or another word that the binder replaces.
class Signature {
 public:
  explicit Signature(std::string_view text);

  [[nodiscard]] bool takes(std::span<const Typed> arguments) const;
  /// Converts arguments that `takes` accepted, and fills in the defaults.
  [[nodiscard]] std::vector<Typed> convert(std::vector<Typed> arguments, const Dialect& dialect) const;
  [[nodiscard]] Type result(std::span<const Typed> converted) const;
  /// The signature as users see it, without the parameters that take no argument.
  [[nodiscard]] std::string describe(std::string_view function) const;

 private:
  struct Word;
  struct Parameter {
    std::string_view text;
    /// Null for `zone`.
    const Word* word = nullptr;
    std::optional<Typed> otherwise;
    bool repeats = false;
  };

  static const Word* find_word(std::string_view name);

  std::vector<Parameter> parameters_;
  std::string_view result_;
};

}  // namespace dipper::engine
