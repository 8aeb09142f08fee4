#include "write/record_log_file.h"

#include <fmt/format.h>
#include <simdutf.h>

#include <charconv>
#include <utility>

#include "core/strings.h"

namespace cleave {
namespace {

constexpr std::size_t kLogFlushBytes = 256 << 10;
constexpr std::string_view kLineKey = R"(,"line":)";  // Within a string, its quotes are escaped.

// File names and reasons may hold bytes that JSON cannot.
void append_label(std::string& out, std::string_view label) {
  if (is_utf8(label)) return append_json_string(out, label);
  append_json_string(out, visible(label));
}

void append_exact_bytes(std::string& out, std::string_view bytes) {
  if (is_utf8(bytes)) {
    out += R"(,"text":)";
    return append_json_string(out, bytes);
  }
  out += R"(,"base64":")";
  const std::size_t start = out.size();
  out.resize(start + simdutf::base64_length_from_binary(bytes.size()));
  simdutf::binary_to_base64(bytes.data(), bytes.size(), out.data() + start);
  out += '"';
}

void append_log_line(std::string& out, const LoggedRecord& record) {
  out += R"({"file":)";
  append_label(out, record.file);
  out += kLineKey;
  out += fmt::format_int(record.line).c_str();
  out += R"(,"offset":)";
  out += fmt::format_int(record.offset).c_str();
  out += R"(,"column":)";
  if (record.column.empty()) {
    out += "null";
  } else {
    append_label(out, record.column);
  }
  out += R"(,"reason":)";
  append_label(out, record.reason);
  append_exact_bytes(out, record.bytes);
  if (record.is_redacted) out += R"(,"redacted":true)";
  out += "}\n";
}

}  // namespace

RecordLogFile::RecordLogFile(std::unique_ptr<Output> output) : output_(std::move(output)) {}

void RecordLogFile::restart() {
  lines_.clear();
  output_->restart();
}

void RecordLogFile::add(std::span<const LoggedRecord> records) {
  for (const LoggedRecord& record : records) {
    append_log_line(lines_, record);
    if (lines_.size() >= kLogFlushBytes) flush();
  }
  if (!output_->seekable()) flush();  // A reader of a pipe expects lines promptly.
}

void RecordLogFile::add_lines(std::string_view lines) {
  flush();
  output_->append(lines);
}

void RecordLogFile::finish() {
  flush();
  output_->finish();
}

void RecordLogFile::flush() {
  output_->append(lines_);
  lines_.clear();
}

std::string with_lines_shifted(std::string_view lines, std::uint64_t shift) {
  std::string shifted;
  for (std::size_t key = 0; (key = lines.find(kLineKey)) != std::string_view::npos;) {
    shifted += lines.substr(0, key + kLineKey.size());
    lines.remove_prefix(key + kLineKey.size());
    std::uint64_t line = 0;
    lines.remove_prefix(std::from_chars(lines.data(), lines.data() + lines.size(), line).ptr -
                        lines.data());
    shifted += fmt::format_int(line + shift).c_str();
  }
  return shifted += lines;
}

}  // namespace cleave
