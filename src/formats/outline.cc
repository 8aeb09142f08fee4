#include "formats/outline.h"

#include <fmt/format.h>

#include <bit>
#include <utility>

#include "core/error.h"
#include "core/strings.h"

namespace cleave {

const Outline* Outline::find(std::string_view name) const {
  const auto found = places.find(name);
  return found == places.end() ? nullptr : &members[found->second];
}

Outline& Outline::member(std::string_view name, std::uint64_t source) {
  if (const auto found = places.find(name); found != places.end()) return members[found->second];
  places.emplace(name, members.size());
  return members.emplace_back(Outline{.key = std::string(name), .first_source = source});
}

Outline& Outline::item() { return items.empty() ? items.emplace_back() : items[0]; }

bool Outline::is_mixed() const {
  using enum value_kinds::Kind;
  const bool explains_non_finite = (kinds & (kNumber | kString)) != 0;
  return std::popcount(static_cast<unsigned>(explains_non_finite ? kinds & ~kNonFinite : kinds)) >
         1;
}

void Outline::add_kinds(std::uint8_t more) {
  kinds |= more;
  if (is_mixed()) make_opaque();
}

void Outline::make_opaque() {
  is_opaque = true;
  members = {};
  items = {};
  places.clear();
}

bool Outline::merge(const Outline& later, bool is_record) {
  bool grew = later.is_spelling && !std::exchange(is_spelling, true);
  if (is_opaque) return grew;
  grew |= (later.kinds & ~kinds) != 0;
  if (kinds == 0) example = later.example;
  add_kinds(later.kinds);
  if (later.is_opaque) make_opaque();
  if (is_opaque) return true;
  const std::size_t known = members.size() + items.size();
  for (const Outline& one : later.members)
    grew |= member(one.key, one.first_source).merge(one, false);
  for (const Outline& one : later.items) grew |= item().merge(one, false);
  grew |= members.size() + items.size() > known;
  if (!is_record && members.size() > kMostStructKeys) make_opaque();
  return grew;
}

std::size_t Outline::count_paths() const {
  std::size_t count = 1;
  for (const Outline& one : members) count += one.count_paths();
  for (const Outline& one : items) count += one.count_paths();
  return count;
}

void refuse_too_many_keys(const Outline& records) {
  const bool is_wide = records.members.size() > kMostKeys;
  if (!is_wide && records.count_paths() <= kMostPaths) return;
  throw Error(
      ErrorKind::kData,
      fmt::format("the records have more than {}{}, such as '{}', so their keys seem to "
                  "be data. To load each line as text, use --delimiter '\\x01' --quote "
                  "none --header-rows 0",
                  counted(is_wide ? kMostKeys : kMostPaths, "different key"),
                  is_wide ? "" : " at all depths", visible(records.members.back().key, 60)));
}

}  // namespace cleave
