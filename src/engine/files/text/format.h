#pragma once

#include "engine/files/format.h"
#include "formats/format.h"

namespace dipper::engine::duck {

inline constexpr const char* kTextScan = "text_table";

const FileFormat& text_format();

// The parts of the format, for its own folder.
void register_text_scan(duckdb::ExtensionLoader& loader);
const FilePlan& text_plan(const duckdb::FunctionData& data);

/// How a text table's lines are spelled. Thread-safe.
struct TextOptions {
  /// Throws Error.
  explicit TextOptions(const lake::Definition& table);

  std::unique_ptr<formats::Format> line_format;
  std::int64_t header_lines;
  std::int64_t footer_lines;
};

}  // namespace dipper::engine::duck
