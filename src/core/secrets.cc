#include "core/secrets.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "core/strings.h"

namespace cleave {
namespace {

// Hiding a shorter value would garble counts and line numbers, and protect nothing.
constexpr std::size_t kShortestSecret = 4;

// Hides the start of `value` wherever an ellipsis has cut off its end.
std::string without_cut(std::string_view text, std::string_view value, std::string_view stand_in) {
  constexpr std::string_view kCut = "…";
  std::string out;
  for (std::size_t at = 0; (at = text.find(kCut)) != std::string_view::npos;) {
    const std::string_view before = text.substr(0, at);
    std::size_t size = std::min(at, value.size());
    while (!before.ends_with(value.substr(0, size))) --size;
    out += fmt::format("{}{}{}", before.substr(0, at - size),
                       size < kShortestSecret ? "" : stand_in, kCut);
    text.remove_prefix(at + kCut.size());
  }
  return out.append(text);
}

}  // namespace

std::string Secrets::substitute(std::string_view text, bool public_text) {
  static const RE2 variable(R"(\$\{([A-Za-z_]\w*)(:-([^}]*))?\})");
  std::string out;
  while (!text.empty()) {
    std::string name;
    std::string_view has_default;
    std::string_view fallback;
    if (text.starts_with("$${")) {
      out += "${";
      text.remove_prefix(3);
    } else if (text[0] == '$' && RE2::Consume(&text, variable, &name, &has_default, &fallback)) {
      const char* set = std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe)
      if (set == nullptr && has_default.empty()) {
        throw Error(ErrorKind::kUsage,
                    fmt::format("the environment variable {0} is not set; set it, or give a "
                                "default as in ${{{0}:-value}}",
                                name));
      }
      const std::string value = set == nullptr ? "" : set;
      out += value.empty() ? fallback : value;
      const bool is_in_url = out.find("://") != std::string::npos;
      if ((public_text && !is_in_url) || value.size() < kShortestSecret) continue;
      for (const std::string& spelling : {value, visible(value)}) {
        values_.emplace_back(spelling, fmt::format("${{{}}}", name));
      }
    } else {
      out += text[0];
      text.remove_prefix(1);
    }
  }
  std::ranges::sort(values_, std::greater(), [](const auto& value) { return value.first.size(); });
  return out;
}

std::string Secrets::hide(std::string text) const {
  for (const auto& [value, stand_in] : values_) {
    text = without_cut(fmt::format("{}", fmt::join(split(text, value), stand_in)), value, stand_in);
  }
  return text;
}

Secrets Secrets::only_in(std::string_view text) const {
  std::set<std::string_view> used;
  for (const auto& [value, stand_in] : values_) {
    if (text.find(value) != std::string_view::npos) used.insert(stand_in);
  }
  Secrets kept = *this;
  std::erase_if(kept.values_, [&](const auto& value) { return !used.contains(value.second); });
  return kept;
}

}  // namespace cleave
