#include "incidents/event.h"

#include <fmt/format.h>

#include <array>
#include <chrono>
#include <cstring>

#include "core/varint.h"
#include "core/xxhash.h"
#include "write/text/digits.h"

namespace cleave::incidents {
namespace {

constexpr std::array kStoredNumbers{&Event::line, &Event::file_number, &Event::source_key,
                                    &Event::error_of, &Event::precursor_of};
constexpr std::array kStoredTexts{&Event::level,    &Event::service, &Event::logger, &Event::thread,
                                  &Event::trace_id, &Event::code,    &Event::message};
constexpr std::size_t kLongestVarint = 10;

}  // namespace

void Event::append_to(std::string& bytes) const {
  std::array<char, sizeof time + kLongestVarint*(kStoredNumbers.size() + kStoredTexts.size())> head;
  std::memcpy(head.data(), &time, sizeof time);
  char* out = head.data() + sizeof time;
  for (const auto number : kStoredNumbers) out = write_varint(out, this->*number);
  for (const auto text : kStoredTexts) out = write_varint(out, (this->*text).size());
  bytes.append(head.data(), out - head.data());
  for (const auto text : kStoredTexts) {
    if (!(this->*text).empty()) bytes += this->*text;
  }
}

Event Event::decode(std::string_view bytes) {
  Event event;
  std::memcpy(&event.time, bytes.data(), sizeof event.time);
  const char* in = bytes.data() + sizeof event.time;
  for (const auto number : kStoredNumbers) event.*number = take_varint(in);
  std::array<std::size_t, kStoredTexts.size()> sizes;
  for (std::size_t& size : sizes) size = take_varint(in);
  for (std::size_t at = 0; at < sizes.size(); in += sizes[at++]) {
    event.*kStoredTexts[at] = {in, sizes[at]};
  }
  return event;
}

std::string_view Event::headline() const {
  std::string_view text = message;
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  text = text.substr(0, text.find('\n'));
  return text.ends_with('\r') ? text.substr(0, text.size() - 1) : text;
}

std::string time_text(std::int64_t time, bool is_utc, char before_clock) {
  if (time == kNoTime) return {};
  const std::chrono::microseconds since(time);
  const auto days = std::chrono::floor<std::chrono::days>(since);
  const std::int64_t micros = (since - days).count();
  std::array<char, 48> text;
  char* out = text_format::put_date(text.data(), days.count());
  *out++ = before_clock;
  out = text_format::put_clock(out, micros / 1'000'000);
  *out++ = '.';
  const auto fraction = static_cast<std::uint32_t>(micros % 1'000'000);
  out = fraction % 1000 == 0 ? text_format::put_padded(out, fraction / 1000, 3)
                             : text_format::put_padded(out, fraction, 6);
  if (is_utc) *out++ = 'Z';
  return {text.data(), out};
}

std::string span_text(std::int64_t micros) {
  constexpr std::pair<double, std::string_view> kUnits[] = {
      {86'400e6, "d"}, {3'600e6, "h"}, {60e6, "min"}, {1e6, "s"}};
  const auto size = static_cast<double>(micros);
  for (const auto& [unit, name] : kUnits) {
    if (size >= unit) return fmt::format("{:.4g} {}", size / unit, name);
  }
  return fmt::format("{:.4g} ms", size / 1e3);
}

std::uint64_t key_of(std::string_view text, std::uint64_t seed) {
  return XXH3_64bits_withSeed(text.data(), text.size(), seed) | 1;
}

}  // namespace cleave::incidents
