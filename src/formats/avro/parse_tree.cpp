#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "common/strings/text.h"
#include "formats/avro/defaults.h"
#include "formats/avro/logical.h"
#include "formats/avro/node.h"
#include "formats/schema/json_text.h"

namespace dipper::formats::avro {
namespace {

std::string short_name(const std::string& name) { return name.substr(name.rfind('.') + 1); }

std::vector<std::string> aliases_of(const Json& json) {
  std::vector<std::string> aliases;
  const Json* list = find_member(json, "aliases");
  for (const Json& alias : list != nullptr ? *list : Json()) {
    if (alias.is_string()) aliases.push_back(short_name(alias));
  }
  return aliases;
}

class Parser {
 public:
  Parser(Tree& tree, Vocabulary vocabulary) : tree_(tree), vocabulary_(vocabulary) {}

  const Node* parse_file(const SchemaFile& file) {
    const JsonText text(file.name.empty() ? "the Avro schema" : "the Avro schema " + excerpt(file.name), file.text);
    text_ = &text;
    const Node* root = parse(text.root(), "");
    // A default may be of a record that was not complete when its field was read.
    for (const auto& [member, value] : std::exchange(defaults_, {})) {
      member->fallback = encode_default(*value, *member->type);
    }
    return root;
  }

 private:
  const Node* parse(const Json& json, const std::string& space) {
    if (json.is_array()) return parse_union(json, space);
    const Json& type = json.is_string() ? json : require(json, "type");
    if (!type.is_string()) return parse(type, space);
    const std::string name = type == "error" ? "record" : type.get<std::string>();
    const auto form = static_cast<Form>(std::ranges::find(kFormNames, name) - kFormNames.begin());
    if (form >= (json.is_string() ? Form::Record : Form::Union)) return find_named(type, space);

    Node& node = tree_.nodes.emplace_back(form);
    constexpr std::array<std::optional<std::uint32_t>, 6> kSizes{0, 1, std::nullopt, std::nullopt, 4, 8};
    if (form <= Form::Double) node.size = kSizes.at(static_cast<std::size_t>(form));
    if (form == Form::Array || form == Form::Map) {
      node.parts = {parse(require(json, form == Form::Array ? "items" : "values"), space)};
    }
    if (form == Form::Record || form == Form::Enum || form == Form::Fixed) parse_named(json, space, node);
    read_logical(json, vocabulary_, node);
    return &node;
  }

  const Node* parse_union(const Json& json, const std::string& space) {
    Node& node = tree_.nodes.emplace_back(Form::Union);
    std::set<std::pair<Form, const Node*>> seen;
    for (const Json& branch : json) {
      const Node* part = node.parts.emplace_back(parse(branch, space));
      if (part->form == Form::Union) throw text_->fault(branch, "a union cannot hold a union");
      if (!seen.emplace(part->form, part->names.empty() ? nullptr : part).second) {
        throw text_->fault(branch, fmt::format("a union cannot hold the same {} twice", part->form_name()));
      }
    }
    if (node.parts.size() == 2 && std::ranges::count(node.parts, Form::Null, &Node::form) == 1) {
      const std::size_t present = node.parts[0]->form == Form::Null ? 1 : 0;
      node.unless_null = node.parts[present];
      node.present_mark = static_cast<char>(2 * present);
    }
    return &node;
  }

  void parse_named(const Json& json, const std::string& outer_space, Node& node) {
    // polars leaves its rows' record without a name.
    const Json& given = require(json, "name");
    std::string name = vocabulary_.is_foreign && given.is_string() ? given.get<std::string>() : name_of(given, "._");
    const std::string space = find_member(json, "namespace") != nullptr ? text_member(json, "namespace") : outer_space;
    if (name.find('.') == std::string::npos && !space.empty()) name = space + "." + name;
    // Two imports may each define the type that they share.
    const auto [known, is_new] = named_.emplace(name, &node);
    if (!is_new && !vocabulary_.is_foreign) {
      throw text_->fault(json["name"], fmt::format("{} is defined twice", excerpt(name)));
    }
    known->second = &node;
    node.full_name = name;
    node.names = aliases_of(json);
    node.names.insert(node.names.begin(), short_name(name));

    if (node.form == Form::Record) {
      return parse_members(require_list(json, "fields"), name.substr(0, name.rfind('.') + 1), node);
    }
    if (node.form == Form::Fixed) {
      const int size = integer_member(json, "size").value_or(-1);
      if (size < 0) throw text_->fault(json, "a fixed needs a 'size'");
      node.size = size;
      return;
    }
    for (const Json& symbol : require_list(json, "symbols")) node.symbols.push_back(name_of(symbol, "_"));
  }

  void parse_members(const Json& fields, std::string_view prefix, Node& node) {
    std::vector<Member> members;
    std::set<std::string> names;
    std::optional<std::uint64_t> size = 0;
    for (const Json& field : fields) {
      const std::string name = name_of(require(field, "name"), "_");
      if (!names.insert(name).second) {
        throw text_->fault(field["name"], fmt::format("two fields are named {}", excerpt(name)));
      }
      const Node* type = parse(require(field, "type"), std::string(trim_end(prefix, ".")));
      members.push_back({name, aliases_of(field), type, {}, integer_member(field, "field-id")});
      size = size && type->size ? std::optional(*size + *type->size) : std::nullopt;
    }
    node.members = std::move(members);
    if (size && *size <= UINT32_MAX) node.size = size;
    for (std::size_t index = 0; index < fields.size(); ++index) {
      if (const Json* value = find_member(fields[index], "default")) {
        defaults_.emplace_back(&node.members[index], value);
      }
    }
  }

  [[nodiscard]] const Node* find_named(const Json& json, const std::string& space) const {
    const std::string name = json;
    for (const std::string& full : {fmt::format("{}.{}", space, name), name}) {
      if (const auto found = named_.find(full); found != named_.end()) return found->second;
    }
    std::vector<std::string> known(kFormNames.begin(), kFormNames.begin() + static_cast<int>(Form::Record));
    for (const auto& [other, node] : named_) known.push_back(other);
    throw Error(ErrorCode::InvalidArgument, text_->fault(json, "there is no type " + excerpt(name)).what(),
                suggest(name, known, "define a named type before its first use"));
  }

  /// A registry has checked its names by its own rules.
  [[nodiscard]] std::string name_of(const Json& json, std::string_view marks) const {
    std::string name = json.is_string() ? json.get<std::string>() : std::string();
    const auto legal = [&](char c) {
      return is_letter(c) || is_digit(c) || (c & 0x80) != 0 || marks.find(c) != std::string_view::npos;
    };
    if (name.empty() || (!vocabulary_.is_foreign && (is_digit(name[0]) || !std::ranges::all_of(name, legal)))) {
      throw text_->fault(json, fmt::format("{} is not a name of letters, digits and '_'", excerpt(name)));
    }
    return name;
  }

  [[nodiscard]] const Json& require(const Json& json, std::string_view key) const {
    if (const Json* member = find_member(json, key)) return *member;
    throw text_->fault(json, fmt::format("an object with '{}' must stand here", key));
  }

  [[nodiscard]] const Json& require_list(const Json& json, std::string_view key) const {
    const Json& list = require(json, key);
    if (!list.is_array()) throw text_->fault(list, fmt::format("'{}' must be an array", key));
    return list;
  }

  Tree& tree_;
  Vocabulary vocabulary_;
  const JsonText* text_ = nullptr;
  std::map<std::string, const Node*> named_;
  std::vector<std::pair<Member*, const Json*>> defaults_;
};

}  // namespace

Tree parse_tree(const SchemaSource& source, Vocabulary vocabulary) {
  Tree tree;
  Parser parser(tree, vocabulary);
  for (const SchemaFile& file : source.files) tree.root = parser.parse_file(file);
  if (vocabulary.omits_length && tree.root == &tree.nodes.back() && tree.root->form == Form::Bytes &&
      !tree.root->column_type) {
    tree.nodes.back().is_whole_value = true;
  }
  return tree;
}

}  // namespace dipper::formats::avro
