#pragma once

#include <arrow/type_fwd.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cleave {

/// The keys of one batch's rows, as bytes that are equal exactly if the values are.
class Keys {
 public:
  Keys(const arrow::RecordBatch& rows, const std::vector<int>& columns);

  /// The keys that `pack` wrote.
  explicit Keys(const std::string& packed);
  void pack(std::size_t row, std::string& out) const;

  /// Whether a column of `type` can be part of a key.
  static bool can_hold(const arrow::DataType& type);

  [[nodiscard]] std::size_t size() const { return hashes_.size(); }

  /// Empty if a column is null: as in SQL, such a key equals no other.
  [[nodiscard]] std::string_view at(std::size_t row) const {
    return std::string_view(bytes_).substr(ends_[row], ends_[row + 1] - ends_[row]);
  }
  [[nodiscard]] std::uint32_t hash(std::size_t row) const { return hashes_[row]; }

 private:
  void hash_all();

  std::string bytes_;
  std::vector<std::size_t> ends_;
  std::vector<std::uint32_t> hashes_;
};

/// An exact set of keys. Each takes its own bytes and 11 to 22 more.
class KeySet {
 public:
  /// Adds the keys in order, and returns the rows whose key was there already.
  std::vector<std::int32_t> add(const Keys& keys);

  std::string* new_keys = nullptr;  ///< If set, each new key is packed into it.

 private:
  bool insert(std::string_view key, std::uint64_t hash);
  std::uint64_t keep(std::string_view key);
  void make_room(std::size_t count);

  // A slot is zero, or the key's hash above its place in `blocks_`. The slots are in the order of
  // the hashes, so growing reads no key.
  std::vector<std::uint64_t> slots_;
  unsigned bits_ = 0;
  std::size_t count_ = 0;
  std::vector<std::string> blocks_;
};

}  // namespace cleave
