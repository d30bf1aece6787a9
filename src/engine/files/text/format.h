#pragma once

#include "engine/files/format.h"
#include "formats/format.h"

namespace dipper::engine::duck {

inline constexpr const char* kTextScan = "text_table";

const FileFormat& text_format();

// The declarations below are for use within this folder only.
void register_text_scan(duckdb::ExtensionLoader& loader);
const FilePlan& text_plan(const duckdb::FunctionData& data);

/// The format of a text table's lines. Thread-safe.
struct TextOptions {
  /// Throws Error.
  explicit TextOptions(const lake::Definition& table);

  std::unique_ptr<formats::Format> line_format;
  std::int64_t header_lines;
  std::int64_t footer_lines;
};

}  // namespace dipper::engine::duck
