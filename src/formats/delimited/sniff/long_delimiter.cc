#include "formats/delimited/sniff/long_delimiter.h"

#include <algorithm>
#include <iterator>
#include <string>

#include "core/strings.h"
#include "formats/delimited/sniff/candidates.h"
#include "formats/delimited/sniff/profile.h"

namespace cleave::sniffing {
namespace {

bool holds_any(std::string_view text, std::string_view bytes) {
  return text.find_first_of(bytes) != std::string::npos;
}

// A delimiter that holds a usual one, and what the sample says for it.
class LongDelimiter {
 public:
  LongDelimiter(const Trial& trial, std::string_view core)
      : core_(core),
        table_(std::span(trial.rows).subspan(trial.first_split)),
        gaps_(table_[0].width - 1),
        votes_(Profile(table_.subspan(1), trial.width).compare(table_[0])) {
    std::ranges::partition_copy(core, std::back_inserter(usual_), std::back_inserter(others_),
                                is_usual_delimiter);
  }

  [[nodiscard]] bool is_proven() const {
    if (!fills_every_gap()) return false;
    if (others_.empty()) {
      const bool is_repeat = core_.find_first_not_of(core_[0]) == std::string::npos;
      const bool spells_empty_fields = holds_any(core_, ",;") || (is_repeat && !is_of_pipes());
      return !spells_empty_fields || has_likely_header();
    }
    return is_symmetric() ? proves_symmetric() : proves_lopsided();
  }

 private:
  [[nodiscard]] bool fills_every_gap() const {
    const auto has_leftover = [&](const Cell& cell) {
      return !cell.quoted && holds_any(cell.text, usual_);
    };
    return std::ranges::any_of(table_, [&](const Row& row) {
      return row.width > 1 && std::ranges::none_of(row.cells, has_leftover);
    });
  }

  [[nodiscard]] bool is_symmetric() const {
    return is_mirrored(core_) || core_.substr(0, core_.find_first_of(usual_)) ==
                                     core_.substr(core_.find_last_of(usual_) + 1);
  }

  [[nodiscard]] bool is_of_pipes() const {
    return usual_.find_first_not_of('|') == std::string::npos;
  }
  [[nodiscard]] bool is_seldom_in_values() const {
    return is_of_pipes() && others_.find_first_not_of("~^") == std::string::npos;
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

  // `~|~` would need both neighbours to wear the same mark, but `|-|` may be a column of dashes.
  [[nodiscard]] bool proves_symmetric() const {
    if (has_likely_header() || is_seldom_in_values()) return true;
    if (!is_of_pipes() || std::ranges::any_of(others_, is_letter)) return false;
    if (core_[0] != '|') return true;
    return !holds_any(others_, "-?. [{") && (gaps_ >= 2 || may_have_header());
  }

  // `|$` and `%|` are what signs and units look like, even in a header.
  [[nodiscard]] bool proves_lopsided() const {
    if (is_seldom_in_values()) return gaps_ >= 2 || may_have_header();
    if (!has_evident_header()) return false;
    if (others_.find_first_not_of("~^#@*!&=:") == std::string::npos) return gaps_ >= 2;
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
  const auto is_cut = [](const Row& row) {
    const auto ends_at_hour = [](const Cell& cell) {
      const std::string_view text = cell.text;
      return !cell.quoted && text.size() >= 13 &&
             kind_of(std::string(text.substr(text.size() - 13)) + ":00:00") == ValueKind::kTime;
    };
    return std::ranges::any_of(row.cells, ends_at_hour);
  };
  return 2 * std::ranges::count_if(trial.rows, is_cut) > std::ssize(trial.rows);
}

// `~INFO~` once in each row is a value between two delimiters, unless it says that it separates.
bool is_constant_column(const Trial& trial) {
  const std::string delimiter = lower_case(trial.dialect.delimiter);
  const auto says = [&](std::string_view word) {
    return delimiter.find(word) != std::string::npos;
  };
  return trial.width == 2 && delimiter.size() > 3 && delimiter.front() == delimiter.back() &&
         holds_any("~^:", {delimiter.data(), 1}) && std::ranges::any_of(delimiter, is_letter) &&
         !says("sep") && !says("del") && !says("split") && !holds_only_names(trial.rows[0]);
}

}  // namespace

bool swallows_values(const Trial& trial) {
  const std::string& delimiter = trial.dialect.delimiter;
  if (cuts_timestamps(trial) || is_constant_column(trial)) return true;
  if (delimiter.size() < 2 || trial.dialect.splits_on_space_runs()) return false;
  const std::string_view bare = trim(delimiter);
  if (bare.size() == 1 && is_usual_delimiter(bare[0])) return false;  // It is only padded.
  const bool is_usual = rarity_of(delimiter) == Rarity::kUsual;
  const bool takes_sign = delimiter.front() == '%' || holds_any("-+.$", {&delimiter.back(), 1});
  if (!is_usual && takes_sign && !is_mirrored(delimiter)) return true;
  const std::string_view core = without_spaces(delimiter);
  if (core.size() < 2) return false;
  // The first and last fields show whether all of them wear the marks: `(a),(b)`.
  const Row& first = trial.rows[trial.first_split];
  if (first.cells.front().text.starts_with(core.back())) return true;
  if (first.width == first.cells.size() && first.cells.back().text.ends_with(core.front())) {
    return true;
  }
  return is_usual && !LongDelimiter(trial, core).is_proven();
}

}  // namespace cleave::sniffing
