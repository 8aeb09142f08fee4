// Looks at the head and the tail of each input: `find_sources` of planner.h.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "core/clock.h"
#include "core/error.h"
#include "core/pipeline.h"
#include "core/strings.h"
#include "formats/sample.h"
#include "io/messages.h"
#include "io/url.h"
#include "read/planner.h"
#include "read/stored_layout.h"
#include "read/tails.h"
#include "scan/field_scanner.h"

namespace cleave {
namespace {

constexpr std::size_t kBlockBytes = 1 << 20;
constexpr std::uint64_t kSmallFileBytes = 1 << 20;
constexpr std::uint64_t kSmallStreamBytes = 256 << 10;
constexpr std::size_t kBytesAboveFooter = 8 << 10;

/// The last bytes of `text`, and their offset. Reads a stream to its end.
std::pair<std::string, std::uint64_t> read_tail(Text& text, std::size_t size,
                                                const Control* control) {
  for (std::uint64_t at = 0; !text.size(); at += kBlockBytes) {
    if (control != nullptr) control->throw_if_cancelled();
    if (at > size + kBlockBytes) text.release(at - size - kBlockBytes);
    read_range(text, at, 1);
  }
  const std::uint64_t end = text.size().value_or(0);
  const std::uint64_t begin = end - std::min<std::uint64_t>(end, size);
  return {read_range(text, begin, end - begin), begin};
}

/// Moves the end of `source` before its footer, and before a last record that is not finished.
void cut_tail(const Plan& plan, Source& source, std::string_view line_break, bool whole_only) {
  const std::uint64_t footer = plan.job.options.skip_footer.value_or(0);
  for (std::size_t size = 64 << 10;; size *= 16) {
    const auto [bytes, offset] = read_tail(*plan.open(source), size, plan.job.control);
    std::string_view rest = bytes;
    const auto drop_last_line = [&] {
      const std::size_t found = rest.rfind(line_break);
      const std::size_t cut = found == std::string_view::npos ? 0 : found + line_break.size();
      return std::exchange(rest, rest.substr(0, cut)).substr(cut);
    };
    SkippedFooter dropped;
    while (dropped.lines.size() < footer && !rest.empty()) {
      const bool is_ended = rest.ends_with(line_break);
      if (is_ended) rest.remove_suffix(line_break.size());
      const std::string_view line = drop_last_line();
      if (line.find_first_not_of(" \t\r\x1a") == std::string_view::npos) continue;
      if (dropped.lines.empty()) dropped.ends_in_line_break = is_ended;
      dropped.lines.emplace_back(line.substr(0, line.find_last_not_of("\r\x1a") + 1));
    }
    if (whole_only) drop_last_line();
    if (!rest.empty() || offset == 0) {
      source.end = offset + rest.size();
      source.skipped.requested_lines = dropped.lines.size();
      if (footer == 0 || plan.job.extents == nullptr) return;
      std::ranges::reverse(dropped.lines);
      dropped.begin = source.end;
      dropped.above = rest.substr(rest.size() - std::min(rest.size(), kBytesAboveFooter));
      source.footer = std::make_shared<SkippedFooter>(std::move(dropped));
      return;
    }
  }
}

std::uint64_t count_lines(Text& text, std::uint64_t end, std::string_view line_break) {
  std::uint64_t lines = 0;
  for (std::uint64_t at = 0; at < end; at += kBlockBytes) {
    text.release(at);
    const std::size_t size = std::min<std::uint64_t>(end - at, kBlockBytes + line_break.size() - 1);
    lines += count_occurrences(read_range(text, at, size), line_break);
  }
  return lines;
}

void sniff_source(const Plan& plan, Source& source, Text& text, std::uint64_t end) {
  try {
    const std::shared_ptr<Format>& format = recognise(plan.formats, text, end, plan.job.options);
    source.shape = std::make_shared<Shape>(format->find_source_layout(plan, source, text, end));
    source.shape->layout.format = format;
  } catch (const Error& error) {
    const std::string& name = source.input->name();
    const bool is_about_text =
        error.kind() == ErrorKind::kData || error.kind() == ErrorKind::kRefused;
    if (!is_about_text || !error.place().file.empty()) throw;
    throw Error(error.kind(), fmt::format("{}: {}", visible(name), error.what()),
                {name, error.place().line, error.place().column});
  }
}

/// A topic's messages all have one layout.
Layout find_shared_layout(const Plan& plan, const std::vector<const Messages*>& parts) {
  const Options& options = plan.job.options;
  const std::unique_ptr<Text> text = joined_text(parts);
  const auto& format = recognise(plan.formats, *text, text->size().value_or(0), options);
  Layout layout = format->find_message_layout(*text, options);
  layout.format = format;
  return layout;
}

/// Messages have no header or footer.
void find_message_sources(Plan& plan) {
  std::vector<const Messages*> parts;
  for (const auto& input : plan.job.inputs) parts.push_back(input->messages());
  std::shared_ptr<Shape> shape;
  for (std::size_t at = 0; at < parts.size(); ++at) {
    const std::string stored = plan.job.extents == nullptr ? "" : (*plan.job.extents)[at].layout;
    if (!stored.empty()) {
      shape = std::make_shared<Shape>(restore_layout(plan, *plan.job.inputs[at], stored));
    } else if (!shape) {
      shape = std::make_shared<Shape>(find_shared_layout(plan, parts));
    }
    shape->layout.data_start = 0;
    shape->layout.skipped = {};
    plan.sources[at] = {.input = plan.job.inputs[at].get(),
                        .shape = shape,
                        .end = parts[at]->text_size(),
                        .first_line = parts[at]->number_at(0),
                        .is_seekable = true};
  }
}

// One plain file on a disk is sniffed from a few samples, sooner than a task could start.
bool is_quick_to_sniff(const Plan& plan) {
  const Source& source = plan.sources[0];
  if (plan.sources.size() > 1 || is_remote(source.input->name()) ||
      source.input->archive() != nullptr ||
      (plan.job.extents != nullptr && (*plan.job.extents)[0].begin > 0)) {
    return false;
  }
  const std::unique_ptr<Text> text = plan.open(source);
  return text->seekable() && !is_sheet(plan.formats, *text, plan.job.options);
}

}  // namespace

void find_source(Plan& plan, std::size_t number) {
  const Options& options = plan.job.options;
  Source& source = plan.sources[number];
  if (plan.job.control != nullptr) plan.job.control->throw_if_cancelled();
  const Extent extent = plan.job.extents == nullptr ? Extent() : (*plan.job.extents)[number];
  const std::unique_ptr<Text> text = plan.open(source);
  source.is_seekable = text->seekable();
  const bool shares_layout =
      plan.has_many_files && number > 0 && source.input->stored_size() < kSmallFileBytes &&
      plan.sources[0].shape->format().shares_first_layout(plan, source, *text) &&
      !is_sheet(plan.formats, *text, options);
  if (shares_layout) {
    source.shape = plan.sources[0].shape;
  } else {
    sniff_source(plan, source, *text, text->size().value_or(kUnknownEnd));
  }
  if (const auto& rows = source.shape->layout.typed) {
    source.end = source.shape->is_empty() ? 0 : rows->count * rows->row_bytes;
    // Such a file cannot grow, so an earlier read has taken all of it.
    if (extent.begin > 0) source.begin = source.end;
    return;
  }
  const bool is_binary = source.shape->format().is_binary;
  // Knowing the size of a small stream lets it share a chunk with its neighbours.
  if (!text->size() && source.input->stored_size().value_or(UINT64_MAX) < kSmallStreamBytes) {
    read_range(*text, kSmallFileBytes, 1);
  }
  source.end = text->size().value_or(kUnknownEnd);

  if (options.skip_footer > 0 || extent.whole_records_only) {
    const Dialect& dialect = source.shape->layout.dialect;
    cut_tail(plan, source, dialect.record_end.empty() ? "\n" : dialect.record_end,
             extent.whole_records_only && !is_binary);
  }
  source.begin = extent.begin;
  leave_out_tail(plan, source, *text);
  // A footer is not evidence of the layout.
  const bool has_tail = source.tail && source.end > source.shape->layout.data_start;
  if ((options.skip_footer > 0 || has_tail) && source.end < kSmallFileBytes && !shares_layout)
    sniff_source(plan, source, *text, source.end);
  source.begin = std::max(source.shape->layout.data_start, extent.begin);
  source.end = source.shape->is_empty() ? source.begin : std::max(source.end, source.begin);
  if (plan.job.extents != nullptr) source.shape->format().resume(plan, source, extent);
  if (extent.begin == 0) source.skipped += source.shape->layout.skipped;
  if (!is_binary) {
    source.first_line +=
        count_lines(*text, source.begin, source.shape->layout.dialect.line_break());
  }
}

void find_sources(Plan& plan) {
  const std::size_t count = plan.job.inputs.size();
  if (count == 0) throw Error(ErrorKind::kUsage, "there is no input to read");
  plan.sources.assign(count, {});
  if (plan.job.inputs[0]->messages() != nullptr) return find_message_sources(plan);
  plan.has_many_files = count >= kManyFiles;
  for (std::size_t at = 0; at < count; ++at) plan.sources[at].input = plan.job.inputs[at].get();
  if (plan.surveyor != nullptr) {
    try {
      if (is_quick_to_sniff(plan)) return find_source(plan, 0);
    } catch (const SamplesNotEnough&) {
      plan.sources[0] = {.input = plan.job.inputs[0].get()};
    }
    return plan.surveyor->find_sources(plan);
  }
  find_source(plan, 0);
  constexpr std::size_t kFilesPerTask = 16;
  const std::size_t step = plan.has_many_files ? kFilesPerTask : 1;
  const auto start = std::chrono::steady_clock::now();
  parallel_for(
      plan.job.options.thread_count(), (count - 1 + step - 1) / step, [&](std::size_t task) {
        for (std::size_t at = 1 + task * step; at < std::min(count, 1 + (task + 1) * step); ++at) {
          find_source(plan, at);
        }
      });
  plan.parallel_seconds = seconds_since(start);
}

}  // namespace cleave
