#include "read/tails.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/error.h"
#include "core/strings.h"
#include "formats/name_index.h"
#include "formats/sample.h"
#include "formats/tail/labels.h"

namespace cleave {
namespace {

constexpr std::size_t kMostTailNotes = 20;

// Null for a pipe that was not kept.
std::unique_ptr<Text> open_again(const Plan& plan, const Source& source) {
  const bool is_kept = source.input->stored_size() || source.input->open_stored({})->size();
  return is_kept ? plan.open(source) : nullptr;
}

std::vector<bool> find_declared_texts(const Plan& plan, const Layout& layout) {
  std::vector<bool> is_text(plan.rules.empty() ? 0 : layout.names.size());
  const NameIndex names(std::span(layout.names).first(is_text.size()));
  for (std::size_t at = 0; at < plan.rules.size(); ++at) {
    const ColumnRules& rules = plan.rules[at];
    for (const std::string& name : rules.all_names()) {
      const std::size_t column = layout.has_header ? names.find(name).value_or(SIZE_MAX) : at;
      if (column >= is_text.size()) continue;
      is_text[column] = rules.type && rules.type->Equals(arrow::utf8());
    }
  }
  return is_text;
}

Tail search_source(const Plan& plan, const Source& source, Text& text, std::uint64_t end) {
  return find_tail({.format = source.shape->format(),
                    .layout = source.shape->layout,
                    .options = plan.job.options,
                    .text = text,
                    .end = end,
                    .reopen = [&] { return open_again(plan, source); },
                    .control = plan.job.control,
                    .read_before = source.begin,
                    .is_declared_text = find_declared_texts(plan, source.shape->layout),
                    .takes_samples_only = plan.surveyor != nullptr && source.is_seekable});
}

/// A stream that hands out no text until it knows that the text is not in the tail.
class BodyText final : public Text {
 public:
  BodyText(std::unique_ptr<Text> text, const Plan& plan, const Source& source)
      : text_(std::move(text)), plan_(plan), source_(source) {}

  std::size_t read_at(std::uint64_t offset, std::span<char> out) override {
    char ahead = 0;
    if (text_->read_at(offset + out.size() + kMostTailBytes, {&ahead, 1}) == 0) {
      const std::uint64_t end = size().value_or(0);
      out = out.first(std::min<std::uint64_t>(out.size(), end - std::min(end, offset)));
    }
    return text_->read_at(offset, out);
  }

  [[nodiscard]] std::optional<std::uint64_t> size() const override {
    const std::optional<std::uint64_t> end = text_->size();
    if (!end) return std::nullopt;
    SourceTail& tail = *source_.tail;
    const std::scoped_lock lock(tail.mutex);
    if (!tail.found) tail.found = search_source(plan_, source_, *text_, *end);
    return std::max(tail.found->begin, source_.begin);
  }

  void release(std::uint64_t offset) override {
    text_->release(offset - std::min(offset, kTailSearchBytes));
  }

  [[nodiscard]] bool seekable() const override { return text_->seekable(); }
  SourceBytes source_of(std::uint64_t begin, std::uint64_t end) override {
    return text_->source_of(begin, end);
  }
  [[nodiscard]] std::uint64_t stored_bytes_before(std::uint64_t offset) const override {
    return text_->stored_bytes_before(offset);
  }
  [[nodiscard]] std::string encoding() const override { return text_->encoding(); }
  [[nodiscard]] std::string compression() const override { return text_->compression(); }
  [[nodiscard]] bool has_byte_order_mark() const override { return text_->has_byte_order_mark(); }

 private:
  std::unique_ptr<Text> text_;
  const Plan& plan_;
  const Source& source_;
};

// The tail, if the read got there.
const Tail* reached_tail(const Plan& plan, const Source& source, const Extent& read) {
  if (!source.tail || !source.tail->found) return nullptr;
  const Tail& tail = *source.tail->found;
  const bool is_limited = read.counts.loaded >= plan.job.options.limit.value_or(UINT64_MAX);
  return read.end == tail.begin && !is_limited ? &tail : nullptr;
}

Counts counts_of(const Tail& tail) {
  return {.empty_rows = tail.blank_lines, .footer_lines = tail.lines};
}

// A row of nothing but nulls is skipped as empty, but its writer has counted it. And a record that
// a line break tore is rejected as two.
bool agrees_with_count(const Tail& tail, const Counts& counts) {
  return tail.stated_counts.empty() ||
         std::ranges::any_of(tail.stated_counts, [&](std::uint64_t stated) {
           return counts.loaded <= stated && stated <= counts.read() + counts.empty_rows;
         });
}

}  // namespace

void await_tail(const Plan& plan, Source& source) {
  if (seeks_tail(source.shape->format(), source.shape->layout, plan.job.options))
    source.tail = std::make_shared<SourceTail>();
}

void leave_out_tail(const Plan& plan, Source& source, Text& text) {
  if (source.end == kUnknownEnd) return await_tail(plan, source);
  if (!seeks_tail(source.shape->format(), source.shape->layout, plan.job.options)) return;
  // A stream that was cut before an unfinished record has a known end, but has not been read.
  const std::unique_ptr<Text> again = text.size() ? nullptr : plan.open(source);
  if (again) skip_to(*again, source.end - std::min(source.end, kTailSearchBytes));
  Tail tail = search_source(plan, source, again ? *again : text, source.end);
  if (tail.lines == 0 && tail.notes.empty()) return;
  source.end = tail.begin;
  source.tail = std::make_shared<SourceTail>();
  source.tail->found = std::move(tail);
}

std::unique_ptr<Text> open_body(const Plan& plan, const Source& source, bool may_reopen) {
  std::unique_ptr<Text> text = plan.open(source, may_reopen);
  if (!source.tail || source.end != kUnknownEnd) return text;
  return std::make_unique<BodyText>(std::move(text), plan, source);
}

Tail read_tail_of(const Plan& plan, const Source& source) {
  if (!source.tail) return {.begin = source.end};
  if (source.end == kUnknownEnd) {
    const std::unique_ptr<Text> text = open_body(plan, source);
    for (std::uint64_t at = 0; !text->size(); at += kTailSearchBytes) {
      read_range(*text, at, 1);
      if (!text->size()) text->release(at);
    }
  }
  return source.tail->found.value_or(Tail());
}

void account_for_tail(const Plan& plan, const Source& source, Extent& read, std::uint64_t line) {
  const Tail* tail = reached_tail(plan, source, read);
  if (tail == nullptr) return;
  const std::string& name = source.input->name();
  const auto stop = [&](const std::string& reason) {
    line += tail->blank_lines_above;
    throw Error(ErrorKind::kData, fmt::format("{}, line {}: {}", visible(name), line, reason),
                {name, line});
  };
  if (!tail->failure.empty()) {
    stop(fmt::format(
        "the file ends in the message '{}', so its export has probably failed. Export it again. "
        "To read only the rows that it has, use --skip-footer {}",
        visible(trim(tail->failure), 80), tail->lines));
  }
  if (!tail->doubt.empty()) stop(describe_doubt(*tail));
  // Only the body's own empty rows can be records.
  Counts body = read.counts;
  body.empty_rows -= source.skipped.empty_rows;
  if (plan.job.extents != nullptr)
    body.loaded += (*plan.job.extents)[plan.number_of(source)].earlier_records;
  if (!agrees_with_count(*tail, body)) {
    stop(fmt::format(
        "the file has {}, but ends in '{}', which counts otherwise. Rows may have been lost or "
        "added. To read the file as it is, use --skip-footer {}",
        counted(body.read(), "record"), visible(trim(tail->count_line), 60), tail->lines));
  }
  read.counts += counts_of(*tail);
  read.tail_bytes = tail->bytes;
}

void describe_tails(const Plan& plan, const std::vector<Extent>& read, Summary& summary) {
  // A tail that does not say what it is may be a record, so those are quoted first.
  std::vector<std::size_t> order(read.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(order, [&](std::size_t at) {
    const Tail* tail = reached_tail(plan, plan.sources[at], read[at]);
    return tail != nullptr && tail->stated_counts.empty() &&
           std::ranges::none_of(tail->texts, tails::starts_with_footer_word);
  });
  std::size_t files = 0;
  for (const std::size_t at : order) {
    const Source& source = plan.sources[at];
    const Tail* tail = reached_tail(plan, source, read[at]);
    if (tail == nullptr) continue;
    std::vector<std::string> notes = tail->notes;
    if (tail->lines > 0) notes.insert(notes.begin(), describe_skipped(*tail));
    if (notes.empty() || ++files > kMostTailNotes) continue;
    for (const std::string& note : notes) {
      summary.notes.push_back(
          read.size() == 1 ? note : fmt::format("{}: {}", visible(source.input->name()), note));
    }
  }
  if (files > kMostTailNotes) {
    summary.notes.push_back(fmt::format("There are such last lines in {}.",
                                        counted(files - kMostTailNotes, "more file")));
  }
}

void settle_tails(Plan& plan, const std::vector<Extent>& read) {
  for (std::size_t at = 0; at < read.size(); ++at) {
    Source& source = plan.sources[at];
    if (const Tail* tail = reached_tail(plan, source, read[at])) source.skipped += counts_of(*tail);
    if (source.tail && source.tail->found)
      source.end = std::max(source.tail->found->begin, source.begin);
  }
}

}  // namespace cleave
