// `takes_part_of_values` of dialect_search.h.
#include <algorithm>
#include <iterator>
#include <string>

#include "core/contains.h"
#include "core/strings.h"
#include "formats/delimited/sniff/candidates.h"
#include "formats/delimited/sniff/dialect_search.h"
#include "formats/delimited/sniff/profile.h"

namespace cleave::sniffing {
namespace {

// Decides whether a long delimiter that holds a usual one, such as `~|~`, is more than that byte.
class LongDelimiter {
 public:
  LongDelimiter(const Trial& trial, std::string_view core)
      : core_(core),
        table_(trial.from(trial.first_split)),
        gaps_(table_[0].width - 1),
        votes_(vote_on_first(table_, trial.width)) {
    std::ranges::partition_copy(core, std::back_inserter(usual_), std::back_inserter(others_),
                                is_usual_delimiter);
  }

  [[nodiscard]] bool is_proven() const {
    if (!fills_every_gap()) return false;
    if (others_.empty()) {
      const bool is_repeat = contains_only(core_, core_.substr(0, 1));
      const bool spells_empty_fields = contains_any(core_, ",;") || (is_repeat && !is_of_pipes());
      return !spells_empty_fields || has_likely_header();
    }
    return is_symmetric() ? proves_symmetric() : proves_asymmetric();
  }

 private:
  // Whether it splits some row so that no usual delimiter is left in the values.
  [[nodiscard]] bool fills_every_gap() const {
    const auto has_leftover = [&](const Cell& cell) {
      return !cell.quoted && contains_any(cell.text, usual_);
    };
    return std::ranges::any_of(table_, [&](const Row& row) {
      return row.width > 1 && std::ranges::none_of(row.cells, has_leftover);
    });
  }

  [[nodiscard]] bool is_symmetric() const {
    return is_mirrored(core_) || core_.substr(0, core_.find_first_of(usual_)) ==
                                     core_.substr(core_.find_last_of(usual_) + 1);
  }

  [[nodiscard]] bool is_of_pipes() const { return contains_only(usual_, "|"); }
  [[nodiscard]] bool is_seldom_in_values() const {
    return is_of_pipes() && contains_only(others_, "~^");
  }

  [[nodiscard]] bool may_have_header() const {
    return holds_only_names(table_[0]) && !votes_.show_data();
  }
  [[nodiscard]] bool has_evident_header() const {
    return holds_only_names(table_[0]) && votes_.show_header();
  }
  [[nodiscard]] bool has_likely_header() const {
    return has_evident_header() || (gaps_ >= 2 && may_have_header());
  }

  // Values would hardly end and start with the `~` of `~|~`, but `|-|` may be a column of dashes.
  [[nodiscard]] bool proves_symmetric() const {
    if (has_likely_header() || is_seldom_in_values()) return true;
    if (!is_of_pipes() || std::ranges::any_of(others_, is_letter)) return false;
    if (core_[0] != '|') return true;
    return !contains_any(others_, "-?. [{") && (gaps_ >= 2 || may_have_header());
  }

  // `|$` and `%|` may be a currency sign and a unit, even in a header.
  [[nodiscard]] bool proves_asymmetric() const {
    if (is_seldom_in_values()) return gaps_ >= 2 || may_have_header();
    if (!has_evident_header()) return false;
    if (contains_only(others_, "~^#@*!&=:")) return gaps_ >= 2;
    return is_of_pipes() && gaps_ >= 3;
  }

  std::string_view core_;
  std::span<const Row> table_;
  std::size_t gaps_;
  Votes votes_;
  std::string usual_;
  std::string others_;
};

// Whether colons are taken for the delimiter, though they stand in `2024-03-15 14:22:08`.
bool cuts_timestamps(const Trial& trial) {
  if (trial.dialect.delimiter != ":") return false;
  const auto ends_at_hour = [](const Cell& cell) {
    const std::size_t start = cell.text.size() - std::string_view("2024-03-15 14").size();
    return !cell.quoted && start <= cell.text.size() &&
           kind_of(std::string(cell.text.substr(start)) + ":00:00") == ValueKind::kTime;
  };
  const auto is_cut = [&](const Row& row) { return has_cell(row, ends_at_hour); };
  return 2 * std::ranges::count_if(trial.rows, is_cut) > std::ssize(trial.rows);
}

// `~INFO~` once in each row is a value between two delimiters, but `~SEP~` is a delimiter.
bool is_constant_column(const Trial& trial) {
  const std::string delimiter = lower_case(trial.dialect.delimiter);

  return trial.width == 2 && delimiter.size() > 3 && delimiter.front() == delimiter.back() &&
         is_among(delimiter[0], "~^:") && std::ranges::any_of(delimiter, is_letter) &&
         !contains(delimiter, "sep") && !contains(delimiter, "del") &&
         !contains(delimiter, "split") && !holds_only_names(trial.rows[0]);
}

}  // namespace

bool takes_part_of_values(const Trial& trial) {
  const std::string& delimiter = trial.dialect.delimiter;
  if (cuts_timestamps(trial) || is_constant_column(trial)) return true;
  if (delimiter.size() < 2 || trial.dialect.splits_on_space_runs()) return false;
  const std::string_view bare = trim(delimiter);
  if (bare.size() == 1 && is_usual_delimiter(bare[0])) return false;  // It is only padded.
  const bool is_usual = rarity_of(delimiter) == Rarity::kUsual;
  const bool takes_sign = delimiter.front() == '%' || is_among(delimiter.back(), "-+.$");
  if (!is_usual && takes_sign && !is_mirrored(delimiter)) return true;
  const std::string_view core = without_spaces(delimiter);
  if (core.size() < 2) return false;
  // If the first or the last field has the marks too, they belong to the values: `(a),(b)`.
  const Row& first = trial.rows[trial.first_split];
  if (first.cells.front().text.starts_with(core.back())) return true;
  if (first.width == first.cells.size() && first.cells.back().text.ends_with(core.front())) {
    return true;
  }
  return is_usual && !LongDelimiter(trial, core).is_proven();
}

}  // namespace cleave::sniffing
