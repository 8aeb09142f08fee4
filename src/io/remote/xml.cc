#include "io/remote/xml.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <simdutf.h>

#include <array>
#include <cstdlib>
#include <map>

#include "core/strings.h"

namespace cleave::remote {

std::vector<std::string_view> xml_elements(std::string_view xml, std::string_view tag) {
  std::vector<std::string_view> found = split(xml, fmt::format("<{}>", tag));
  if (!found.empty()) found.erase(found.begin());
  const std::string end = fmt::format("</{}>", tag);
  for (std::string_view& element : found) element = element.substr(0, element.find(end));
  return found;
}

std::string xml_text(std::string_view xml, std::string_view tag) {
  const auto elements = xml_elements(xml, tag);
  if (elements.empty()) return "";
  static const std::map<std::string_view, char> kNamed{
      {"amp", '&'}, {"lt", '<'}, {"gt", '>'}, {"quot", '"'}, {"apos", '\''}};
  static const RE2 kEntity("([^&]*)&(#x|#|)(\\w+);", RE2::Latin1);
  std::string_view rest = elements.front();
  std::string text;
  for (std::string plain, base, name; RE2::Consume(&rest, kEntity, &plain, &base, &name);) {
    const auto named = kNamed.find(name);
    text += plain;
    const auto code = static_cast<char32_t>(
        named != kNamed.end() ? named->second
                              : std::strtol(name.c_str(), nullptr, base == "#" ? 10 : 16));
    std::array<char, 4> bytes{};
    text.append(bytes.data(), simdutf::convert_utf32_to_utf8(&code, 1, bytes.data()));
  }
  return text.append(rest);
}

}  // namespace cleave::remote
