// Delimited text: what concerns whole records. Single fields are the FieldGuard's.
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>
#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "core/strings.h"
#include "scan/reference.h"
#include "write/sinks.h"
#include "write/text/digits.h"
#include "write/text/field_quoter.h"
#include "write/text/text_sink.h"
#include "write/text/value_text.h"

namespace cleave::spelling {
namespace {

Style style_for(const DialectOptions& all) {
  Style style{.item_delimiter = all.item_delimiter ? std::string_view(*all.item_delimiter) : ",",
              .key_delimiter = all.key_delimiter ? std::string_view(*all.key_delimiter) : ":"};
  if (style.item_delimiter.empty() || style.key_delimiter.empty()) {
    throw Error(ErrorKind::kUsage, "item and key delimiters cannot be empty");
  }
  if (all.preset == "postgres") style.binary = BinaryStyle::kHex;
  if (all.preset == "hive") style.binary = BinaryStyle::kBase64;
  if (all.preset == "mysql") {
    style.true_text = "1";
    style.false_text = "0";
    style.utc_mark = "+00:00";
  }
  return style;
}

bool wants_header(const DialectOptions& all, const arrow::Schema& schema) {
  if (all.header_rows > 1U) throw Error(ErrorKind::kUsage, "--out-header-rows takes 0 or 1");
  const bool is_made_up = schema.metadata() && schema.metadata()->Contains(kMadeUpNamesKey);
  return schema.num_fields() > 0 && all.header_rows.value_or(is_made_up ? 0 : 1) == 1;
}

// A spreadsheet shows text after an apostrophe, and does not run it.
void disarm_formulas(std::span<Cell> cells, Arena& arena) {
  constexpr std::string_view kFormulaStarts = "=+-@\t\r\n";
  for (Cell& cell : cells) {
    std::string_view text = arena.text(cell);
    while (text.starts_with(' ')) text.remove_prefix(1);
    if (text.empty() || kFormulaStarts.find(text[0]) == std::string_view::npos) continue;
    cell = arena.close_cell(arena.copy(put(arena.room(cell.size + 1), "'"), cell));
  }
}

class DelimitedFormat final : public RowFormat {
 public:
  DelimitedFormat(const arrow::Schema& schema, const Options& options)
      : all_(options.out.expanded()),
        style_(style_for(all_)),
        guard_(options.out, schema.num_fields()),
        guards_plain_values_(guard_.endangers_plain_values()),
        names_(schema.field_names()) {
    for (const auto& field : schema.fields()) is_plain_.push_back(is_plain(*field->type()));
    const auto plain = std::ranges::find(is_plain_, true);
    if (names_.size() > 1 && plain != is_plain_.end() && !options.keep_empty_rows &&
        guard_.null_text().empty() && !guard_.dialect().quote.empty()) {
      witness_column_ = plain - is_plain_.begin();
    }
    if (wants_header(all_, schema)) spell_header();
  }

  [[nodiscard]] std::string header() const override { return header_; }

  void append_rows(const arrow::RecordBatch& batch, std::int64_t first, Strip& strip,
                   Bytes& out) const override {
    for (std::size_t at = 0; at < names_.size(); ++at) {
      fill_column(strip, at, is_plain_[at], [&] {
        spell({*batch.column_data()[at], first, strip.column(at)}, style_, strip.arena);
      });
    }
    if (witness_column_) mark_null_rows(strip);
    guard_.fill_nulls(strip.cells, strip.arena);
    if (!header_.empty()) disguise_header_twins(strip);
    join(strip, out);
  }

 private:
  template <typename Spell>
  void fill_column(Strip& strip, std::size_t at, bool plain, const Spell& spell_values) const {
    const std::size_t from = strip.arena.size();
    try {
      spell_values();
      if (!plain && all_.preset == "excel") disarm_formulas(strip.column(at), strip.arena);
      if (plain && guards_plain_values_) guard_.refuse_null_text(strip.column(at), strip.arena);
      if (!plain || guards_plain_values_) {
        guard_.protect(strip.column(at), from, at + 1 == names_.size(), strip.arena);
      }
    } catch (const Error& error) {
      throw Error(error.kind(),
                  fmt::format("cannot write column '{}': {}", visible(names_[at]), error.what()),
                  {.column = names_[at]});
    }
  }

  void spell_header() {
    Strip strip;
    strip.rows = 1;
    strip.cells.resize(names_.size());
    for (std::size_t at = 0; at < names_.size(); ++at) {
      fill_column(strip, at, false, [&] { strip.cells[at] = strip.arena.add(names_[at]); });
      if (names_.size() == 1) quote_phrase(strip.cells[at], strip.arena);
      header_fields_.emplace_back(strip.arena.text(strip.cells[at]));
    }
    Bytes text;
    join(strip, text);
    header_ = text.view();
  }

  // The only name would otherwise read as several that are separated by spaces or colons.
  void quote_phrase(Cell& name, Arena& arena) const {
    const std::string& quote = guard_.dialect().quote;
    const std::string_view text = arena.text(name);
    if (quote.empty() || text.starts_with(quote)) return;
    if (text.find_first_of(" :#@^~") == std::string_view::npos) return;
    name = arena.add(fmt::format("{0}{1}{0}", quote, text));
  }

  // A row of nothing but delimiters would be skipped. Where no text can stand, "" is null too.
  void mark_null_rows(Strip& strip) const {
    const std::span<Cell> witnesses = strip.column(*witness_column_);
    for (std::size_t row = 0; row < strip.rows; ++row) {
      if (!witnesses[row].is_null()) continue;
      std::size_t at = 0;
      while (at < names_.size() && strip.column(at)[row].is_null()) ++at;
      if (at < names_.size()) continue;
      witnesses[row] = strip.arena.add(guard_.dialect().quote + guard_.dialect().quote);
    }
  }

  // A record that equals the header would be skipped as a repeat of it.
  void disguise_header_twins(Strip& strip) const {
    for (std::size_t row = 0; row < strip.rows; ++row) {
      std::size_t at = 0;
      for (; at < names_.size(); ++at) {
        const std::string_view field = strip.arena.text(strip.column(at)[row]);
        if (field.empty() || field[0] != header_fields_[at][0] || field != header_fields_[at])
          break;
      }
      if (at == names_.size()) quote_one_more(strip, row);
    }
  }

  void quote_one_more(Strip& strip, std::size_t row) const {
    const std::string& quote = guard_.dialect().quote;
    for (std::size_t at = 0; at < names_.size(); ++at) {
      if (header_fields_[at].starts_with(quote)) continue;
      strip.column(at)[row] = strip.arena.add(fmt::format("{0}{1}{0}", quote, header_fields_[at]));
      return;
    }
    throw Error(ErrorKind::kData,
                "a row is spelled just like the header, and would be skipped as a repeat of it; "
                "use --out-header-rows 0");
  }

  void join(Strip& strip, Bytes& out) const {
    strip.glue.assign(names_.size() + 1, strip.arena.add(guard_.delimiter()));
    strip.glue.front() = {};
    strip.glue.back() = strip.arena.add(guard_.record_end());
    const std::size_t before = out.size();
    join_rows(strip.arena, strip.cells, strip.rows, strip.glue, out);
    if (guard_.is_tangled()) require_same_split(out.view().substr(before), strip);
  }

  void require_same_split(std::string_view rows, Strip& strip) const {
    // The record end before these rows could also merge with their start.
    const std::string text = guard_.record_end() + std::string(rows);
    const ReferenceScanner scanner(guard_.dialect());
    Record record;
    scanner.scan(text, 0, true, record);
    bool is_same = record.field_count == 1 && record.next == guard_.record_end().size();
    for (std::size_t row = 0; is_same && row < strip.rows; ++row) {
      scanner.scan(text, record.next, true, record);
      is_same = record.status == RecordStatus::kOk && record.field_count == names_.size();
      std::size_t expected = record.begin;
      for (std::size_t at = 0; is_same && at < names_.size(); ++at) {
        is_same = record.fields[at].begin == expected;
        expected += strip.column(at)[row].size + strip.glue[at + 1].size;
      }
      is_same = is_same && record.next == expected;
    }
    if (is_same) return;
    throw Error(ErrorKind::kData,
                fmt::format("the record '{}' would be split wrongly, since the delimiter, record "
                            "end, quote, escape and null text run into each other; change one",
                            visible(std::string_view(text).substr(record.begin, 200), 60)));
  }

  const DialectOptions all_;
  const Style style_;
  const FieldGuard guard_;
  const bool guards_plain_values_;
  const std::vector<std::string> names_;
  std::vector<bool> is_plain_;
  std::optional<std::size_t> witness_column_;  // Where a row of nulls shows that it is a row.
  std::vector<std::string> header_fields_;
  std::string header_;
};

}  // namespace
}  // namespace cleave::spelling

std::unique_ptr<cleave::Sink> cleave::csv_sink(std::unique_ptr<Output> output,
                                               const Options& options) {
  const auto make_format = [options](const arrow::Schema& schema) {
    return std::make_unique<spelling::DelimitedFormat>(schema, options);
  };
  make_format(arrow::Schema({}));  // Wrong options are reported before any input is read.
  return spelling::text_sink(std::move(output), options, make_format);
}
