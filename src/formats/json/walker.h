#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/json/tree.h"

namespace cleave::json {

/// Checks records, and puts each value's cell in the node of its path. One per thread.
class Walker {
 public:
  enum class Outcome : std::uint8_t {
    kRow,
    kNewKeys,  ///< It has a key or a kind of value that the outline lacks: call `learn`.
    kMisfit,   ///< It is JSON, but bad: see `flaw`.
    kInvalid,  ///< See `Tokens::explain`.
  };

  explicit Walker(const Expectation& expected);

  /// Reads the record that starts with the brace at `token` as row `row`, and moves `token` past
  /// it. It must be all there is before the offset `end`.
  Outcome walk(Token& token, std::uint32_t end, std::uint32_t row);

  /// Adds what was new in the last record to `records`.
  void learn(Outline& records, std::uint64_t source);

  /// Forgets all but the first `rows` rows.
  void truncate(std::uint32_t rows);

  [[nodiscard]] std::size_t paths() const { return tree_.size(); }
  [[nodiscard]] std::uint64_t item_cells() const { return item_cells_; }
  [[nodiscard]] Flaw& flaw() { return flaw_; }
  [[nodiscard]] const FieldTree& field(std::size_t place) const { return *tree_.fields[place]; }
  [[nodiscard]] const std::vector<LogValue>& log_values() const { return log_values_; }

  Tokens tokens;

 private:
  /// A value at `node`, or if `is_member` the key of an unknown member of it.
  struct Unknown {
    const Node* node;
    Token token;
    bool is_member = false;
    bool is_left_over = false;  ///< None of a log's columns took it.
  };

  Token walk_object(Node& node, Token token, std::uint32_t slot);
  Token walk_items(Node& node, Token token, std::uint32_t slot);
  Token walk_container(Node& node, Token token, std::uint32_t slot);
  Token walk_value(Node& node, Token token, std::uint32_t slot);
  Node* find_member(Node& node, Token& token);
  bool take_twice(const Node& node, Token token);
  void take_unusual(Node& node, Scalar scalar, Token token);
  void add_misfit(const Node& node, std::string_view what, std::string_view text);
  void map_log(std::uint32_t row);
  bool check_new_keys();
  [[nodiscard]] Kind kind_of(Scalar scalar) const;

  // In learn.cc.
  Outline* outline_at(const Node& node, Outline& records) const;
  Token learn_member(Outline& object, Token token, const std::optional<std::string>& prefix,
                     std::size_t depth);
  Token learn_value(Outline& outline, Token token, const std::optional<std::string>& prefix,
                    std::size_t depth);

  Tree tree_;
  std::vector<std::string> nulls_;
  std::optional<LogMapper> log_;
  std::uint64_t source_ = 0;

  // Of the current record.
  std::vector<Unknown> new_keys_;
  std::vector<LogValue> log_values_;
  std::uint64_t item_cells_ = 0;
  bool is_misfit_ = false;
  Flaw flaw_;
};

}  // namespace cleave::json
