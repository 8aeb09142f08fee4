#pragma once

#include <any>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/front_end.h"
#include "formats/report.h"

namespace cleave {

struct Extent;
struct Plan;
struct Shape;
struct Source;

/// What other code may ask of a format.
struct FormatTraits {
  std::string_view name;     ///< Reports and splits use it.
  std::string_view dialect;  ///< See `dialect_name`. Empty to go by the delimiter.
  /// Content never shows it, so `sniff` cannot describe it and options must.
  bool needs_options = false;
  bool is_binary = false;      ///< It is not decoded, and its records are numbered, not its lines.
  bool is_delimited = false;   ///< The layout's dialect says how to split a record.
  bool is_positional = false;  ///< Only a field's position tells its column.
  bool has_tail = false;       ///< Totals and notes may follow the records: see tail/tail.h.
  /// Each record names its own fields, so the columns are known only once all are read. Its
  /// splitters add to the plan's outline, and check that the text is valid.
  bool has_keys = false;
  /// Its text comes from `extract_text`. Lines are a sheet's rows, and a quoted field is a text
  /// cell.
  bool is_sheet = false;
};

/// An input format. One object serves one read, and may keep what it learns during that read. What
/// it knows of a single input goes in `Layout::state`.
///
/// Only `find_layout` and `open` are required. Methods that take a whole `Plan` are called on each
/// of its formats, even on one that no input turned out to have.
class Format : public FormatTraits {
 public:
  explicit Format(const FormatTraits& traits) : FormatTraits(traits) {}
  virtual ~Format() = default;

  // One input. Threads call these at the same time.

  /// The text to read in place of the input's own bytes. Null if `input` is not in this format.
  virtual std::unique_ptr<Text> extract_text(Input& /*input*/, const Options& /*options*/,
                                             const Control* /*control*/) const {
    return nullptr;
  }
  /// Whether the text before `end` is in this format. The last candidate is not asked.
  virtual bool recognises(Text& /*text*/, std::uint64_t /*end*/, const Options& /*options*/) const {
    return true;
  }
  virtual Layout find_layout(Text& text, std::uint64_t end, const Options& options) const = 0;
  [[nodiscard]] virtual std::unique_ptr<FrontEnd> open(const FrontEndSetup& setup) const = 0;

  /// `find_layout` for one of the plan's sources, whose name and other inputs may help.
  virtual Layout find_source_layout(const Plan& plan, const Source& source, Text& text,
                                    std::uint64_t end);
  /// `find_layout` for the joined text of a topic's messages.
  virtual Layout find_message_layout(Text& text, const Options& options) const;
  /// Whether a small file can take the layout of the first input, which saves finding its own.
  virtual bool shares_first_layout(const Plan& /*plan*/, const Source& /*source*/,
                                   Text& /*text*/) const {
    return false;
  }
  /// Whether a file that ends in these bytes is complete, though they are no record end.
  [[nodiscard]] virtual bool is_whole(std::string_view /*last_bytes*/) const { return false; }
  /// For a file that may grow: moves the end of `source` before a record that is half written.
  virtual void resume(const Plan& /*plan*/, Source& /*source*/, const Extent& /*extent*/) const {}

  /// `Layout::state` as bytes, which a split takes to another process.
  [[nodiscard]] virtual std::string pack_state(const Layout& /*layout*/) const { return {}; }
  [[nodiscard]] virtual std::any unpack_state(std::string_view /*bytes*/) const { return {}; }

  /// What it takes, besides the dialect and the names, to read one record of this layout without
  /// its file. Tables store it, so its meaning must never change. Nothing if that cannot be done.
  [[nodiscard]] virtual std::optional<std::string> stored_state(const Layout& /*layout*/,
                                                                const Options& /*options*/) const {
    return needs_options && !is_binary ? std::optional<std::string>("") : std::nullopt;
  }
  /// Applies that to what `find_message_layout` gave.
  virtual void restore_state(std::string_view /*stored*/, Layout& /*layout*/) const {}

  /// The fields of one line, such as a footer. None if the format cannot split a lone line.
  [[nodiscard]] virtual std::vector<std::string> fields_of(std::string_view /*line*/,
                                                           const Layout& /*layout*/) const {
    return {};
  }
  /// Whether the last line is a trailer record, such as `T|3|450.00`. `above` gives the last few
  /// records.
  [[nodiscard]] virtual bool is_trailer(std::string_view /*line*/,
                                        const std::function<std::string()>& /*above*/,
                                        const Layout& /*layout*/) const {
    return false;
  }
  /// What `sniff` prints. By default the reader makes a report from the first records.
  virtual std::optional<SniffReport> describe(Input& /*input*/, const Options& /*options*/,
                                              const Control* /*control*/) const {
    return std::nullopt;
  }

  /// Sets the options that fix `layout` in a drafted contract, so that a feed's drift is noticed.
  virtual void pin_layout(const Layout& layout, Options& options) const;

  // Planning, in this order.

  /// Compares the layouts of all inputs. `find_again` finds them anew, with what that has settled.
  virtual void review_layouts(Plan& /*plan*/, const std::function<void()>& /*find_again*/) {}
  /// Makes the final layouts agree with each other, or throws if they cannot.
  virtual void unite_layouts(Plan& /*plan*/) const {}
  /// Brings the keys that the records have shown into line with the job's columns.
  virtual void adapt_outline(const Plan& /*plan*/, Outline& /*outline*/) const {}
  /// Completes the names in the layout of `source`, and applies the job's `rename`.
  virtual void name_fields(const Plan& plan, const Source& source) const;
  /// The layout that the job's `inspect` sees for `source`.
  [[nodiscard]] virtual Layout layout_to_inspect(const Plan& plan, const Source& source) const;
  /// Adds what the format knows of the values to `columns`, one for each of `Plan::all_names`.
  virtual void describe_columns(const Plan& /*plan*/, std::vector<ColumnSpec>& /*columns*/) const {}
  /// Whether one input with this layout changes that for all. Every split then carries the layout.
  [[nodiscard]] virtual bool changes_columns(const Layout& /*layout*/) const { return false; }

  // A layout may leave a question open until a record depends on it. The splitter then reports a
  // flaw with `is_open_question`.

  /// Whether that is likely to happen, so that the first pass should not be the only one.
  [[nodiscard]] virtual bool expects_question(const Plan& /*plan*/) const { return false; }
  /// What one source says on the question, as bytes, since another process may have read it.
  [[nodiscard]] virtual std::string look_ahead(const Plan& /*plan*/,
                                               const Source& /*source*/) const {
    return {};
  }
  /// Looks ahead, and sets `Plan::answers`. The layouts are then found again.
  virtual void answer_questions(Plan& /*plan*/) const {}
  /// The same for a pass that cannot restart: sets the front end that each source goes on with.
  virtual void answer_in_pass(const Plan& /*plan*/,
                              std::vector<std::unique_ptr<FrontEnd>>& /*front_ends*/) {}

  // Learning from a pass.

  /// Whether a table should remember a part of this layout once some record confirms it.
  [[nodiscard]] virtual bool awaits_confirmation(const Plan& /*plan*/,
                                                 const Shape& /*shape*/) const {
    return false;
  }
  [[nodiscard]] virtual bool confirms(const Strip& /*strip*/, const Layout& /*layout*/) const {
    return false;
  }
  /// Adds to the summary of a finished read. `is_confirmed` has an entry for each source.
  virtual void summarise(const Plan& /*plan*/, const std::vector<bool>& /*is_confirmed*/,
                         Summary& /*summary*/) const {}
};

/// The formats that a read's inputs may have. The last takes any input that the others do not.
using Formats = std::vector<std::shared_ptr<Format>>;

/// Opens `input` as text, or as bytes if it is in one of the binary `formats`. The text of a
/// workbook is that of its sheet.
std::unique_ptr<Text> open_input(const Formats& formats, Input& input, const Options& options,
                                 const Control* control);

const std::shared_ptr<Format>& recognise(const Formats& formats, Text& text, std::uint64_t end,
                                         const Options& options);

bool is_sheet(const Formats& formats, Text& text, const Options& options);

/// A format's answer to the options of a read. It is empty if they rule the format out.
struct Candidate {
  std::shared_ptr<Format> format;
  bool is_asked_for = false;  ///< The options name it, so no later format is considered.
};

/// Whether the options say that the inputs are logs.
bool asks_for_log(const Options& options);

/// Whether the options leave it to the content to tell delimited text from other formats.
bool leaves_format_open(const Options& options);

/// Throws a usage error if one of the options in `names`, which are joined by spaces, is given, or
/// one that only delimited text has. `asked_by` is the option that chose the format.
void refuse_options(const Options& options, std::string_view asked_by, std::string_view names);

/// The format as `--from` takes it.
inline std::string_view format_name(const Layout& layout) {
  return layout.is_log ? "log" : layout.format->name;
}

/// What files must have in common to share a decimal mark or a date order: `json`, `log`, their
/// delimiter in hexadecimal, or `none` for a single column, whose delimiter is only a guess. Tables
/// store these names.
std::string dialect_name(const Layout& layout, const Options& options);

/// How to accept a change of spelling by `setting`, such as `decimal: ","`, in whole sentences.
std::string advice_on_change(std::string_view setting);

}  // namespace cleave
