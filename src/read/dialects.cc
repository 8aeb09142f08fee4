#include "read/dialects.h"

#include <fmt/format.h>

#include <algorithm>

namespace cleave {

std::string dialect_name(const Layout& layout, const Options& options) {
  if (layout.is_json()) return "json";
  if (layout.is_log()) return "log";
  if (layout.names.size() == 1 && !options.in.expanded().delimiter) return "none";
  std::string name;
  for (const char byte : layout.dialect.delimiter) name += fmt::format("{:02x}", byte & 0xff);
  return name;
}

void group_by_dialect(Plan& plan) {
  const Shape* previous = nullptr;
  for (const Source& source : plan.sources) {
    Shape& shape = *source.shape;
    const bool is_empty = shape.layout.names.empty() && !shape.layout.is_json();
    if (std::exchange(previous, &shape) == &shape || is_empty) continue;
    const std::string name = dialect_name(shape.layout, plan.job.options);
    shape.group = std::ranges::find(plan.groups, name, &DialectGroup::name) - plan.groups.begin();
    if (shape.group == plan.groups.size()) {
      plan.groups.push_back({.name = name, .first_file = source.input->name()});
    }
    std::string& delimiters = plan.groups[shape.group].delimiters;
    const std::string& delimiter = shape.layout.dialect.delimiter;
    if (delimiters.find(delimiter) == std::string::npos) delimiters += delimiter;
  }
  if (plan.groups.empty()) plan.groups.emplace_back();
}

}  // namespace cleave
