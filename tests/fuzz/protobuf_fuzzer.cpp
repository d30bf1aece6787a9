// Protobuf values, under schemas that have every type between them.
#include "formats/protobuf/protobuf.h"
#include "schema_tables.h"

namespace dipper::fuzz {
namespace {

const SchemaTables& protobuf_tables() {
  static const SchemaTables kTables = [] {
    SchemaTables tables(formats::protobuf::parse);
    tables.add(R"(syntax="proto3"; message R { enum E { c=0; ab=1; } bool b=1; int32 i=2; sint64 l=3; uint64 u=4;
      fixed32 x=5; sfixed64 z=6; float f=7; optional double d=8; string s=9; bytes y=10; E e=300; })");
    tables.add(R"(syntax="proto3"; import "google/protobuf/timestamp.proto"; import "google/protobuf/duration.proto";
      import "google/protobuf/wrappers.proto"; import "google/type/date.proto"; import "confluent/type/decimal.proto";
      message R { google.protobuf.Timestamp t=1; google.protobuf.Duration u=2; google.type.Date day=3;
      confluent.type.Decimal d=4; google.protobuf.Int64Value l=5; repeated google.protobuf.StringValue s=6; })");
    tables.add(R"(syntax="proto3"; message R { message P { double x=1; repeated string s=2; R inner=3; }
      repeated sint32 packed=1; repeated fixed64 wide=2; repeated P list=3; map<string,P> m=4; map<int32,bool> k=5;
      P p=6; oneof o { string text=7; P part=8; int64 number=9; } })");
    tables.add(R"(syntax="proto2"; message R { enum E { c=3; ab=4; } optional int32 i=1 [default=7];
      optional group G=2 { optional string s=3 [default="x"]; repeated group H=4 { required bool b=5; } }
      repeated E e=6; optional E one=7; })");
    tables.add_versions(R"(syntax="proto3"; message A { int32 old=1; string gone=2; message N { bytes y=1; } }
        message B { repeated int64 l=1; A a=2; })",
                        R"(syntax="proto3"; message A { int64 renamed=1; double added=3; }
        message B { repeated int64 l=1; A a=2; })");
    return tables;
  }();
  return kTables;
}

std::vector<std::string> protobuf_seeds() { return protobuf_tables().seeds(); }
void parse_protobuf(std::string_view input) { protobuf_tables().check(input); }

const Target kProtobuf("protobuf", protobuf_seeds, parse_protobuf);

}  // namespace
}  // namespace dipper::fuzz
