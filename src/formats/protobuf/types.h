#pragma once

#include <cstdint>
#include <vector>

#include "common/types/type.h"
#include "formats/protobuf/files.h"
#include "formats/protobuf/wire.h"

/// Between Protobuf's types and Hive's.
namespace dipper::formats::protobuf {

/// The messages that stand for one SQL value.
enum class WellKnown : std::uint8_t { None, Wrapper, Timestamp, Duration, Date, Decimal };
/// None also for a field that is no message.
WellKnown well_known(const FieldDescriptor& field);

/// Of one value of the field, outside a packed list.
Wire wire_of(const FieldDescriptor& field);

std::vector<const FieldDescriptor*> fields_of(const Descriptor& message);
/// Throws InvalidArgument or LimitExceeded.
std::vector<Field> columns_of(const std::vector<const Descriptor*>& messages);

}  // namespace dipper::formats::protobuf
