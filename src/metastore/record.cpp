#include "metastore/record.h"

#include <thrift/protocol/TProtocol.h>

#include <algorithm>
#include <tuple>

namespace dipper::metastore {

using apache::thrift::protocol::TProtocol;
using apache::thrift::protocol::TProtocolException;
using apache::thrift::protocol::TType;
using enum TType;

Record Record::of(std::int64_t value) {
  Record record;
  record.type_ = T_I64;
  record.number_ = value;
  return record;
}

Record Record::of(std::int32_t value) {
  Record record = of(std::int64_t{value});
  record.type_ = T_I32;
  return record;
}

Record Record::of(std::int16_t value) {
  Record record = of(std::int64_t{value});
  record.type_ = T_I16;
  return record;
}

Record Record::of_flag(bool value) {
  Record record = of(std::int64_t{value ? 1 : 0});
  record.type_ = T_BOOL;
  return record;
}

Record Record::of(const std::string& value) {
  Record record;
  record.type_ = T_STRING;
  record.text_ = value;
  return record;
}

Record Record::of(const Properties& values) {
  Record map;
  map.type_ = T_MAP;
  map.key_type_ = map.item_type_ = T_STRING;
  for (const auto& [key, value] : values) map.items_.insert(map.items_.end(), {of(key), of(value)});
  return map;
}

Record Record::list_of(const Record& sample) {
  Record list;
  list.type_ = T_LIST;
  list.item_type_ = sample.type_;
  return list;
}

void Record::give(Properties& values) const {
  for (std::size_t at = 0; at + 1 < items_.size(); at += 2) values[items_[at].text_] = items_[at + 1].text_;
}

void Record::give(Record& value) const {
  if (type_ == T_STRUCT) value = *this;
}

const Record* Record::find(std::int16_t id) const {
  const auto place = std::ranges::find(ids_, id);
  return place == ids_.end() ? nullptr : &items_[place - ids_.begin()];
}

Record& Record::put(std::int16_t id, Record value) {
  const std::size_t place = std::ranges::find(ids_, id) - ids_.begin();
  if (place == ids_.size()) {
    ids_.push_back(id);
    items_.emplace_back();
  }
  items_[place] = std::move(value);
  return *this;
}

bool Record::operator==(const Record& other) const {
  const auto parts = [](const Record& of) {
    return std::tie(of.type_, of.key_type_, of.item_type_, of.number_, of.text_, of.ids_, of.items_);
  };
  return parts(*this) == parts(other);
}

std::uint32_t Record::read(TProtocol* in) {
  std::size_t room = 4'000'000;  // A byte can stand for a value, which takes a hundred here.
  *this = {};
  read(*in, 0, room);
  return 0;
}

void Record::read(TProtocol& in, int depth, std::size_t& room) {
  constexpr int kMaxDepth = 32;
  if (depth > kMaxDepth || room-- == 0) throw TProtocolException(TProtocolException::SIZE_LIMIT);
  const auto read_number = [&]<typename T>(std::uint32_t (TProtocol::*reader)(T&)) {
    T value{};
    (in.*reader)(value);
    number_ = value;  // NOLINT(bugprone-signed-char-misuse): Thrift's byte is signed.
  };
  const auto read_item = [&](TType type) {
    items_.emplace_back().type_ = type;
    items_.back().read(in, depth + 1, room);
  };
  TType key = T_STOP;
  TType item = T_STOP;
  std::uint32_t count = 0;
  std::int16_t id = 0;
  switch (type_) {
    case T_BOOL:
    case T_BYTE:
      return read_number(&TProtocol::readByte);
    case T_I16:
      return read_number(&TProtocol::readI16);
    case T_I32:
      return read_number(&TProtocol::readI32);
    case T_I64:
    case T_DOUBLE:
      return read_number(&TProtocol::readI64);
    case T_STRING:
      return static_cast<void>(in.readBinary(text_));
    case T_STRUCT:
      for (std::string name; in.readFieldBegin(name, item, id), item != T_STOP; ids_.push_back(id)) read_item(item);
      return;
    case T_MAP:
      in.readMapBegin(key, item, count);
      break;
    case T_LIST:
    case T_SET:
      in.readListBegin(item, count);
      break;
    default:
      throw TProtocolException(TProtocolException::INVALID_DATA);
  }
  key_type_ = key;
  item_type_ = item;
  for (; count > 0; --count) {
    if (type_ == T_MAP) read_item(key);
    read_item(item);
  }
}

std::uint32_t Record::write(TProtocol* out) const {
  switch (type_) {
    case T_BOOL:
    case T_BYTE:
      return out->writeByte(static_cast<std::int8_t>(number_));
    case T_I16:
      return out->writeI16(static_cast<std::int16_t>(number_));
    case T_I32:
      return out->writeI32(static_cast<std::int32_t>(number_));
    case T_I64:
    case T_DOUBLE:
      return out->writeI64(number_);
    case T_STRING:
      return out->writeBinary(text_);
    case T_MAP:
      out->writeMapBegin(static_cast<TType>(key_type_), static_cast<TType>(item_type_), items_.size() / 2);
      break;
    case T_LIST:
    case T_SET:
      out->writeListBegin(static_cast<TType>(item_type_), items_.size());
      break;
    default:
      break;
  }
  for (std::size_t at = 0; at < items_.size(); ++at) {
    if (type_ == T_STRUCT) out->writeFieldBegin("", static_cast<TType>(items_[at].type_), ids_[at]);
    items_[at].write(out);
  }
  return type_ == T_STRUCT ? out->writeFieldStop() : 0;
}

}  // namespace dipper::metastore
