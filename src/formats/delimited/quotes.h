#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "formats/plan.h"

/// The quote that a table remembers for each dialect, under the key `quote:DIALECT`. It is empty
/// for a feed whose quotes are data. None of this applies to a job without `spellings`.
namespace cleave {

/// The layout of `text` before `end`, with the remembered quote unless an option gives one. Throws
/// a refusal if the start of the text proves another quote.
Layout sniff_as_remembered(const Plan& plan, Text& text, std::uint64_t end, const Options& options);

/// Whether `text` must be sniffed for its quote, though it starts like a file of `layout`.
bool may_quote_otherwise(const Plan& plan, Text& text, const Layout& layout);

/// Where inputs of one dialect were found to differ in their quote, the first that uses its quote
/// settles it for the others, as if it had been loaded earlier. Returns whether that happened, and
/// so whether the layouts must be found again. Throws a refusal if another input proves its own.
bool settle_quotes(Plan& plan);

/// Whether the table has yet to learn this dialect's quote.
bool lacks_quote(const Plan& plan, const DialectGroup& group);

/// Whether a row of `strip` has a quoted field.
bool has_quoted_field(const Strip& strip, const Dialect& dialect);

/// Adds the quotes that a finished read used. `was_quoted` says for each source whether one of its
/// records had a quoted field.
void add_used_quotes(const Plan& plan, const std::vector<bool>& was_quoted, Spellings& spellings);

/// Whether `quote` stands at the start of a line or after `delimiter`, somewhere in `text`.
bool opens_a_field(std::string_view quote, std::string_view delimiter, std::string_view text);

/// Where the last record from `begin` to `end` starts if its writer is still inside a quoted field,
/// and else `end`. A quote that stays open for many lines is taken for a broken one.
std::uint64_t before_open_quote(Text& text, const Dialect& dialect, std::uint64_t begin,
                                std::uint64_t end);

}  // namespace cleave
