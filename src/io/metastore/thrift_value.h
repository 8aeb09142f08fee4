// Thrift data without generated code. A struct keeps every field that was read, known or not, so
// that writing it back loses nothing that a newer server has added.
#pragma once

#include <thrift/protocol/TProtocol.h>

#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace cleave::metastore {

using apache::thrift::protocol::TProtocol;
using apache::thrift::protocol::TType;

class Value {
 public:
  using Field = std::pair<std::int16_t, Value>;

  /// An absent value. It reads as empty, false or 0.
  Value() = default;

  static Value of_text(std::string text);
  static Value of_flag(bool flag);
  static Value of_number(TType type, std::int64_t number);
  static Value of_list(TType item_type, std::vector<Value> items);
  static Value of_texts(const std::vector<std::string>& texts);
  static Value of_map(const std::map<std::string, std::string>& texts);
  static Value of_struct(std::initializer_list<Field> fields = {});

  /// Throws Thrift's exceptions, also for data that is nested too deeply.
  static Value read(TProtocol& protocol, TType type);
  void write(TProtocol& protocol) const;

  /// A struct that can only be written, and takes a tenth of the memory.
  [[nodiscard]] Value encoded() const;

  [[nodiscard]] bool is_present() const { return type_ != TType::T_STOP; }
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] std::int64_t number() const { return number_; }
  [[nodiscard]] std::vector<std::string> texts() const;
  [[nodiscard]] std::map<std::string, std::string> text_map() const;

  /// The items of a list, or the fields of a struct.
  [[nodiscard]] const std::vector<Value>& items() const { return items_; }

  /// A struct's field, or an absent value.
  [[nodiscard]] const Value& operator[](std::int16_t id) const;

  /// Adds or replaces a struct's field.
  void set(std::int16_t id, Value field);

  /// For a value that is itself a field.
  [[nodiscard]] std::int16_t id() const { return id_; }

 private:
  explicit Value(TType type) : type_(type) {}

  void read_parts(TProtocol& protocol);

  TType type_ = TType::T_STOP;
  TType key_type_ = TType::T_STOP;
  TType item_type_ = TType::T_STOP;
  std::int16_t id_ = 0;
  std::int64_t number_ = 0;   ///< For a double, its bits.
  std::string text_;          ///< For a struct that is `encoded`, its bytes.
  std::vector<Value> items_;  ///< In a map, keys and values take turns.
};

}  // namespace cleave::metastore
