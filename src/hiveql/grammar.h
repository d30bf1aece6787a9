#pragma once

#include <string>
#include <vector>

#include "hiveql/parser.h"
#include "hiveql/statement.h"
#include "hiveql/token_stream.h"

/// The rules that the parser's files share. Each takes its construct from the front of the stream.
namespace dipper::hiveql::grammar {

Type type(TokenStream& tokens, FieldNames names = FieldNames::Lower);

Expr expression(TokenStream& tokens);
/// An expression with no operator outside brackets.
Expr primary(TokenStream& tokens);
/// An expression whose operators bind tighter than any comparison.
Expr arithmetic(TokenStream& tokens);
std::vector<Expr> expressions(TokenStream& tokens);
/// Gives the node its height. Throws LimitExceeded.
Expr make(TokenStream& tokens, Position position, Expr::Node node);
/// A query in brackets, completing `subquery`.
Expr subquery(TokenStream& tokens, Position position, Subquery subquery);

std::vector<SortKey> sort_keys(TokenStream& tokens);
/// What follows OVER.
Window window(TokenStream& tokens);

bool at_query(TokenStream& tokens, std::size_t ahead = 0);
/// A name of one or more parts, with its dots.
std::string database_name(TokenStream& tokens);
TableName table_name(TokenStream& tokens);
/// A table's name, or a path in quotes.
TableName table_or_path(TokenStream& tokens);
std::vector<std::string> bracketed_names(TokenStream& tokens);
Query query(TokenStream& tokens);
/// For a tree that the catalog keeps as text. They throw LimitExceeded if that text could not be read back.
Query stored_query(TokenStream& tokens);
Expr stored_expression(TokenStream& tokens);
std::vector<CommonTable> with_clause(TokenStream& tokens);
/// A FROM clause that comes first, if there is one.
Box<From> leading_from(TokenStream& tokens);
/// The rest of a query after those two.
Query query_body(TokenStream& tokens, std::vector<CommonTable> with, Box<From> source);
Source source(TokenStream& tokens);

/// A query, INSERT, UPDATE, DELETE or MERGE. A WITH clause can come before each, so they begin alike.
Statement query_or_change(TokenStream& tokens);

/// A PARTITION clause, if there is one.
PartitionSpec partition_spec(TokenStream& tokens);
/// What follows ALTER TABLE and the name, if it is about partitions or files.
std::optional<Statement> alter_partitions(TokenStream& tokens, const TableName& table);
/// False unless ROW FORMAT, STORED AS or WITH SERDEPROPERTIES follows.
bool format_clause(TokenStream& tokens, FileFormat& format);
/// SET FILEFORMAT or SET SERDE, if one of them follows.
std::optional<FileFormat> format_change(TokenStream& tokens);

/// A column's name, and the names that lead to a nested field.
std::vector<std::string> column_path(TokenStream& tokens);
/// What follows PARTITIONED BY SPEC or SET PARTITION SPEC.
std::vector<PartitionTransform> partition_transforms(TokenStream& tokens);
/// Throws Unsupported if one of Hive's other clauses for an Iceberg table follows ALTER TABLE and the name.
void refuse_other_iceberg_clauses(TokenStream& tokens);
// These begin after the words EXECUTE, COMPACT and OPTIMIZE.
Statement execute_on_table(TokenStream& tokens, const TableName& table);
OptimizeTable compact(TokenStream& tokens, const TableName& table, PartitionSpec partition);
OptimizeTable optimize(TokenStream& tokens);

/// Such as `('a' = '1', 'b' = '2')`.
Properties properties(TokenStream& tokens);

PipeBody pipe_body(TokenStream& tokens);
/// What stands in the brackets of `pipe_rows`.
PipeRows pipe_rows(TokenStream& tokens);
// These begin after the word PIPE.
CreatePipe create_pipe(TokenStream& tokens);
AlterPipe alter_pipe(TokenStream& tokens);

/// What follows EVERY, in seconds.
std::int64_t period(TokenStream& tokens);

// These begin after the word INDEX.
CreateIndex create_index(TokenStream& tokens);
AlterIndex alter_index(TokenStream& tokens);
DropIndex drop_index(TokenStream& tokens);
ShowIndexes show_indexes(TokenStream& tokens);

/// What follows SHOW, or ALTER and a name, if it is about who may see what.
std::optional<Statement> show_rights(TokenStream& tokens);
std::optional<Statement> alter_rights(TokenStream& tokens, const TableName& object);

// These begin after their first keyword.
Statement grant(TokenStream& tokens, bool revokes);
ApplyChanges apply_changes(TokenStream& tokens);
Statement create(TokenStream& tokens);
Statement drop(TokenStream& tokens);
Statement alter(TokenStream& tokens);
Statement load(TokenStream& tokens);
Statement msck(TokenStream& tokens);
Statement analyze(TokenStream& tokens);
Statement show_partitions(TokenStream& tokens);

/// A function's name, which may have a database's in front.
std::string function_name(TokenStream& tokens);
/// The refusal of anything that would run Java or a script.
Error needs_java(std::string_view what, Position position);

}  // namespace dipper::hiveql::grammar
