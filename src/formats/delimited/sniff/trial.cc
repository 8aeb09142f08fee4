#include "formats/delimited/sniff/trial.h"

#include <map>
#include <optional>
#include <utility>

#include "core/contains.h"
#include "formats/delimited/sniff/spark_escapes.h"
#include "types/types.h"

namespace cleave::sniffing {
namespace {

// Whether some backslash stands before a byte other than `escaped`, as in `C:\data`.
bool has_plain_backslash(std::string_view text, std::string_view escaped) {
  for (auto at = text.find('\\'); at < text.size() - 1; at = text.find('\\', at + 2)) {
    if (!is_among(text[at + 1], escaped)) return true;
  }
  return false;
}

// Spark quotes the fields that hold a quote or a separator, and no others.
bool quotes_like_spark(const Trial& trial) {
  const Dialect& dialect = trial.dialect;
  return !has_cell(trial.rows, [&](const Cell& cell) {
    return cell.quoted ? is_quoted_needlessly(cell.raw, dialect)
                       : contains(cell.raw, dialect.quote);
  });
}

// A backslash is an escape only if that makes more records regular, so `C:\dir\` stays a path.
void try_escape(Trial& best, Window window, std::string_view seen, Effort effort,
                const Hints& hints) {
  const Dialect plain = best.dialect;
  if (hints.given.escape || best.irregular() == 0 || !contains(seen, "\\")) return;
  if (contains(plain.marks(), "\\")) return;
  const auto improves = [&](const Trial& trial) {
    const bool is_table = trial.agreeing > trial.irregular();
    return is_table && trial.irregular() < best.irregular() && trial.shape() > best.shape();
  };
  std::optional<Trial> spark;
  if (!plain.quote.empty() && contains(seen, '\\' + plain.quote)) {
    spark.emplace(window, with_spark_escapes(plain), effort, hints);
    const auto is_unescaped = [&](const Cell& cell) {
      return cell.quoted && has_plain_backslash(cell.raw, '\\' + plain.quote);
    };
    if (!improves(*spark) || has_cell(spark->rows, is_unescaped)) spark.reset();
  }
  if (!has_plain_backslash(seen, "\\\"'\r\n\t,N" + plain.marks())) {
    Dialect dialect = plain;
    dialect.escape = "\\";
    Trial everywhere(window, std::move(dialect), effort, hints);
    const bool beats_spark =
        !spark || everywhere.irregular() < spark->irregular() ||
        (everywhere.irregular() == spark->irregular() && everywhere.agreeing >= spark->agreeing &&
         !hints.given.escapes_only_in_quotes && !quotes_like_spark(*spark));
    if (improves(everywhere) && beats_spark) {
      best = std::move(everywhere);
      return;
    }
  }
  if (spark) best = std::move(*spark);
}

// Apostrophes are common in text. So another quote wins only if it makes more rows regular, or if
// it encloses a field in most rows.
bool quotes_better(const Trial& other, const Trial& best) {
  if (other.quoted <= best.quoted || other.quoted <= other.broken) return false;
  const bool joins_rows =
      other.rows.size() < best.rows.size() && (other.width == 1 || other.agreeing < 2);
  if (joins_rows) return false;
  if (other.irregular() < best.irregular() && other.shape() > best.shape()) return true;
  constexpr double kStrayQuoteShare = 0.25;  // A few values may be in double quotes all the same.
  const bool is_habit = is_most(other.quoted, other.rows.size()) &&
                        share_of(best.quoted, other.quoted) < kStrayQuoteShare;
  return is_habit && other.irregular() <= best.irregular();
}

// Whether so many quotes are broken that they may be data. Writers that separate by commas or
// semicolons always quote, and those that separate by tabs seldom do.
bool may_be_unquoted(const Trial& trial) {
  const std::string& delimiter = trial.dialect.delimiter;
  if (contains_any(delimiter, ",;")) return false;
  return trial.broken > trial.quoted + (delimiter == "\t" ? 0 : 1);
}

}  // namespace

Hints::Hints(const Options& all) : options(all), given(all.in.expanded()) {
  if (!all.schema.empty()) {
    for (DeclaredColumn& column : parse_schema(all.schema)) names.push_back(std::move(column.name));
  }
  declared_columns = names.size();
  if (!all.absorb.empty() && all.absorb != "auto") names.push_back(all.absorb);
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
}

bool Hints::name_cells_of(const Row& row) const {
  if (names.empty()) return false;
  const auto named = std::ranges::count_if(row.cells, [&](const Cell& cell) {
    return std::ranges::binary_search(names, cell.text, std::less<>());
  });
  return named >= (names.size() > 1 && row.width > 1 ? 2 : 1);
}

Row scan_line(std::string_view line, const Dialect& dialect) {
  return scan_rows({line}, ReferenceScanner(dialect), {.rows = 1}).at(0);
}

std::vector<Row> scan_content(Window window, const ReferenceScanner& scanner, Effort effort) {
  std::vector<Row> rows = scan_rows(window, scanner, effort);
  std::erase_if(rows, [](const Row& row) { return !row.has_content(); });
  return rows;
}

std::size_t usual_width(std::span<const Row> rows) {
  std::map<std::size_t, std::size_t, std::greater<>> counts{{1, 0}};  // The widest wins a tie.
  for (const Row& row : rows) {
    if (row.width > 1 && row.filled > 0) ++counts[row.width];
  }
  return std::ranges::max_element(counts, {}, [](const auto& one) { return one.second; })->first;
}

Trial::Trial(Window window, Dialect tried, Effort effort, const Hints& hints)
    : dialect(std::move(tried)) {
  rows = scan_content(window, ReferenceScanner(dialect, hints.options.record_size_limit()), effort);
  width = usual_width(rows);
  for (const Row& row : rows) {
    agreeing += row.width == width ? 1 : 0;
    split += row.width > 1 ? 1 : 0;
    broken += row.is_broken() ? 1 : 0;
    quoted += std::ranges::any_of(row.cells, &Cell::quoted) ? 1 : 0;
    first_split += split == 0 ? 1 : 0;
    first_agreeing += agreeing == 0 ? 1 : 0;
  }
}

bool may_escape_everywhere(std::span<const Row> rows) {
  const auto has_pair = [](const Cell& cell) { return !cell.quoted && contains(cell.raw, "\\\\"); };
  const auto has_single = [](const Cell& cell) {
    // The added space makes a single backslash at the end count too.
    return !cell.quoted && cell.raw != "\\N" &&
           has_plain_backslash(std::string(cell.raw) + ' ', "\\");
  };
  return has_cell(rows, has_pair) && !has_cell(rows, has_single);
}

Trial try_quotes_and_escapes(Window window, const Dialect& dialect, Effort effort,
                             const Hints& hints) {
  Trial best(window, dialect, effort, hints);
  const std::size_t reach = best.rows.empty() ? 0 : best.rows.back().next;
  const std::string_view seen = window.text.substr(0, std::max(reach, effort.bytes));
  try_escape(best, window, seen, effort, hints);
  if (hints.given.quote) return best;

  const auto with_quote = [&](std::string_view quote) {
    Dialect changed = dialect;
    changed.quote = quote;
    Trial trial(window, std::move(changed), effort, hints);
    try_escape(trial, window, seen, effort, hints);
    return trial;
  };
  for (const std::string_view quote : {"'", "`", "~", "þ"}) {
    const auto opens = [&](const Cell& cell) {
      return !cell.quoted && cell.text.starts_with(quote);
    };
    if (!contains(seen, quote) || contains(dialect.delimiter + dialect.record_end, quote)) continue;
    if (!has_cell(best.rows, opens)) continue;
    if (Trial other = with_quote(quote); quotes_better(other, best)) best = std::move(other);
  }
  if (may_be_unquoted(best)) {
    if (Trial bare = with_quote(""); bare.is_perfect()) best = std::move(bare);
  }
  return best;
}

}  // namespace cleave::sniffing
