#include "formats/delimited/quotes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "core/error.h"
#include "core/strings.h"
#include "formats/delimited/escapes.h"
#include "formats/delimited/sniff/sniff.h"
#include "formats/delimited/sniff/trial.h"
#include "scan/field_scanner.h"

namespace cleave {
namespace {

constexpr std::string_view kUsualQuote = "\"";
constexpr sniffing::Effort kQuoteEffort{.rows = 2048, .bytes = 64 << 10};
// A few values may have apostrophes around them by chance. This many rows, if they are also most
// of the rows, show that the writer quotes with them.
constexpr std::size_t kFewestQuotedRows = 8;

std::string quote_key(std::string_view dialect) { return fmt::format("quote:{}", dialect); }

bool is_delimited(const Layout& layout) {
  return layout.format->is_delimited && !layout.names.empty();
}

/// Whether the job keeps a quote, and no option gives it.
bool follows_quotes(const Plan& plan) {
  return plan.job.spellings && !plan.job.options.in.expanded().quote;
}

/// The start of a text, to be read with one quote or another.
class QuoteTrials {
 public:
  QuoteTrials(Text& text, std::uint64_t end, const Layout& layout, const Options& options)
      : sample_(text, end, options.record_size_limit()),
        hints_(options),
        dialect_(layout.dialect) {}

  [[nodiscard]] sniffing::Trial with(const std::string& quote) const {
    Dialect dialect = dialect_;
    dialect.quote = quote;
    return {sample_.window(), std::move(dialect), kQuoteEffort, hints_};
  }

  /// Whether the text has evidence of its quote. Without any, the sniffer assumes the usual one.
  [[nodiscard]] bool shows_its_quote() const {
    return dialect_.quote != kUsualQuote || with(dialect_.quote).quoted > 0;
  }

  /// Whether the text clearly uses its own quote, and not the `remembered` one.
  [[nodiscard]] bool disproves(const std::string& remembered) const {
    if (!shows_its_quote()) return false;
    const sniffing::Trial own = with(dialect_.quote);
    const sniffing::Trial kept = with(remembered);
    if (own.irregular() < kept.irregular()) return true;
    const bool is_mostly_quoted =
        own.quoted >= kFewestQuotedRows && 2 * own.quoted > own.rows.size();
    // Nearly every writer uses the usual quote, so one field in it hints at a new writer.
    const bool is_usual = dialect_.quote == kUsualQuote && !remembered.empty();
    return kept.quoted == 0 && (is_mostly_quoted || is_usual);
  }

 private:
  sniffing::Sample sample_;
  sniffing::Hints hints_;
  Dialect dialect_;
};

std::string phrase(const std::string& quote) {
  return quote.empty() ? "not quoted" : fmt::format("quoted with {}", visible(quote));
}

[[noreturn]] void refuse_quote(const std::string& found, const std::string& remembered) {
  std::string value;
  append_json_string(value, found.empty() ? "none" : found);
  throw Error(ErrorKind::kRefused,
              fmt::format("its fields are {}, but the feed's earlier ones were {}. {}",
                          phrase(found), phrase(remembered), advice_on_change("quote: " + value)));
}

/// Refuses `other` if it proves another quote than `first` has settled. Either may be the wrong
/// one, so the error names neither as its file.
void require_agreement(const Plan& plan, const Source& first, const Source& other) {
  const std::string& settled = first.shape->layout.dialect.quote;
  const std::string& own = other.shape->layout.dialect.quote;
  if (own == settled) return;
  try {
    sniff_as_remembered(plan, *plan.open(other), other.end, options_for_layout(plan, *other.input));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kRefused) throw;
    throw Error(ErrorKind::kRefused,
                fmt::format("the fields of {} are {}, but those of {} are {}. Ask the sender to "
                            "correct one, or load each file alone with its `format.quote`.",
                            visible(first.input->name()), phrase(settled),
                            visible(other.input->name()), phrase(own)));
  }
}

bool is_quoted_record(std::string_view text, const ReferenceScanner& scanner, Record& record) {
  if (text.empty()) return false;
  scanner.scan(text, 0, true, record);
  return std::ranges::any_of(record.fields, &FieldSpan::quoted);
}

bool has_quoted_header(const Layout& layout) {
  return std::ranges::any_of(layout.header_records, [&](const std::string& header) {
    Record record;
    return header.find(layout.dialect.quote) != std::string::npos &&
           is_quoted_record(header, ReferenceScanner(layout.dialect), record);
  });
}

}  // namespace

Layout sniff_as_remembered(const Plan& plan, Text& text, std::uint64_t end,
                           const Options& options) {
  Layout own = sniff_layout(text, end, options);
  if (!follows_quotes(plan) || own.names.empty()) return own;
  const auto found = plan.spellings.find(quote_key(dialect_name(own, options)));
  if (found == plan.spellings.end() || found->second == own.dialect.quote) return own;
  const std::string& remembered = found->second;
  const QuoteTrials trials(text, end, own, options);
  if (trials.disproves(remembered)) refuse_quote(own.dialect.quote, remembered);

  Options given = options;
  given.in.quote = remembered;
  given.in.delimiter = own.dialect.delimiter;
  Layout kept = sniff_layout(text, end, given);
  if (kept.names != own.names && trials.shows_its_quote()) {
    refuse_quote(own.dialect.quote, remembered);
  }
  return kept;
}

bool may_quote_otherwise(const Plan& plan, Text& text, const Layout& layout) {
  if (!follows_quotes(plan)) return false;
  const sniffing::Sample sample(text, text.size().value_or(kUnknownEnd), kQuoteEffort.bytes);
  return std::ranges::any_of(std::array{kUsualQuote, std::string_view("'")}, [&](auto quote) {
    return quote != layout.dialect.quote &&
           opens_a_field(quote, layout.dialect.delimiter, sample.window().text);
  });
}

bool settle_quotes(Plan& plan) {
  if (!follows_quotes(plan)) return false;
  std::map<std::string, std::vector<const Source*>> sources_by_key;
  for (const Source& source : plan.sources) {
    const Layout& layout = source.shape->layout;
    if (!is_delimited(layout)) continue;
    sources_by_key[quote_key(dialect_name(layout, plan.job.options))].push_back(&source);
  }
  const auto quote_of = [](const Source* source) { return source->shape->layout.dialect.quote; };
  bool is_any = false;
  for (const auto& [key, sources] : sources_by_key) {
    if (std::ranges::adjacent_find(sources, std::not_equal_to(), quote_of) == sources.end()) {
      continue;
    }
    // Only one of two quotes can be the usual one, so some file shows its own.
    const auto first = std::ranges::find_if(sources, [&](const Source* source) {
      const std::unique_ptr<Text> text = plan.open(*source);
      return QuoteTrials(*text, source->end, source->shape->layout, plan.job.options)
          .shows_its_quote();
    });
    if (!plan.spellings.emplace(key, quote_of(*first)).second) continue;
    is_any = true;
    for (const Source* source : sources) require_agreement(plan, **first, *source);
  }
  return is_any;
}

bool lacks_quote(const Plan& plan, const DialectGroup& group) {
  return plan.job.spellings && !plan.spellings.contains(quote_key(group.name));
}

bool has_quoted_field(const Strip& strip, const Dialect& dialect) {
  const std::string_view text = strip.text.text();
  if (dialect.quote.empty()) return false;
  const auto find_opening = [&](std::size_t from) {
    std::size_t at = text.find(dialect.quote, from);
    // The inch mark of `27" monitor` is common, and not worth a scan of its record.
    while (at != std::string_view::npos && at > 0 && is_digit(text[at - 1])) {
      at = text.find(dialect.quote, at + 1);
    }
    return at;
  };
  std::size_t at = find_opening(0);
  if (at == std::string_view::npos) return false;
  const ReferenceScanner scanner(dialect);
  Record record;
  while (at != std::string_view::npos) {
    const auto row = std::ranges::upper_bound(strip.rows, at, {}, &Strip::Row::end);
    if (row == strip.rows.end()) break;
    if (is_quoted_record(text.substr(row->begin, row->end - row->begin), scanner, record)) {
      return true;
    }
    at = find_opening(row->end);
  }
  return false;
}

void add_used_quotes(const Plan& plan, const std::vector<bool>& was_quoted, Spellings& spellings) {
  const bool is_given = !follows_quotes(plan);
  for (std::size_t at = 0; at < plan.sources.size(); ++at) {
    const Shape& shape = *plan.sources[at].shape;
    if (!is_delimited(shape.layout)) continue;
    const std::string key = quote_key(plan.groups[shape.group].name);
    const std::string& quote = shape.layout.dialect.quote;
    if (spellings.contains(key) || was_quoted[at] || (!is_given && quote != kUsualQuote) ||
        has_quoted_header(shape.layout)) {
      spellings[key] = quote;
    }
  }
}

bool opens_a_field(std::string_view quote, std::string_view delimiter, std::string_view text) {
  for (auto at = text.find(quote); at != std::string_view::npos; at = text.find(quote, at + 1)) {
    const std::string_view before = text.substr(0, at);
    if (before.empty() || before.ends_with(delimiter) || before.ends_with('\n')) return true;
  }
  return false;
}

std::uint64_t before_open_quote(Text& text, const Dialect& dialect, std::uint64_t begin,
                                std::uint64_t end) {
  constexpr std::size_t kMostOpenLines = 100;
  constexpr std::size_t kBlockBytes = 1 << 20;
  const ReferenceScanner scanner(dialect, kBlockBytes);
  skip_to(text, begin);
  Record record;
  for (std::size_t at = 1; begin < end && at > 0; begin += at) {
    text.release(begin);
    const std::string bytes = read_range(text, begin, std::min(end - begin, 4 * kBlockBytes));
    const bool is_last = begin + bytes.size() == end;
    for (at = 0; at < bytes.size(); at = record.next) {
      scanner.scan(bytes, at, is_last, record);
      if (record.status == RecordStatus::kIncomplete) break;
      if (is_last && record.status == RecordStatus::kUnclosedQuote &&
          count_occurrences(std::string_view(bytes).substr(at), dialect.line_break()) <=
              kMostOpenLines) {
        return begin + at;
      }
    }
  }
  return end;
}

}  // namespace cleave
