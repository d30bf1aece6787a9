// The parts of HiveServer2's messages that Dipper reads and writes. Only the numbers and types of fields travel, so one
// struct serves every message of its shape. A union travels as a struct with one field set.
namespace cpp dipper.wire

struct Status {
  1: required i32 code
  3: optional string sql_state
  4: optional i32 error_code
  5: optional string message
}

struct Identifier {
  1: required binary id
  2: required binary secret
}

struct SessionHandle {
  1: required Identifier identifier
}

struct OperationHandle {
  1: required Identifier identifier
  2: required i32 kind
  3: required bool has_rows
  4: optional double rows_written
}

struct StatusReply {
  1: required Status status
}

struct OpenRequest {
  1: required i32 version
  2: optional string user
  4: optional map<string, string> settings
}

struct OpenReply {
  1: required Status status
  2: required i32 version
  3: optional SessionHandle session
  4: map<string, string> settings
}

struct SessionRequest {
  1: required SessionHandle session
}

struct InfoRequest {
  1: required SessionHandle session
  2: required i32 kind
}

struct InfoValue {
  1: optional string text
  6: optional i64 length
}

struct InfoReply {
  1: required Status status
  2: required InfoValue value
}

struct ExecuteRequest {
  1: required SessionHandle session
  2: required string statement
  3: optional map<string, string> settings
  4: optional bool is_async
  5: optional i64 timeout_seconds
}

// Also for databases and functions, which lack the later fields.
struct TablesRequest {
  1: required SessionHandle session
  3: optional string database
  4: optional string name
  5: optional list<string> table_types
}

struct ColumnsRequest {
  1: required SessionHandle session
  3: optional string database
  4: optional string name
  5: optional string column
}

struct OperationReply {
  1: required Status status
  2: optional OperationHandle operation
}

struct OperationRequest {
  1: required OperationHandle operation
  2: optional bool wants_progress
}

struct Progress {
  1: required list<string> headings
  2: required list<list<string>> rows
  3: required double fraction
  4: required i32 state
  5: required string footer
  6: required i64 started
}

struct StateReply {
  1: required Status status
  2: optional i32 state
  3: optional string sql_state
  4: optional i32 error_code
  5: optional string message
  7: optional i64 started
  8: optional i64 ended
  9: optional bool has_rows
  10: optional Progress progress
  11: optional i64 rows_written
}

struct IdReply {
  1: required string id
}

struct Qualifier {
  1: optional i32 number
}

struct Qualifiers {
  1: required map<string, Qualifier> named
}

struct PlainType {
  1: required i32 id
  2: optional Qualifiers qualifiers
}

struct TypeEntry {
  1: required PlainType plain
}

struct ColumnType {
  1: required list<TypeEntry> entries
}

struct ColumnDescription {
  1: required string name
  2: required ColumnType type
  3: required i32 position
}

struct Schema {
  1: required list<ColumnDescription> columns
}

struct SchemaReply {
  1: required Status status
  2: optional Schema schema
}

struct FetchRequest {
  1: required OperationHandle operation
  2: required i32 orientation
  3: required i64 max_rows
  4: optional i16 source
}

// column_sets.cpp writes the reply to a FetchRequest.
