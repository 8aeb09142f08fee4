#include "core/strings.h"

#include <fmt/format.h>
#include <simdutf.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

#include "core/dialect.h"

namespace cleave {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char from : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at <= b.size(); ++at) {
      const std::size_t replace = diagonal + (to_lower(from) == to_lower(b[at - 1]) ? 0 : 1);
      diagonal = row[at];
      row[at] = std::min({replace, row[at] + 1, row[at - 1] + 1});
    }
  }
  return row.back();
}

/// The size of the printable character that starts `bytes`, or 0 if none does.
std::size_t printable_size(std::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes[0]);
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7f ? 1 : 0;
  const std::size_t size = 2 + (lead >= 0xe0 ? 1 : 0) + (lead >= 0xf0 ? 1 : 0);
  if (!is_utf8(bytes.substr(0, size))) return 0;
  const bool is_c1_control = lead == 0xc2 && static_cast<unsigned char>(bytes[1]) < 0xa0;
  return is_c1_control ? 0 : size;
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), to_lower);
  return lower;
}

bool equals_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, to_lower, to_lower);
}

std::size_t count_characters(std::string_view utf8) {
  return simdutf::count_utf8(utf8.data(), utf8.size());
}

bool is_utf8(std::string_view bytes) { return simdutf::validate_utf8(bytes.data(), bytes.size()); }

std::vector<std::string_view> split(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> pieces;
  for (auto at = text.find(separator); at != std::string_view::npos; at = text.find(separator)) {
    pieces.push_back(text.substr(0, at));
    text.remove_prefix(at + separator.size());
  }
  pieces.push_back(text);
  return pieces;
}

std::string enclosed(std::string_view text, char mark) {
  std::string out(1, mark);
  for (const char c : text) out.append(c == mark ? 2 : 1, c);
  return out + mark;
}

std::string unescape_option(std::string_view text) {
  std::string bytes;
  while (!text.empty()) {
    std::uint8_t code = 0;
    if (text.size() >= 4 && text.starts_with("\\x") &&
        std::from_chars(&text[2], &text[3] + 1, code, 16).ptr == &text[3] + 1) {
      bytes += static_cast<char>(code);
      text.remove_prefix(4);
    } else if (text.starts_with("\\t") || text.starts_with("\\r") || text.starts_with("\\n")) {
      bytes += control_byte_for(text[1]);
      text.remove_prefix(2);
    } else {
      bytes += text[0];
      text.remove_prefix(1);
    }
  }
  return bytes;
}

std::string visible(std::string_view bytes, std::size_t most) {
  std::string shown;
  for (std::size_t count = 0; !bytes.empty(); ++count) {
    if (count == most) return shown + "…";
    const std::size_t size = printable_size(bytes);
    if (size > 0) {
      shown += bytes.substr(0, size);
    } else if (const auto at = std::string_view("\t\r\n").find(bytes[0]); at < 3) {
      shown += {'\\', "trn"[at]};
    } else {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(bytes[0]));
    }
    bytes.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return shown;
}

void append_json_string(std::string& out, std::string_view utf8) {
  const auto needs_escape = [](unsigned char c) { return c < 0x20 || c == '"' || c == '\\'; };
  out += '"';
  while (true) {
    const auto plain =
        static_cast<std::size_t>(std::ranges::find_if(utf8, needs_escape) - utf8.begin());
    out += utf8.substr(0, plain);
    if (plain == utf8.size()) break;
    char escape[kLongestJsonEscape];
    out.append(escape, put_json_escape(escape, utf8[plain]));
    utf8.remove_prefix(plain + 1);
  }
  out += '"';
}

std::string visible_lines(std::string_view text) {
  std::string shown;
  for (const std::string_view line : split(text, "\n")) shown += visible(line) + '\n';
  if (!shown.empty()) shown.pop_back();
  return shown;
}

std::string grouped(std::uint64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string size_text(std::uint64_t bytes) {
  if (bytes < 1000) return counted(bytes, "byte");
  constexpr std::string_view kUnits = "kMGTPE";
  auto size = static_cast<double>(bytes) / 1000;
  std::size_t unit = 0;
  for (; size >= 999.95; ++unit) size /= 1000;
  return fmt::format("{:.1f} {}B", size, kUnits[unit]);
}

std::string percent_text(double share) {
  if (share > 0 && share < 0.0001) return "<0.01%";
  if (share > 0.9999 && share < 1) return ">99.99%";
  return fmt::format("{:g}%", std::round(share * 10000) / 100);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : "s");
}

std::string nearest(std::string_view word, std::span<const std::string> candidates) {
  const auto best = std::ranges::min_element(
      candidates, {}, [&](const std::string& candidate) { return edit_distance(word, candidate); });
  return best == candidates.end() ? std::string() : *best;
}

}  // namespace cleave
