#include "io/metastore/thrift_value.h"

#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/transport/TBufferTransports.h>

#include <algorithm>
#include <bit>

namespace cleave::metastore {

Value Value::of_text(std::string text) {
  Value value(TType::T_STRING);
  value.text_ = std::move(text);
  return value;
}

Value Value::of_flag(bool flag) { return of_number(TType::T_BOOL, flag ? 1 : 0); }

Value Value::of_number(TType type, std::int64_t number) {
  Value value(type);
  value.number_ = number;
  return value;
}

Value Value::of_list(TType item_type, std::vector<Value> items) {
  Value value(TType::T_LIST);
  value.item_type_ = item_type;
  value.items_ = std::move(items);
  return value;
}

Value Value::of_texts(const std::vector<std::string>& texts) {
  Value value = of_list(TType::T_STRING, {});
  for (const std::string& text : texts) value.items_.push_back(of_text(text));
  return value;
}

Value Value::of_map(const std::map<std::string, std::string>& texts) {
  Value value(TType::T_MAP);
  value.key_type_ = value.item_type_ = TType::T_STRING;
  for (const auto& [key, text] : texts) {
    value.items_.push_back(of_text(key));
    value.items_.push_back(of_text(text));
  }
  return value;
}

Value Value::of_struct(std::initializer_list<Field> fields) {
  Value value(TType::T_STRUCT);
  for (const auto& [id, field] : fields) value.set(id, field);
  return value;
}

std::vector<std::string> Value::texts() const {
  std::vector<std::string> all;
  all.reserve(items_.size());
  for (const Value& item : items_) all.push_back(item.text_);
  return all;
}

std::map<std::string, std::string> Value::text_map() const {
  std::map<std::string, std::string> all;
  for (std::size_t at = 0; at + 1 < items_.size(); at += 2)
    all[items_[at].text_] = items_[at + 1].text_;
  return all;
}

const Value& Value::operator[](std::int16_t id) const {
  static const Value absent;
  const auto found = std::ranges::find(items_, id, &Value::id_);
  return type_ == TType::T_STRUCT && found != items_.end() ? *found : absent;
}

void Value::set(std::int16_t id, Value field) {
  type_ = TType::T_STRUCT;
  field.id_ = id;
  std::erase_if(items_, [&](const Value& old) { return old.id_ == id; });
  items_.push_back(std::move(field));
}

Value Value::read(TProtocol& protocol, TType type) {
  Value value(type);
  const auto read_number = [&]<typename Number>(std::uint32_t (TProtocol::*reader)(Number&)) {
    Number number{};
    (protocol.*reader)(number);
    return number;
  };
  switch (type) {
    case TType::T_BOOL:
    case TType::T_BYTE:
      value.number_ = static_cast<std::uint8_t>(read_number(&TProtocol::readByte));
      break;
    case TType::T_I16:
      value.number_ = read_number(&TProtocol::readI16);
      break;
    case TType::T_I32:
      value.number_ = read_number(&TProtocol::readI32);
      break;
    case TType::T_I64:
      value.number_ = read_number(&TProtocol::readI64);
      break;
    case TType::T_DOUBLE:
      value.number_ = std::bit_cast<std::int64_t>(read_number(&TProtocol::readDouble));
      break;
    case TType::T_STRING:
      protocol.readBinary(value.text_);
      break;
    default:
      value.read_parts(protocol);
  }
  return value;
}

// No room is reserved for a count that the server claims, since it may be wrong.
void Value::read_parts(TProtocol& protocol) {
  using apache::thrift::protocol::TProtocolException;
  const apache::thrift::protocol::TInputRecursionTracker depth(protocol);
  std::uint32_t count = 0;
  if (type_ == TType::T_STRUCT) {
    std::string name;
    TType type = TType::T_STOP;
    std::int16_t id = 0;
    for (protocol.readFieldBegin(name, type, id); type != TType::T_STOP;
         protocol.readFieldBegin(name, type, id)) {
      items_.emplace_back(read(protocol, type)).id_ = id;
    }
  } else if (type_ == TType::T_MAP) {
    protocol.readMapBegin(key_type_, item_type_, count);
  } else if (type_ == TType::T_LIST || type_ == TType::T_SET) {
    protocol.readListBegin(item_type_, count);  // The binary protocol spells both alike.
  } else {
    throw TProtocolException(TProtocolException::INVALID_DATA, "a value has an unknown type");
  }
  for (; count > 0; --count) {
    if (type_ == TType::T_MAP) items_.push_back(read(protocol, key_type_));
    items_.push_back(read(protocol, item_type_));
  }
}

Value Value::encoded() const {
  const auto buffer = std::make_shared<apache::thrift::transport::TMemoryBuffer>();
  apache::thrift::protocol::TBinaryProtocol protocol(buffer);
  write(protocol);
  Value value(TType::T_STRUCT);
  value.text_ = buffer->getBufferAsString();
  return value;
}

void Value::write(TProtocol& protocol) const {
  if (type_ == TType::T_STRUCT && !text_.empty()) {
    protocol.getTransport()->write(reinterpret_cast<const std::uint8_t*>(text_.data()),
                                   static_cast<std::uint32_t>(text_.size()));
    return;
  }
  const auto count = static_cast<std::uint32_t>(items_.size());
  switch (type_) {
    case TType::T_BOOL:
    case TType::T_BYTE:
      protocol.writeByte(static_cast<std::int8_t>(number_));
      break;
    case TType::T_I16:
      protocol.writeI16(static_cast<std::int16_t>(number_));
      break;
    case TType::T_I32:
      protocol.writeI32(static_cast<std::int32_t>(number_));
      break;
    case TType::T_I64:
      protocol.writeI64(number_);
      break;
    case TType::T_DOUBLE:
      protocol.writeDouble(std::bit_cast<double>(number_));
      break;
    case TType::T_STRING:
      protocol.writeBinary(text_);
      break;
    case TType::T_MAP:
      protocol.writeMapBegin(key_type_, item_type_, count / 2);
      break;
    case TType::T_LIST:
    case TType::T_SET:
      protocol.writeListBegin(item_type_, count);
      break;
    default:
      break;
  }
  for (const Value& item : items_) {
    if (type_ == TType::T_STRUCT) protocol.writeFieldBegin("", item.type_, item.id_);
    item.write(protocol);
  }
  if (type_ == TType::T_STRUCT) protocol.writeFieldStop();
}

}  // namespace cleave::metastore
