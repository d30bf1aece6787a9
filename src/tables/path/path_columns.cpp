#include "tables/path/path_columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "common/os/parallel.h"
#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "engine/files/format.h"
#include "engine/files/text/sniffing.h"
#include "lake/text/signatures.h"
#include "settings/paths.h"
#include "storage/path.h"
#include "tables/path/united_columns.h"

namespace dipper::tables {
namespace {

/// A format whose files hold their schemas.
struct SchemaFormat {
  std::string_view title;
  std::string_view signature;
  std::string_view suffix;

  [[nodiscard]] std::string serde() const { return std::string(lake::find_storage_format(title)->serdes[0]); }
};

constexpr auto kSchemaFormats = std::to_array<SchemaFormat>(
    {{"Parquet", "PAR1", ".parquet"}, {"ORC", "ORC", ".orc"}, {"Avro", "Obj\x01", ".avro"}});

template <typename Test>
const SchemaFormat* find_schema_format(Test test) {
  const auto* found = std::ranges::find_if(kSchemaFormats, test);
  return found == kSchemaFormats.end() ? nullptr : found;
}

/// Null for text, which may begin with the same letters, as a header `ORCID` does.
const SchemaFormat* schema_format_of(const storage::Reader& file) {
  constexpr std::uint64_t kGlanceBytes = 512;
  std::string start(std::min(file.stamp().size, kGlanceBytes), '\0');
  file.read(0, start);
  if (!lake::begins_as_binary(start)) return nullptr;
  return find_schema_format([&](const SchemaFormat& format) { return start.starts_with(format.signature); });
}

/// What opening one file has shown.
struct OpenedFile {
  /// The format's title. Empty for a file that is blank or damaged.
  std::string_view kind;
  std::vector<Field> columns;
  std::unique_ptr<engine::duck::SniffedText> text;
  std::optional<Error> damage;
};

/// What the sampled files of one format have shown.
struct FormatSample {
  std::size_t files = 0;
  std::string first_path;
  UnitedColumns united;
  engine::duck::TextSample text;
};

class PathSampler {
 public:
  PathSampler(const ReadScope& scope, const PathFiles& found, lake::Definition& table)
      : scope_(scope), found_(found), table_(table) {}

  void run() {
    constexpr std::size_t kOpenFiles = 64;
    constexpr std::uint64_t kLeastBytes = 16 << 10;
    const std::vector<const lake::File*> files = chosen_files();
    const std::uint64_t bytes = settings::kPathSampleBytes.count(table_.properties);
    std::uint64_t left = bytes == 0 ? UINT64_MAX : bytes;
    std::size_t waiting = files.size();
    const std::size_t lanes = std::max(storage::lanes_to(found_.root), scope_.context.instance.database().threads());
    for (std::span rest(files); !rest.empty();) {
      const std::span batch = rest.first(std::min(kOpenFiles, rest.size()));
      rest = rest.subspan(batch.size());
      std::vector<OpenedFile> opened(batch.size());
      in_parallel(batch.size(), lanes, [&](std::size_t index) { opened[index] = open(*batch[index]); });
      for (std::size_t index = 0; index < batch.size(); ++index) {
        // What a small file leaves of its share goes to the later files.
        const std::uint64_t share = std::max(left / waiting--, std::min(kLeastBytes, bytes));
        learn(opened[index], batch[index]->path, share);
        left -= std::min({left, share, batch[index]->stamp.size});
      }
    }
    define();
  }

 private:
  /// A statement that keeps its rows must miss no column, unless the user has set the limit.
  [[nodiscard]] bool is_lifted(const settings::Setting& limit) const {
    return scope_.context.keeps_rows && !limit.is_given(table_.properties);
  }

  /// The first file, the last, and others spread evenly between them.
  [[nodiscard]] std::vector<const lake::File*> chosen_files() const {
    const std::size_t all = found_.files.size();
    const std::size_t most =
        is_lifted(settings::kPathSampleFiles) ? 0 : settings::kPathSampleFiles.count(table_.properties);
    const std::size_t count = most == 0 ? all : std::min(most, all);
    std::vector<const lake::File*> chosen;
    for (std::size_t index = 0; index < count; ++index) {
      chosen.push_back(&found_.files[index * (all - 1) / std::max<std::size_t>(count - 1, 1)]);
    }
    if (count == all) return chosen;
    scope_.context.notice_once()(fmt::format("the columns of {} come from {} of its {} files; SET {}=0 looks at all",
                                             table_.name, count, all, settings::kPathSampleFiles.key));
    return chosen;
  }

  [[nodiscard]] OpenedFile open(const lake::File& file) {
    scope_.context.cancellation.check();
    std::unique_ptr<storage::Reader> reader = found_.snapshot->open(file);
    try {
      const SchemaFormat* format = schema_format_of(*reader);
      if (format == nullptr) return open_text(std::move(reader), file.path);
      std::unique_lock first_call(connecting_);
      if (is_connected_) first_call.unlock();
      OpenedFile opened{format->title, scope_.executor.connection().columns_in(engine::file_format(format->serde()),
                                                                               std::move(reader), file.path)};
      if (first_call) is_connected_ = true;
      return opened;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::BadRecord || table_.keys.empty()) throw;
      return {.damage = error};
    }
  }

  [[nodiscard]] OpenedFile open_text(std::unique_ptr<storage::Reader> reader, const std::string& path) const {
    auto text = std::make_unique<engine::duck::SniffedText>(std::move(reader), path, table_.properties);
    const SchemaFormat* named =
        find_schema_format([&](const SchemaFormat& each) { return path.ends_with(each.suffix); });
    if (named != nullptr && text->is_bare()) {
      throw Error(ErrorCode::BadRecord, fmt::format("{} is not {}", utf8::repair(path), named->title),
                  Hint{"copy the file again, or rename it if it is text"});
    }
    if (text->is_blank()) return {};
    return {.kind = text->is_json() ? "JSON" : "CSV", .text = std::move(text)};
  }

  void learn(OpenedFile& file, const std::string& path, std::uint64_t bytes) {
    if (!damage_) damage_ = file.damage;
    if (file.kind.empty()) return;
    FormatSample& sample = samples_[file.kind];
    if (sample.files++ == 0) sample.first_path = utf8::repair(path);
    if (samples_.size() > 1 && table_.keys.empty()) {
      const auto& [kind, other] = samples_.begin()->first == file.kind ? *samples_.rbegin() : *samples_.begin();
      throw Error(ErrorCode::BadRecord,
                  fmt::format("{} is {}, but {} is {}", other.first_path, kind, sample.first_path, file.kind),
                  Hint{"a pattern such as '*.parquet' chooses the files of one kind"});
    }
    // Only in JSON can a column begin anywhere.
    if (file.kind == "JSON" && is_lifted(settings::kPathSampleBytes)) bytes = UINT64_MAX;
    file.text ? sample.text.add(*file.text, bytes, scope_.context.cancellation)
              : sample.united.add(std::move(file.columns), path);
  }

  void define() {
    if (samples_.empty() && damage_) throw Error(*damage_);
    const auto most = std::ranges::max_element(samples_, {}, [](const auto& each) { return each.second.files; });
    if (most == samples_.end()) return;
    const SchemaFormat* format =
        find_schema_format([&](const SchemaFormat& each) { return each.title == most->first; });
    if (format == nullptr) return most->second.text.define(table_, scope_.context.notice_once());
    table_.serde = format->serde();
    table_.columns = most->second.united.columns();
  }

  const ReadScope& scope_;
  const PathFiles& found_;
  lake::Definition& table_;
  /// The engine takes calls from several threads only after its first.
  std::mutex connecting_;
  bool is_connected_ = false;
  std::map<std::string_view, FormatSample> samples_;
  /// Why the first damaged file could not be read.
  std::optional<Error> damage_;
};

}  // namespace

void infer_columns(const ReadScope& scope, const PathFiles& found, lake::Definition& table) {
  PathSampler(scope, found, table).run();
  if (!table.columns.empty()) return;
  throw Error(ErrorCode::BadRecord, fmt::format("{} has no columns", table.name),
              Hint{"CSV needs a row, and JSON an object with a key"});
}

}  // namespace dipper::tables
