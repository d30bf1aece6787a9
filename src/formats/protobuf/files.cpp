#include "formats/protobuf/files.h"

#include <absl/log/globals.h>
#include <fmt/format.h>
#include <google/protobuf/compiler/parser.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "common/error.h"
#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "formats/text/base64.h"

namespace dipper::formats::protobuf {
namespace {

namespace pb = google::protobuf;

struct BuiltIn {
  std::string_view name;
  std::string_view text;
};

/// Serializers register no reference for these. Only their names and field numbers matter.
constexpr auto kBuiltIn = std::to_array<BuiltIn>({
    {"confluent/meta.proto", R"(syntax = "proto3"; package confluent; import "google/protobuf/descriptor.proto";
       message Meta { string doc = 1; map<string, string> params = 2; repeated string tags = 3; }
       extend google.protobuf.FileOptions { Meta file_meta = 1088; }
       extend google.protobuf.MessageOptions { Meta message_meta = 1088; }
       extend google.protobuf.FieldOptions { Meta field_meta = 1088; }
       extend google.protobuf.EnumOptions { Meta enum_meta = 1088; }
       extend google.protobuf.EnumValueOptions { Meta enum_value_meta = 1088; })"},
    {"confluent/type/decimal.proto",
     R"(syntax = "proto3"; package confluent.type; message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; })"},
    {"google/type/date.proto",
     R"(syntax = "proto3"; package google.type; message Date { int32 year = 1; int32 month = 2; int32 day = 3; })"},
    {"google/type/latlng.proto",
     R"(syntax = "proto3"; package google.type; message LatLng { double latitude = 1; double longitude = 2; })"},
    {"google/type/money.proto",
     R"(syntax = "proto3"; package google.type; message Money { string currency_code = 1; int64 units = 2; int32 nanos = 3; })"},
    {"google/type/timeofday.proto", R"(syntax = "proto3"; package google.type;
       message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3; int32 nanos = 4; })"},
});

const FileDescriptor* find_standard(const std::string& name) {
  return name.starts_with("google/protobuf/") ? pb::DescriptorPool::generated_pool()->FindFileByName(name) : nullptr;
}

/// Keeps the first fault that the parser or the linker reports in one file.
class Faults final : public pb::io::ErrorCollector, public pb::DescriptorPool::ErrorCollector {
 public:
  void RecordError(int line, int column, absl::string_view message) override {
    if (!first_.empty()) return;
    first_ = fmt::format("{}: {}", line < 0 ? "" : fmt::format(" at line {}, column {}", line + 1, column + 1),
                         utf8::repair(message.substr(0, 500)));
  }

  void RecordError(absl::string_view /*file*/, absl::string_view /*element*/, const pb::Message* part,
                   ErrorLocation where, absl::string_view message) override {
    int line = -1;
    int column = 0;
    places.Find(part, where, &line, &column);
    RecordError(line, column, message);
  }

  [[nodiscard]] Error error(const std::string& file) const {
    return {ErrorCode::InvalidArgument, fmt::format("the Protobuf schema {} is invalid{}", excerpt(file), first_)};
  }

  pb::compiler::SourceLocationTable places;

 private:
  std::string first_;
};

class Builder {
 public:
  Builder(pb::DescriptorPool& pool, Files::Finder find) : pool_(pool), find_(std::move(find)) {
    // The library would print its warnings, such as that of a file without `syntax`.
    absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);
  }

  const FileDescriptor* build(const std::string& name) {
    constexpr std::size_t kMaxFiles = 500;
    if (const FileDescriptor* built = pool_.FindFileByName(name)) return built;
    if (!begun_.insert(name).second || begun_.size() > kMaxFiles) {
      throw Error(
          ErrorCode::InvalidArgument,
          fmt::format("the Protobuf schema {} imports itself, or is one of over {} imports", excerpt(name), kMaxFiles));
    }
    Faults faults;
    pb::FileDescriptorProto file;
    read(name, file, faults);
    file.set_name(name);
    for (const std::string& import : file.dependency()) build(import);
    const FileDescriptor* built = pool_.BuildFileCollectingErrors(file, &faults);
    if (built == nullptr) throw faults.error(name);
    return built;
  }

 private:
  void read(const std::string& name, pb::FileDescriptorProto& file, Faults& faults) {
    if (const FileDescriptor* standard = find_standard(name)) return standard->CopyTo(&file);
    const auto* built_in = std::ranges::find(kBuiltIn, name, &BuiltIn::name);
    std::optional<std::string> text = built_in != kBuiltIn.end() ? std::string(built_in->text) : find_(name);
    if (!text) {
      throw Error(
          ErrorCode::InvalidArgument, fmt::format("the Protobuf schema imports {}, which is missing", excerpt(name)),
          Hint{"an import is looked for among a registry's references, or from the folder of the schema's URL"});
    }
    if (const auto bytes = decode_base64(*text); bytes && file.ParseFromString(*bytes)) return;
    file.Clear();
    // The library ends a comment only at a line feed.
    if (text->find('\n') == std::string::npos) std::ranges::replace(*text, '\r', '\n');
    pb::io::ArrayInputStream input(text->data(), static_cast<int>(text->size()));
    pb::io::Tokenizer tokens(&input, &faults);
    pb::compiler::Parser parser;
    parser.RecordErrorsTo(&faults);
    parser.RecordSourceLocationsTo(&faults.places);
    if (!parser.Parse(&tokens, &file)) throw faults.error(name);
  }

  pb::DescriptorPool& pool_;
  Files::Finder find_;
  std::set<std::string> begun_;
};

void add_source(const FileDescriptor& file, std::vector<SchemaFile>& files) {
  SchemaFile source{std::string(file.name()), file.DebugString()};
  for (int index = 0; index < file.dependency_count(); ++index) {
    const std::string name(file.dependency(index)->name());
    if (find_standard(name) != nullptr || std::ranges::count(kBuiltIn, name, &BuiltIn::name) > 0) continue;
    if (std::ranges::count(files, name, &SchemaFile::name) == 0) add_source(*file.dependency(index), files);
    source.imports.push_back(name);
  }
  files.push_back(std::move(source));
}

}  // namespace

Files::Files(const std::string& name, Finder find)
    : pool_(std::make_shared<pb::DescriptorPool>()), main_(Builder(*pool_, std::move(find)).build(name)) {}

Files Files::from_descriptor_set(const std::string& bytes, const std::string& message) {
  pb::FileDescriptorSet set;
  if (!set.ParseFromString(bytes) || set.file().empty()) {
    throw Error(ErrorCode::InvalidArgument, "the Protobuf schema is not a descriptor set",
                Hint{"make one with protoc --include_imports --descriptor_set_out, or name a text file *.proto"});
  }
  std::map<std::string, std::string> files;
  std::string main = set.file().rbegin()->name();
  for (const pb::FileDescriptorProto& file : set.file()) {
    files[file.name()] = encode_base64(file.SerializeAsString());
    for (const pb::DescriptorProto& type : file.message_type()) {
      if (message == type.name() || message == file.package() + "." + type.name()) main = file.name();
    }
  }
  return {main,
          [&](const std::string& name) { return files.contains(name) ? std::optional(files[name]) : std::nullopt; }};
}

SchemaSource Files::source() const {
  SchemaSource source{SchemaKind::Protobuf};
  add_source(*main_, source.files);
  return source;
}

}  // namespace dipper::formats::protobuf
