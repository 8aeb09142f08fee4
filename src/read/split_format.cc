#include "read/split_format.h"

#include <cstring>
#include <type_traits>

#include "core/error.h"

namespace cleave {
namespace {

constexpr std::string_view kSplitTag = "cleave split " CLEAVE_VERSION ":";

// Each of these lists a type's members once, for both directions.
void each_member(auto& visit, Layout& layout) {
  Dialect& dialect = layout.dialect;
  visit(dialect.delimiter, dialect.record_end, dialect.quote, dialect.escape,
        dialect.escape_letters, dialect.comment, layout.names, layout.has_header,
        layout.header_records, layout.trailing_delimiter, layout.data_start);
}

void each_member(auto& visit, SplitContent::FileShape& shape) { visit(shape.layout, shape.places); }

void each_member(auto& visit, SplitContent::File& file) {
  visit(file.input, file.name, file.location, file.stored_size, file.stamp, file.shape, file.end);
}

void each_member(auto& visit, SplitContent& split) {
  visit(split.is_checked, split.has_made_up_names, split.delimiter, split.all_names, split.evidence,
        split.shapes, split.files, split.stretches, split.skipped);
}

[[noreturn]] void refuse_split() {
  throw Error(ErrorKind::kUsage, "this split was not planned by cleave " CLEAVE_VERSION
                                 "; the driver and the executors need the same version");
}

/// Appends values to `packed`, or takes them from the front of `rest`.
template <bool kPacks>
struct SplitArchive {
  void operator()(auto&... values) { (transfer(values), ...); }

  template <typename Value>
  void transfer(Value& value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      if (kPacks) {
        packed.append(reinterpret_cast<const char*>(&value), sizeof value);
        return;
      }
      if (rest.size() < sizeof value) refuse_split();
      std::memcpy(&value, rest.data(), sizeof value);
      rest.remove_prefix(sizeof value);
    } else if constexpr (requires { value.size(); }) {
      auto size = static_cast<std::uint32_t>(value.size());
      transfer(size);
      if (!kPacks && size > rest.size()) refuse_split();
      value.resize(size);
      for (auto& item : value) transfer(item);
    } else {
      each_member(*this, value);
    }
  }

  std::string packed;
  std::string_view rest;
};

}  // namespace

std::string pack_split(SplitContent content) {
  SplitArchive<true> archive{std::string(kSplitTag)};
  archive(content);
  return std::move(archive.packed);
}

SplitContent unpack_split(std::string_view bytes) {
  if (!bytes.starts_with(kSplitTag)) refuse_split();
  SplitArchive<false> archive{.rest = bytes.substr(kSplitTag.size())};
  SplitContent content;
  archive(content);
  if (!archive.rest.empty()) refuse_split();
  return content;
}

}  // namespace cleave
