#include "formats/delimited/sniff/advice.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "column/infer.h"
#include "core/strings.h"
#include "formats/delimited/sniff/spark_escapes.h"

namespace cleave::sniffing {
namespace {

constexpr std::size_t kRowsWeighed = 100;
constexpr std::size_t kKinds = static_cast<std::size_t>(ValueKind::kText) + 1;

using Kinds = std::vector<ValueKind>;

// How many values are of their column's commonest kind once `absorber` has taken the surplus.
std::size_t values_in_place(std::span<const Kinds> rows, std::size_t width, std::size_t absorber) {
  std::size_t in_place = 0;
  for (std::size_t column = 0; column < width; ++column) {
    std::array<std::size_t, kKinds> counts{};
    for (const Kinds& row : rows) {
      const std::size_t surplus = row.size() - width;
      const ValueKind kind = column == absorber && surplus > 0
                                 ? ValueKind::kText
                                 : row[column + (column > absorber ? surplus : 0)];
      ++counts.at(static_cast<std::size_t>(kind));
    }
    const std::size_t nulls = std::exchange(counts[0], 0);
    const auto* most = std::ranges::max_element(counts);
    // Anything passes for text, so keeping a column typed is worth more.
    in_place += nulls + *most * (most + 1 == counts.end() ? 1 : 2);
  }
  return in_place;
}

// The columns that best explain the surplus fields. Several fit equally if they are neighbours.
std::vector<std::string> likeliest_absorbers(std::span<const Row> records, const Layout& layout) {
  const std::size_t width = layout.names.size();
  std::vector<Kinds> rows;
  std::array<std::size_t, 2> taken{};
  for (const Row& row : records) {
    if (row.width < width || row.width > Row::kMostCells) continue;
    if (taken.at(row.width > width ? 1 : 0)++ >= kRowsWeighed) continue;
    Kinds& kinds = rows.emplace_back();
    for (const Cell& cell : row.cells) kinds.push_back(kind_of(cell.text));
  }
  std::vector<std::string> names;
  std::size_t best = 1;
  for (std::size_t column = 0; column < width && taken[1] > 0; ++column) {
    const std::size_t score = values_in_place(rows, width, column);
    if (score > best) names.clear();
    if (score >= best) names.push_back(layout.names[column]);
    best = std::max(best, score);
  }
  return names;
}

// How many short rows, from the first of `rows` on, add up to one record. 0 if they do not.
std::size_t torn_pieces(std::span<const Row> rows, std::size_t width) {
  std::size_t fields = 1;
  for (std::size_t count = 0; count < rows.size() && rows[count].width > 0 && count < 100;) {
    fields += rows[count++].width - 1;
    if (fields >= width) return fields == width && rows[count - 1].width < width ? count : 0;
  }
  return 0;
}

class Adviser {
 public:
  Adviser(const Options& options, SniffReport& report) : options_(options), report_(report) {}

  void read(std::span<const Row> records, const Tail& footer) {
    if (footer.lines > 0 && !options_.skip_footer) {
      suggest({"skip-footer", std::to_string(footer.lines)},
              fmt::format("The last {}, from '{}' on, may be a footer",
                          counted(footer.lines, "line"), visible(footer.first_line, 40)));
      if (report_.whole_input)
        records = records.first(records.size() - std::min(records.size(), footer.lines));
    }
    may_have_remarks_ = !options_.in.comment && std::ranges::none_of(records, [&](const Row& row) {
      return row.text.starts_with('#') && fault_of(row, report_.layout) == Fault::kNone;
    });
    for (std::size_t at = 0; at < records.size(); ++at) at += count(records.subspan(at));
    if (remarks_ > 0) suggest({"comment", "#"}, counted(remarks_, "odd line") + " may be remarks");
    if (surplus_ > 0 && options_.absorb.empty()) advise_on_surplus(records);
    if (torn_ > 0 && !options_.rejoin) {
      suggest({"rejoin", "true"}, "Line breaks seem to have torn " + counted(torn_, "record"));
    }
    if (short_ > 0 && !options_.pad) advise_on_short(records.size());
    if (broken_ > 0) advise_on_quotes(records);
    if (leaves_some_ && options_.rejects.empty()) {
      suggest({"rejects", "rejects.jsonl"},
              "Some records have no sure repair, and can be set aside");
    }
  }

 private:
  // Counts the first row's fault, and returns how many further rows share in it.
  std::size_t count(std::span<const Row> rows) {
    const Fault fault = fault_of(rows[0], report_.layout);
    if (fault == Fault::kNone) return 0;
    if (rows[0].text.starts_with('#') && may_have_remarks_) {
      ++remarks_;
    } else if (fault == Fault::kBrokenQuote) {
      ++broken_;
      escaped_ +=
          rows[0].text.find("\\" + report_.layout.dialect.quote) != std::string::npos ? 1 : 0;
    } else if (fault == Fault::kSurplus) {
      ++surplus_;
    } else if (const std::size_t pieces = torn_pieces(rows, report_.layout.names.size())) {
      ++torn_;
      return pieces - 1;
    } else {
      ++short_;
    }
    return 0;
  }

  void suggest(OptionValue option, const std::string& reason) {
    report_.notes.push_back(fmt::format("{}: --{}{}.", reason, option.name,
                                        option.value == "true" ? "" : " " + visible(option.value)));
    report_.suggestions.push_back(std::move(option));
  }

  void advise_on_surplus(std::span<const Row> records) {
    const std::vector<std::string> names = likeliest_absorbers(records, report_.layout);
    const std::string fault = "There are surplus fields in " + counted(surplus_, "record");
    if (names.size() == 1) {
      suggest({"absorb", names[0]}, fault + ", and the types point to one column");
      return;
    }
    leaves_some_ = true;
    std::vector<std::string> choices;
    for (const std::string& name : std::span(names).first(std::min<std::size_t>(names.size(), 4))) {
      choices.push_back("--absorb " + visible(name));
    }
    if (choices.empty()) choices.emplace_back("--absorb COLUMN");
    report_.notes.push_back(
        fmt::format("{}. The types do not show whose they are; if you know, use {}.", fault,
                    fmt::join(choices, " or ")));
  }

  void advise_on_short(std::size_t records) {
    const std::string fault = "Fields are missing from " + counted(short_, "record");
    if (short_ > 1 && 10 * short_ >= records) {
      suggest({"pad", "true"}, fault + ", perhaps because empty ones are left off the end");
    } else {
      leaves_some_ = true;
      report_.notes.push_back(fault + ". If they are the last ones, --pad makes them null.");
    }
  }

  void advise_on_quotes(std::span<const Row> records) {
    if (escaped_ == broken_ && !options_.in.expanded().escape &&
        report_.layout.dialect.escape.empty()) {
      // An escape that counts everywhere would change the unquoted fields that hold a backslash.
      const bool is_harmless = std::ranges::none_of(records, [](const Row& row) {
        return std::ranges::any_of(row.cells, [](const Cell& cell) {
          return !cell.quoted && cell.raw != "\\N" && cell.raw.find('\\') != std::string::npos;
        });
      });
      // Quotes that Spark would have left out hint at a database, whose escape counts everywhere.
      const bool is_other_writer = spark_signs(report_.layout).escape == EscapeSign::kAgainst;
      suggest(is_harmless && is_other_writer ? OptionValue{"escape", "\\"}
                                             : OptionValue{"dialect", "spark"},
              "Every broken quote has a backslash before it");
      return;
    }
    leaves_some_ = true;
    report_.notes.push_back(
        fmt::format("A quote is broken in {}. If quotes are only data here, use --quote none.",
                    counted(broken_, "record")));
  }

  const Options& options_;
  SniffReport& report_;
  std::size_t remarks_ = 0;
  std::size_t surplus_ = 0;
  std::size_t torn_ = 0;
  std::size_t short_ = 0;
  std::size_t broken_ = 0;
  std::size_t escaped_ = 0;
  bool may_have_remarks_ = false;
  bool leaves_some_ = false;
};

}  // namespace

Fault fault_of(const Row& row, const Layout& layout) {
  const std::size_t width = layout.names.size();
  if (row.is_broken()) return Fault::kBrokenQuote;
  if (row.width == width + 1 && row.ends_empty && layout.trailing_delimiter) return Fault::kNone;
  if (row.width == width) return Fault::kNone;
  return row.width > width ? Fault::kSurplus : Fault::kShort;
}

void advise(std::span<const Row> records, const Tail& footer, const Options& options,
            SniffReport& report) {
  Adviser(options, report).read(records, footer);
}

}  // namespace cleave::sniffing
