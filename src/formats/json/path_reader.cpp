#include "formats/json/path_reader.h"

#include <algorithm>
#include <optional>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "formats/json/member_finder.h"
#include "formats/json/path.h"
#include "formats/text/numbers.h"

namespace dipper::formats::json {
namespace {

/// Some paths that name one value each, merged where they begin alike.
struct PathTree {
  /// False if the path needs the whole document.
  bool add(const Path& path, std::size_t column) {
    constexpr std::size_t kMostLevels = 64;
    std::size_t depth = 0;
    PathTree* node = this;
    for (const Path::Step& step : path.steps()) {
      if (++depth > kMostLevels) return false;
      if (step.key) node = &child(node->members, &PathTree::key, *step.key);
      for (const Path::Index& index : step.indexes) {
        if (!index || ++depth > kMostLevels) return false;
        node = &child(node->elements, &PathTree::position, *index);
      }
    }
    node->columns.push_back(column);
    return node != this;
  }

  template <typename Name>
  static PathTree& child(std::vector<PathTree>& children, Name PathTree::* field, const Name& name) {
    if (const auto found = std::ranges::find(children, name, field); found != children.end()) return *found;
    children.emplace_back().*field = name;
    return children.back();
  }

  /// The tree must not change after that.
  [[nodiscard]] Wanted wanted() const {
    Wanted place{.is_read_whole = !columns.empty(), .position = position};
    for (const PathTree& element : elements) place.elements.push_back(element.wanted());
    if (members.empty()) return place;
    for (const PathTree& member : members) {
      place.filter.add(member.key);
      place.members.push_back(member.wanted());
    }
    place.member_for = [this](TokenIndex::Value written) -> std::size_t {
      const auto member = std::ranges::find(members, written.text(), &PathTree::key);
      return member != members.end() ? member - members.begin() : Wanted::kNoMember;
    };
    return place;
  }

  /// The step that leads here.
  std::string key;
  std::size_t position = 0;
  /// The paths that end here.
  std::vector<std::size_t> columns;
  std::vector<PathTree> members;
  std::vector<PathTree> elements;
};

class PathDecoder final : public Decoder {
 public:
  explicit PathDecoder(const std::vector<PathSpec>& specs) {
    bool has_tree = true;
    for (const PathSpec& spec : specs) {
      paths_.push_back(spec.is_key ? Path::of_key(spec.text) : Path(spec.text));
      has_tree = has_tree && tree_.add(paths_.back(), paths_.size() - 1);
    }
    if (has_tree) finder_.emplace(wanted_ = tree_.wanted(), TokenIndex::Check::Everything);
  }

  std::size_t decode_run(std::span<const std::string_view> values, Targets targets, std::size_t row,
                         std::vector<Fault>& /*faults*/) override {
    if (!finder_) {
      parse(values[0], targets, row);
      return 1;
    }
    const std::size_t size = finder_->find(values);
    read_run(tree_, wanted_, targets, row);
    const std::size_t used = std::popcount(finder_->good());
    for (std::size_t record = 0; used < size && record < size; ++record) {
      if (!finder_->is_good(record)) parse(values[record], targets, row + record);
    }
    finder_->note_used(used);
    return size;
  }

 private:
  void decode_columns(std::string_view value, Targets targets, std::size_t row, std::vector<Fault>& faults) override {
    decode_run({&value, 1}, targets, row, faults);
  }

  void read_run(const PathTree& node, const Wanted& wanted, Targets targets, std::size_t first_row) {
    for (const std::size_t column : node.columns) read_column(wanted, *targets[column], first_row);
    if (!node.members.empty()) {
      finder_->for_each_good([&](std::size_t record) {
        // A key of an array gathers from all of its elements.
        if (finder_->value(record, wanted).is_array()) finder_->reject(record);
      });
    }
    for (std::size_t index = 0; index < node.members.size(); ++index) {
      read_run(node.members[index], wanted.members[index], targets, first_row);
    }
    for (std::size_t index = 0; index < node.elements.size(); ++index) {
      read_run(node.elements[index], wanted.elements[index], targets, first_row);
    }
  }

  void read_column(const Wanted& wanted, ColumnWriter& column, std::size_t first_row) {
    const auto copy_plain = [&column, first_row](std::size_t record, std::string_view written) {
      if (store_plain<Kind::String>(written, column, first_row + record)) return true;
      if (short_digits(written) < 0) return false;
      column.set_padded_text(first_row + record, written);
      return true;
    };
    finder_->for_each_plain(wanted, copy_plain, [&](std::size_t record) __attribute__((noinline)) {
      set(column, first_row + record,
          wanted.slot[record] != 0 ? text_for(finder_->value(record, wanted)) : std::nullopt);
    });
  }

  /// As `text_of`. It lives until the next call.
  std::optional<std::string_view> text_for(TokenIndex::Value value) {
    if (value.is_string()) return value.text();
    const std::string_view source = value.source();
    if (source[0] == 'n') return std::nullopt;
    if (is_letter(source[0]) || std::ranges::all_of(source, is_digit)) return source;
    const bool is_fraction = !value.is_object() && !value.is_array() && source.find('.') != std::string_view::npos;
    return text_ = is_fraction ? double_text(*parse_double(source)) : *text_of(*parse_document(source));
  }

  void parse(std::string_view value, Targets targets, std::size_t row) {
    const auto root = simdjson::validate_utf8(value) ? parse_document(value) : parse_document(utf8::repair(value));
    reopen_all(targets, row);
    for (std::size_t column = 0; column < paths_.size(); ++column) {
      set(*targets[column], row, root ? paths_[column].find(*root) : std::nullopt);
    }
  }

  static void set(ColumnWriter& column, std::size_t row, std::optional<std::string_view> text) {
    text ? column.set_text(row, *text) : column.set_null(row);
  }

  std::vector<Path> paths_;
  PathTree tree_;
  Wanted wanted_;
  /// Empty if a path needs the whole document.
  std::optional<MemberFinder> finder_;
  std::string text_;
};

}  // namespace

std::unique_ptr<Decoder> make_path_decoder(const std::vector<PathSpec>& paths) {
  return std::make_unique<PathDecoder>(paths);
}

}  // namespace dipper::formats::json
