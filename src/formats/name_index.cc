#include "formats/name_index.h"

#include <fmt/format.h>

#include "core/error.h"
#include "core/strings.h"

namespace cleave {

NameIndex::NameIndex(std::span<const std::string> names) {
  for (const std::string& name : names) add(name);
}

std::size_t NameIndex::add(const std::string& name) {
  exact_.emplace(name, names_.size());
  folded_.emplace(lower_case(trim(name)), names_.size());
  names_.push_back(name);
  return names_.size() - 1;
}

std::optional<std::size_t> NameIndex::find(const std::string& name) const {
  if (const auto found = exact_.find(name); found != exact_.end()) return found->second;
  const auto found = folded_.find(lower_case(trim(name)));
  return found == folded_.end() ? std::nullopt : std::optional(found->second);
}

std::size_t NameIndex::require(const std::string& name, std::string_view option) const {
  if (const auto place = find(name)) return *place;
  throw Error(ErrorKind::kUsage,
              fmt::format("{} names the column '{}', which the input lacks; the nearest is '{}'",
                          option, visible(name), visible(nearest(name, names_), 80)),
              {.column = name});
}

}  // namespace cleave
