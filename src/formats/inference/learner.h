#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "formats/inference/seen.h"

namespace dipper::formats::json {
class TokenIndex;
}

namespace dipper::formats::connect {
struct Schema;
}

namespace dipper::formats::inference {

/// What a record's value is taken for.
enum class Content : std::uint8_t { Object, Objects };

/// What some values have shown.
struct Findings {
  Content content = Content::Object;
  /// The values, or the payloads of those in Kafka Connect's wrapper.
  Seen value;
  /// The wrappers' schemas.
  Seen schema;
  bool has_wrappers = false;
  /// Whether the values were all that the topic had.
  bool is_whole_topic = false;
};

/// Gathers Findings. Not thread-safe.
class Learner {
 public:
  /// With `keeps_objects`, a place that has held an object is described by its objects alone, and is never a mix.
  explicit Learner(Content content, bool keeps_objects = false);
  ~Learner();

  /// False, and nothing is learnt, if the value has other content.
  bool add(std::string_view value);
  [[nodiscard]] Findings findings() const;

 private:
  bool add_object(std::string_view value);
  bool add_objects(std::string_view value);
  bool add_wrapped(std::string_view schema, std::string_view payload);
  void declare(Seen& seen, const connect::Schema& schema, int depth);
  /// False unless the text is one JSON value.
  bool parse(Seen& seen, std::string_view text, int depth);

  template <typename Value>
  void learn(Seen& seen, Value value, int depth);
  template <typename Value>
  void learn_fields(Seen& seen, Value object, int depth);
  void learn_string(Seen& seen, std::string_view text, int depth);
  bool make_field(Seen& seen, std::string_view key);

  Findings found_;
  bool keeps_objects_;
  std::unique_ptr<json::TokenIndex> index_;
  std::set<std::string, std::less<>> schemas_;
  /// How many more keys may be remembered.
  int room_ = 20'000;
};

}  // namespace dipper::formats::inference
