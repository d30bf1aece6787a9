// Avro's container files and SequenceFiles, whole and in two ranges.
#include "formats/avro/container_file.h"
#include "lake/containers/avro_file.h"
#include "lake/containers/sequence_file.h"
#include "target.h"

namespace dipper::fuzz {
namespace {

class BytesAsFile final : public storage::Reader {
 public:
  explicit BytesAsFile(std::string_view bytes) : bytes_(bytes) {}

  [[nodiscard]] storage::Stamp stamp() const override { return {.size = bytes_.size()}; }
  void read(std::uint64_t offset, std::span<char> bytes) const override {
    require(bytes_.copy(bytes.data(), bytes.size(), offset) == bytes.size(), "a read stays within the file");
  }

 private:
  std::string_view bytes_;
};

std::string contents_of(std::string_view file, lake::SyncRange range) {
  const auto open = [&] { return std::make_unique<BytesAsFile>(file); };
  std::string contents;
  if (file.starts_with("SEQ")) {
    lake::SequenceFile values(open, "f", range);
    while (const auto value = values.next()) contents.append(value->text).append(";");
  } else {
    lake::AvroFile blocks(open, "f", range);
    while (const auto block = blocks.next()) contents.append(block->datums).append(";");
  }
  return contents;
}

void parse_container(std::string_view input) {
  const std::uint64_t cut = 1 + take_choice(input);
  const std::string whole = contents_of(input, {});
  if (cut >= input.size()) return;
  const std::string first = contents_of(input, {0, cut});
  require_same(first + contents_of(input, {cut}), whole, "two ranges hold what the file holds");
}

std::vector<std::string> container_seeds() {
  using std::string_literals::operator""s;
  const std::string marker = "0123456789abcdef";
  std::vector<std::string> seeds;
  for (const char* codec : {"null", "deflate", "snappy", "zstandard", "bzip2"}) {
    std::string file = formats::avro::container_header({{"avro.schema", R"("int")"}, {"avro.codec", codec}}, marker);
    for (const char* datums : {"ab", "cd", "ef"}) formats::avro::append_block(file, codec, 2, datums, marker);
    seeds.push_back("P" + file);
  }
  const std::string start = "dSEQ\x06\x01k\x19org.apache.hadoop.io.Text";
  const std::string sync = "\xFF\xFF\xFF\xFF" + marker;
  const std::string record = "\0\0\0\4\0\0\0\1k\2xy"s;
  seeds.push_back(start + "\0\0\0\0\0\0"s + marker + record + sync + record + record + sync + record);
  // The keys' two buffers are empty. The others are Hadoop's blocks of one chunk, which is one literal of snappy's.
  const std::string block = "\1\0\0\x0B\0\0\0\1\0\0\0\3\1\0\3\x0D\0\0\0\3\0\0\0\5\3\x08\2xy"s;
  seeds.push_back(start + "\1\1\x0C.SnappyCodec\0\0\0\0"s + marker + sync + block + sync + block);
  return seeds;
}

const Target kContainers("containers", container_seeds, parse_container);

}  // namespace
}  // namespace dipper::fuzz
