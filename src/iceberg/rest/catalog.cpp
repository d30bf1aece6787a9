#include "iceberg/rest/catalog.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/strings/text.h"

namespace dipper::iceberg::rest {
namespace {

Namespace levels_of(const std::string& space) {
  const std::vector<std::string_view> parts = split(space, '.');
  return {parts.begin(), parts.end()};
}

Json identifier(const Namespace& levels, const std::string& name) { return {{"namespace", levels}, {"name", name}}; }

/// A catalog without nested namespaces, such as AWS Glue, calls a request for one bad.
std::vector<long> missing_statuses(const Namespace& levels) {
  return levels.size() > 1 ? std::vector<long>{400, 404} : std::vector<long>{404};
}

/// The one name that differs from `wanted` at most in letter case, or empty.
std::string only_match(const std::vector<std::string>& names, const std::string& wanted) {
  if (std::ranges::count(names, wanted) > 0) return wanted;
  std::set<std::string> matches;
  for (const std::string& name : names) {
    if (lower(name) == lower(wanted)) matches.insert(name);
  }
  if (matches.size() <= 1) return matches.empty() ? "" : *matches.begin();
  throw Error(ErrorCode::Unsupported,
              fmt::format("the catalog has both {} and {}, which SQL cannot tell apart", excerpt(*matches.begin()),
                          excerpt(*matches.rbegin())),
              Hint{"rename one, or define a table with the properties iceberg.catalog and name"});
}

}  // namespace

std::string Catalog::shown(const std::string& space, const std::string& table) const {
  return fmt::format("`{}{}{}{}{}`", name(), space.empty() ? "" : ".", space, table.empty() ? "" : ".", table);
}

bool Catalog::can_name(const Namespace& levels) {
  const std::string separator = net::unescape_value(client_.separator());
  return std::ranges::none_of(levels, [&](const std::string& level) {
    return trim(level, ".").empty() || level.find('\0') != std::string::npos ||
           level.find(separator) != std::string::npos;
  });
}

std::string Catalog::path_of(const Namespace& levels) {
  Namespace segments;
  for (const std::string& level : levels) segments.push_back(net::escape_segment(level));
  return "namespaces/" + join(segments, client_.separator());
}

std::vector<Namespace> Catalog::children(const Namespace& parent) {
  Request request{"list the namespaces of", shown(join(parent, ".")), "namespaces"};
  if (!parent.empty()) {
    request.query["parent"] = join(parent, net::unescape_value(client_.separator()));
    request.expected = {400, 403, 404};
  }
  std::vector<Namespace> found;
  client_.list(request, "namespaces", [&](const Json& levels) {
    if (!levels.is_array() || !std::ranges::all_of(levels, [](const Json& level) { return level.is_string(); })) {
      throw client_.bad_reply(request);
    }
    auto child = levels.get<Namespace>();
    // Some catalogs pass over `parent`.
    const bool is_child = child.size() == parent.size() + 1 && std::equal(parent.begin(), parent.end(), child.begin());
    if (is_child) found.push_back(std::move(child));
  });
  return found;
}

std::vector<std::string> Catalog::namespaces() {
  constexpr std::size_t kMostNamespaces = 10'000;
  std::vector<Namespace> all = children({});
  std::vector<std::string> names;
  for (std::size_t next = 0; next < all.size(); ++next) {
    if (all.size() > kMostNamespaces) {
      throw Error(ErrorCode::LimitExceeded,
                  fmt::format("the catalog {} has more than {} namespaces", shown(""), kMostNamespaces));
    }
    names.push_back(join(all[next], "."));
    std::ranges::move(children(Namespace(all[next])), std::back_inserter(all));
  }
  return names;
}

std::optional<Catalog::Found> Catalog::load_namespace(const Namespace& levels) {
  if (!can_name(levels)) return std::nullopt;
  const Reply reply = client_.send({.verb = "load the namespace",
                                    .subject = shown(join(levels, ".")),
                                    .path = path_of(levels),
                                    .expected = missing_statuses(levels)});
  if (!reply.is_success()) return std::nullopt;
  return Found{levels, properties_in(reply.json, "properties")};
}

std::optional<Catalog::Found> Catalog::resolve(const std::string& space) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = namespaces_.find(space); known != namespaces_.end()) return known->second;
  std::optional<Found> found = load_namespace(levels_of(space));
  // One level may be in another letter case, or hold dots.
  Namespace levels;
  for (Namespace rest = levels_of(space); !found && !rest.empty();) {
    std::vector<std::string> names;
    for (const Namespace& child : children(levels)) names.push_back(child.back());
    std::string match;
    for (Namespace taken; match.empty() && !rest.empty(); rest.erase(rest.begin())) {
      taken.push_back(rest.front());
      match = only_match(names, join(taken, "."));
    }
    if (match.empty()) return std::nullopt;
    levels.push_back(match);
  }
  if (!found) found = load_namespace(levels);
  if (found) namespaces_.emplace(space, *found);
  return found;
}

std::optional<Properties> Catalog::find_namespace(const std::string& space) {
  const std::optional<Found> found = resolve(space);
  return found ? std::optional(found->properties) : std::nullopt;
}

Namespace Catalog::require_namespace(const std::string& space) {
  if (std::optional<Found> found = resolve(space)) return std::move(found->levels);
  throw Error(ErrorCode::UnknownName, fmt::format("there is no namespace {}", shown(space)),
              Hint{fmt::format("make it with CREATE DATABASE {}.{}", name(), space)});
}

Json Catalog::create(Request request) {
  request.method = "POST";
  request.expected = {409};
  Reply reply = client_.send(request);
  if (!reply.is_success()) throw Error(ErrorCode::AlreadyExists, reply.complaint);
  return std::move(reply.json);
}

void Catalog::create_namespace(const std::string& space, const Properties& properties) {
  Namespace levels = levels_of(space);
  if (!can_name(levels)) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} cannot name a namespace", excerpt(space)));
  }
  if (const auto parent = levels.size() > 1 ? resolve(space.substr(0, space.rfind('.'))) : std::nullopt) {
    levels.erase(levels.begin(), levels.end() - 1);
    levels.insert(levels.begin(), parent->levels.begin(), parent->levels.end());
  }
  create({.verb = "create the namespace",
          .subject = shown(space),
          .path = "namespaces",
          .body = dump({{"namespace", levels}, {"properties", properties}})});
}

void Catalog::drop_namespace(const std::string& space) {
  const std::scoped_lock lock(mutex_);
  client_.send({.verb = "drop the namespace",
                .subject = shown(space),
                .path = path_of(require_namespace(space)),
                .method = "DELETE",
                .expected = {404}});
  namespaces_.erase(space);
}

std::vector<std::string> Catalog::tables_in(const Namespace& levels) {
  const Request request{.verb = "list the tables of",
                        .subject = shown(join(levels, ".")),
                        .path = path_of(levels) + "/tables",
                        .expected = {404}};
  std::vector<std::string> names;
  client_.list(request, "identifiers", [&](const Json& each) {
    if (names.emplace_back(text_in(each, "name")).empty()) throw client_.bad_reply(request);
  });
  return names;
}

std::vector<std::string> Catalog::tables(const std::string& space) {
  const std::optional<Found> found = resolve(space);
  return found ? tables_in(found->levels) : std::vector<std::string>();
}

Catalog::Entry Catalog::load_table(const TableId& id, const Namespace& levels, const std::string& table) {
  if (!can_name(levels) || trim(table, ".").empty()) return {};
  Request request = Table::loading(path_of(levels) + "/tables/" + net::escape_segment(table), shown(id.space, id.name));
  request.expected = missing_statuses(levels);
  const Reply reply = client_.send(request);
  if (!reply.is_success()) return {};
  Entry& known = tables_[id];
  if (known.table && known.levels == levels && known.name == table && known.table->refresh(reply.json)) return known;
  opened_.push_back(
      std::make_shared<Table>(client_, files_, request.path, request.subject, reply.json, /*is_staged=*/false));
  return known = {levels, table, opened_.back()};
}

Catalog::Entry Catalog::find_entry(const TableId& id) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = tables_.find(id); known != tables_.end() && known->second.table) {
    Entry entry = known->second;
    if (!entry.table->is_recent()) entry = load_table(id, entry.levels, entry.name);
    if (entry.table) return entry;
  }
  if (Entry entry = load_table(id, levels_of(id.space), id.name); entry.table) return entry;
  const std::optional<Found> space = resolve(id.space);
  return space ? load_table(id, space->levels, only_match(tables_in(space->levels), id.name)) : Entry();
}

std::shared_ptr<Table> Catalog::find_table(const TableId& id) { return find_entry(id).table; }

Namespace Catalog::place_for(const TableId& id) {
  if (trim(id.name, ".").empty()) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} cannot name a table", excerpt(id.name)));
  }
  return require_namespace(id.space);
}

std::shared_ptr<Table> Catalog::create_table(const TableId& id, const TableMetadata& first, bool is_staged) {
  const Namespace levels = place_for(id);
  Json body{{"name", id.name},
            {"schema", Json::parse(print_schema(first.schema()))},
            {"partition-spec", Json::parse(print_spec(first.spec()))},
            {"stage-create", is_staged},
            {"properties", first.properties}};
  body["properties"]["format-version"] = std::to_string(first.format_version);
  if (!first.location.empty()) body["location"] = first.location;
  const std::string path = path_of(levels) + "/tables";
  const std::string subject = shown(id.space, id.name);
  const Json reply = create({.verb = "create the table", .subject = subject, .path = path, .body = dump(body)});
  const auto table =
      std::make_shared<Table>(client_, files_, path + "/" + net::escape_segment(id.name), subject, reply, is_staged);
  const std::scoped_lock lock(mutex_);
  if (!is_staged) tables_[id] = {levels, id.name, table};
  return opened_.emplace_back(table);
}

void Catalog::register_table(const TableId& id, const std::string& metadata_location) {
  create({.verb = "register the table",
          .subject = shown(id.space, id.name),
          .path = path_of(place_for(id)) + "/register",
          .body = dump({{"name", id.name}, {"metadata-location", metadata_location}})});
}

void Catalog::drop_table(const TableId& id, bool purges) {
  const std::scoped_lock lock(mutex_);
  const Entry entry = find_entry(id);
  if (!entry.table) return;
  tables_.erase(id);
  client_.send({.verb = "drop the table",
                .subject = shown(id.space, id.name),
                .path = path_of(entry.levels) + "/tables/" + net::escape_segment(entry.name),
                .query = {{"purgeRequested", purges ? "true" : "false"}},
                .method = "DELETE",
                .expected = {404}});
}

void Catalog::rename_table(const TableId& from, const TableId& to) {
  const std::scoped_lock lock(mutex_);
  const Entry entry = find_entry(from);
  if (!entry.table) {
    throw Error(ErrorCode::UnknownTable, fmt::format("there is no table {}", shown(from.space, from.name)));
  }
  tables_.erase(from);
  create({.verb = "rename the table",
          .subject = shown(from.space, from.name),
          .path = "tables/rename",
          .body = dump({{"source", identifier(entry.levels, entry.name)},
                        {"destination", identifier(place_for(to), to.name)}})});
}

}  // namespace dipper::iceberg::rest
