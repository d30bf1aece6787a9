#include "server/postgres/catalog_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "common/strings/text.h"

namespace dipper::server::postgres {
namespace {

constexpr std::string_view kBaseTables = R"(
  CREATE TABLE databases (oid BIGINT, name TEXT);
  CREATE TABLE relations (oid BIGINT, database BIGINT, name TEXT, kind TEXT, remark TEXT, query TEXT);
  CREATE TABLE attributes (relation BIGINT, number SMALLINT, name TEXT, type BIGINT, modifier INT, remark TEXT);
  CREATE TABLE types (oid BIGINT, name TEXT, sql_name TEXT, size SMALLINT);
  CREATE TABLE parameters (name TEXT, value TEXT);
  CREATE TYPE name AS TEXT; CREATE TYPE regclass AS BIGINT; CREATE TYPE regtype AS BIGINT;
  CREATE TYPE regproc AS TEXT; CREATE TYPE regnamespace AS BIGINT;
  CREATE MACRO regexp_full_match(t, p) AS regexp_matches(t, p);
  CREATE MACRO "~~"(t, p) AS like_escape(t, p, '\'); CREATE MACRO "!~~"(t, p) AS not_like_escape(t, p, '\');
  CREATE MACRO "~~*"(t, p) AS ilike_escape(t, p, '\'))";

struct Definition {
  /// A macro has its parameters, and may have other names with `|` between.
  std::string_view name;
  /// A macro's expression, a view's SELECT, or the columns of a table that is always empty.
  std::string_view body;
};

/// Each uses only those before it. The owner of everything has the oid 10, and `pg_catalog` has 11.
constexpr auto kDefinitions = std::to_array<Definition>({
    {"current_setting(n_)", "(SELECT value FROM parameters WHERE name = lower(n_))"},
    {"current_database|current_schema|current_catalog()", "current_setting('search_path')"},
    {"current_user|session_user()", "current_setting('session_authorization')"},
    {"current_schemas(system_)", "CASE WHEN system_ THEN ['pg_catalog', current_schema()] ELSE [current_schema()] END"},
    {"version()", "'PostgreSQL 16.0 (Dipper " DIPPER_VERSION ")'"},
    {"pg_backend_pid()", "0"},
    {"pg_is_in_recovery()", "false"},
    {"pg_get_userbyid(id_)", "current_setting('session_authorization')"},
    {"pg_encoding_to_char(id_)", "'UTF8'"},
    {"pg_type_is_visible|pg_function_is_visible(id_)", "true"},
    {"pg_relation_is_publishable(id_)", "false"},
    {"has_table_privilege|has_schema_privilege|has_database_privilege|has_any_column_privilege(a_, b_, c_ := NULL)",
     "true"},
    {"pg_get_expr|pg_get_constraintdef|pg_get_indexdef|pg_get_triggerdef|pg_get_ruledef|pg_get_serial_sequence|"
     "pg_get_partkeydef|pg_get_statisticsobjdef_columns|shobj_description(a_, b_ := NULL, c_ := NULL)",
     "NULL::TEXT"},
    {"pg_table_size|pg_relation_size|pg_total_relation_size(id_)", "NULL::BIGINT"},
    {"pg_size_pretty(size_)", "size_::TEXT"},
    // psql takes this table's alias, s, for its column.
    {"generate_series(first_, last_)", "TABLE SELECT range s FROM range(first_, last_ + 1)"},
    {"array_upper(list_, depth_)", "len(list_)"},
    {"format_type(id_, mod_)",
     "(SELECT sql_name FROM types WHERE oid = id_) || CASE WHEN coalesce(mod_, -1) < 0 THEN '' WHEN id_ = 1700 "
     "THEN format('({},{})', (mod_ - 4) >> 16, (mod_ - 4) & 65535) ELSE format('({})', mod_ - 4) END"},
    {"pg_table_is_visible(id_)",
     "id_ IN (SELECT r_.oid FROM relations r_ JOIN databases d_ ON d_.oid = r_.database WHERE d_.name = "
     "current_schema())"},
    {"to_regclass(n_)",
     "CASE WHEN n_ IN ('pg_class', 'pg_catalog.pg_class') THEN 1259 ELSE "
     "(SELECT r_.oid FROM relations r_ JOIN databases d_ ON d_.oid = r_.database WHERE d_.name || '.' || r_.name "
     "IN (replace(n_, '\"', ''), current_schema() || '.' || replace(n_, '\"', ''))) END"},
    {"pg_get_viewdef(id_, pretty_ := NULL)", "(SELECT query FROM relations r_ WHERE r_.oid = id_)"},
    {"obj_description(id_, catalog_ := NULL)", "(SELECT remark FROM relations r_ WHERE r_.oid = id_)"},
    {"col_description(id_, n_)", "(SELECT remark FROM attributes a_ WHERE a_.relation = id_ AND a_.number = n_)"},

    {"pg_namespace",
     "SELECT oid, name nspname, 10 nspowner, NULL::TEXT[] nspacl FROM (FROM databases UNION ALL VALUES (11, "
     "'pg_catalog'))"},
    {"pg_database",
     "SELECT oid, name datname, 10 datdba, 6 AS encoding, 'c' datlocprovider, 'C' datcollate, 'C' datctype, "
     "NULL::TEXT daticulocale, NULL::TEXT daticurules, false datistemplate, true datallowconn, -1 datconnlimit, "
     "0 dattablespace, NULL::TEXT[] datacl FROM databases"},
    {"pg_class",
     "SELECT oid, name relname, database relnamespace, 0 reltype, 0 reloftype, 10 relowner, 0 relam, 0 reltablespace, "
     "0 relpages, -1::REAL reltuples, 0 reltoastrelid, false relhasindex, 'p' relpersistence, kind relkind, "
     "0 relchecks, false relhasrules, false relhastriggers, false relhassubclass, false relrowsecurity, "
     "false relforcerowsecurity, 'd' relreplident, false relispartition, NULL::TEXT[] relacl, NULL::TEXT[] reloptions, "
     "NULL::TEXT relpartbound, 1259 tableoid FROM relations"},
    {"pg_attribute",
     "SELECT relation attrelid, a.name attname, type atttypid, size attlen, number attnum, modifier atttypmod, "
     "0 attndims, false attnotnull, false atthasdef, '' attidentity, '' attgenerated, false attisdropped, "
     "true attislocal, 0 attcollation, 'p' attstorage, '' attcompression, -1 attstattarget, NULL::TEXT[] attacl, "
     "NULL::TEXT[] attoptions FROM attributes a JOIN types t ON t.oid = type"},
    {"pg_type",
     "SELECT oid, name typname, 11 typnamespace, 10 typowner, size typlen, 'b' typtype, 'U' typcategory, ',' typdelim, "
     "0 typrelid, 0 typelem, 0 typarray, name || 'in' typinput, false typnotnull, 0 typbasetype, -1 typtypmod, "
     "0 typndims, 0 typcollation, NULL::TEXT typdefault FROM types"},
    {"pg_description",
     "SELECT * FROM (SELECT oid objoid, 1259 classoid, 0 objsubid, remark description FROM relations "
     "UNION ALL SELECT relation, 1259, number, remark FROM attributes) WHERE description IS NOT NULL"},
    {"pg_settings", "SELECT name, value setting FROM parameters UNION ALL VALUES ('max_index_keys', '32')"},
    {"pg_roles", "SELECT 10 oid, current_user() rolname, false rolsuper, true rolcanlogin"},
    {"pg_user", "SELECT 10 usesysid, current_user() usename, false usesuper"},
    {"pg_tables",
     "SELECT d.name schemaname, r.name tablename, current_user() tableowner "
     "FROM relations r JOIN databases d ON d.oid = r.database WHERE kind = 'r'"},
    {"pg_views",
     "SELECT d.name schemaname, r.name viewname, current_user() viewowner, query definition "
     "FROM relations r JOIN databases d ON d.oid = r.database WHERE kind = 'v'"},
    {"information_schemata", "SELECT current_database() catalog_name, name schema_name FROM databases"},
    {"information_tables",
     "SELECT current_database() table_catalog, d.name table_schema, r.name table_name, "
     "if(kind = 'v', 'VIEW', 'BASE TABLE') table_type FROM relations r JOIN databases d ON d.oid = r.database"},
    {"information_columns",
     "SELECT current_database() table_catalog, d.name table_schema, r.name table_name, a.name column_name, "
     "number::INT ordinal_position, NULL::TEXT column_default, 'YES' is_nullable, sql_name data_type, t.name udt_name, "
     "if(type IN (1042, 1043), modifier - 4, NULL) character_maximum_length, "
     "if(type = 1700, (modifier - 4) >> 16, NULL) numeric_precision, if(type = 1700, (modifier - 4) & 65535, NULL) "
     "numeric_scale FROM attributes a JOIN types t ON t.oid = type JOIN relations r ON r.oid = relation "
     "JOIN databases d ON d.oid = r.database"},
    {"information__pg_expandarray(list_)", "unnest(list_transform(list_, lambda x, n: {'x': x, 'n': n}))"},

    {"pg_am", "oid BIGINT, amname TEXT"},
    {"pg_attrdef", "oid BIGINT, adrelid BIGINT, adnum SMALLINT, adbin TEXT"},
    {"pg_collation", "oid BIGINT, collname TEXT, collnamespace BIGINT"},
    {"pg_constraint",
     "oid BIGINT, conname TEXT, connamespace BIGINT, contype TEXT, condeferrable BOOL, condeferred BOOL, "
     "conrelid BIGINT, contypid BIGINT, conindid BIGINT, conparentid BIGINT, confrelid BIGINT, confupdtype TEXT, "
     "confdeltype TEXT, conkey SMALLINT[], confkey SMALLINT[], conbin TEXT"},
    {"pg_enum", "oid BIGINT, enumtypid BIGINT, enumsortorder REAL, enumlabel TEXT"},
    {"pg_index",
     "indexrelid BIGINT, indrelid BIGINT, indnatts SMALLINT, indnkeyatts SMALLINT, indisunique BOOL, "
     "indisprimary BOOL, indisclustered BOOL, indisvalid BOOL, indkey SMALLINT[], indoption SMALLINT[], "
     "indexprs TEXT, indpred TEXT"},
    {"pg_inherits", "inhrelid BIGINT, inhparent BIGINT, inhseqno INT, inhdetachpending BOOL"},
    {"pg_policy",
     "oid BIGINT, polname TEXT, polrelid BIGINT, polcmd TEXT, polpermissive BOOL, polroles BIGINT[], polqual TEXT, "
     "polwithcheck TEXT"},
    {"pg_proc", "oid BIGINT, proname TEXT, pronamespace BIGINT, prokind TEXT, prorettype BIGINT, proretset BOOL"},
    {"pg_publication", "oid BIGINT, pubname TEXT, puballtables BOOL"},
    {"pg_publication_namespace", "pnpubid BIGINT, pnnspid BIGINT"},
    {"pg_publication_rel", "prpubid BIGINT, prrelid BIGINT, prqual TEXT, prattrs SMALLINT[]"},
    {"pg_rewrite", "oid BIGINT, rulename TEXT, ev_class BIGINT, ev_enabled TEXT"},
    {"pg_statistic_ext",
     "oid BIGINT, stxrelid BIGINT, stxname TEXT, stxnamespace BIGINT, stxstattarget INT, stxkind TEXT[]"},
    {"pg_tablespace", "oid BIGINT, spcname TEXT"},
});

std::vector<std::string_view> names_of(const Definition& definition) {
  return split(definition.name.substr(0, definition.name.find('(')), '|');
}

std::string creation(std::string_view name, const Definition& definition) {
  if (const std::size_t bracket = definition.name.find('('); bracket != std::string_view::npos) {
    return fmt::format("CREATE MACRO \"{}\"{} AS {}", name, definition.name.substr(bracket), definition.body);
  }
  return definition.body.starts_with("SELECT") ? fmt::format("CREATE VIEW {} AS {}", name, definition.body)
                                               : fmt::format("CREATE TABLE {} ({})", name, definition.body);
}

}  // namespace

bool is_in_catalog(std::string_view name) {
  return std::ranges::any_of(kDefinitions,
                             [&](const Definition& each) { return std::ranges::count(names_of(each), name) > 0; });
}

CatalogSetup catalog_setup(const std::string& select) {
  std::string needed;
  for (const Definition& definition : kDefinitions | std::views::reverse) {
    for (const std::string_view name : names_of(definition)) {
      if (select.find(name) == std::string::npos && needed.find(name) == std::string::npos) continue;
      needed = fmt::format(";\n{}{}", creation(name, definition), needed);
    }
  }
  const bool needs_columns = needed.find("attributes") != std::string::npos;
  return {std::string(kBaseTables) + needed, needs_columns || needed.find("relations") != std::string::npos,
          needs_columns};
}

}  // namespace dipper::server::postgres
