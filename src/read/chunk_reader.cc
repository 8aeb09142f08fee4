#include "read/chunk_reader.h"

#include <arrow/record_batch.h>

#include <algorithm>

#include "read/chunker.h"
#include "read/provenance.h"
#include "read/tails.h"
#include "repair/repairer.h"
#include "scan/field_scanner.h"

namespace cleave {
namespace {

// A strip's text, index and cells should stay in the second-level cache, but it needs enough rows
// to pay for each column's set-up.
constexpr std::size_t kSmallestStrip = 96 << 10;
constexpr std::size_t kLargestStrip = 2 << 20;
constexpr std::size_t kRowsPerStrip = 320;
constexpr std::size_t kFirstSeamWindow = 8 << 10;
constexpr std::size_t kLastSeamWindow = 2 << 20;
constexpr std::size_t kLookPastStop = 2 << 10;
constexpr std::size_t kShownBytes = 1000;

/// Editors add a line end to a file, or take one away, whatever ends its records, and DOS put a
/// Ctrl-Z after it. What that leaves at the end of `text` is not part of the last value.
std::string_view without_last_mark(std::string_view text, const Dialect& dialect) {
  std::string_view record_end = dialect.record_end;
  const auto drop = [](std::string_view& from, std::string_view end) {
    const bool is_there = from.ends_with(end);
    if (is_there) from.remove_suffix(end.size());
    return is_there;
  };
  if (text == "\x1a" || text.ends_with("\n\x1a")) text.remove_suffix(1);
  if (record_end.empty()) {
    const std::string_view line = text.substr(0, line_end_start(text.data(), 0, text.size()));
    const bool is_escaped = !dialect.escape.empty() && line.ends_with(dialect.escape);
    return is_escaped ? text : line;
  }
  if (text.ends_with(record_end)) return text;
  if (drop(record_end, "\n")) {
    drop(record_end, "\r");
    drop(text, record_end);
  } else if (drop(text, "\n") && !text.ends_with(record_end)) {
    drop(text, "\r");
  }
  return text;
}

}  // namespace

ChunkReader::ChunkReader(const PassSetup& setup)
    : setup_(setup), plan_(setup.plan), row_cells_(count_cells(plan_.specs)) {
  strip_.looks_ahead = setup.looks_ahead;
  converters_.reserve(plan_.groups.size());
  for (std::size_t group = 0; group < plan_.groups.size(); ++group) {
    converters_.emplace_back(plan_, setup.typing, group);
  }
}

void ChunkReader::load(const Cursor& cursor, std::uint64_t offset, std::size_t size) {
  const std::uint64_t left = cursor.source.end - std::min(offset, cursor.source.end);
  const auto room = strip_.text.overwrite(std::min<std::uint64_t>(size, left));
  const std::size_t got = cursor.text.read_at(offset, room);
  strip_.text.shorten(got);
  strip_.at_end = got < size || got == left;
  if (strip_.at_end && !cursor.source.shape->format().is_binary) {
    const Dialect& dialect = cursor.source.shape->layout.dialect;
    strip_.text.shorten(without_last_mark(strip_.text.text(), dialect).size());
  }
}

std::optional<std::uint64_t> ChunkReader::find_seam(const Cursor& cursor, std::uint64_t nominal) {
  if (messages_ != nullptr) return messages_->start_of(messages_->first_from(nominal));
  if (batches_ != nullptr) return good_typed_start(*cursor.source.shape, nominal);
  for (std::size_t size = kFirstSeamWindow; size <= kLastSeamWindow; size *= 4) {
    load(cursor, nominal, size);
    const auto start = front_end_->guess_start(strip_.text.text(), strip_.at_end);
    if (start) return nominal + *start;
    if (strip_.at_end) break;
  }
  return std::nullopt;
}

// Splits the next strip, which grows until it holds a record, and returns how much of it was taken.
std::size_t ChunkReader::split_next(const Cursor& cursor, std::uint64_t stop) {
  const std::uint64_t at = cursor.piece.end;
  const std::uint64_t limit = plan_.job.options.record_size_limit();
  // In a wide table each row has its own cache line of the index, so few rows fill the cache.
  const std::size_t fields = cursor.source.shape->layout.names.size();
  const bool is_wide = strip_bytes_ > 0 && fields > 16;
  const std::size_t smallest = is_wide ? kSmallestStrip / 8 : kSmallestStrip;
  std::size_t size = plan_.job.strip_bytes > 0 ? plan_.job.strip_bytes
                                               : std::clamp(strip_bytes_, smallest, kLargestStrip);
  if (stop - at < size) size = std::min<std::size_t>(size, stop - at + kLookPastStop);
  strip_.stop = std::min<std::uint64_t>(stop - at, kLargestStrip);
  strip_.most_rows =
      std::min<std::uint64_t>(rows_left_, most_strip_rows(std::max(fields, row_cells_)));
  strip_.offset = at;
  strip_.new_keys = &cursor.chunk.new_keys;
  strip_.source = cursor.piece.source;
  strip_.has_new_keys = false;
  if (messages_ != nullptr && at < cursor.source.end) {
    return cutter_.split(*messages_, at, size, *splitter_, strip_);
  }
  if (batches_ != nullptr) {
    strip_.forget_records();
    return splitter_->split(strip_);
  }
  while (true) {
    load(cursor, at, size);
    strip_.forget_records();
    const std::size_t taken = strip_.text.text().empty() ? 0 : splitter_->split(strip_);
    if (taken > 0 || strip_.at_end) return taken;
    if (size >= limit + kLargestStrip) break;
    size = std::min<std::uint64_t>(4 * size, limit + kLargestStrip);
  }
  strip_.flaws.push_back(oversize_flaw(limit));
  strip_.flaws.back().end = kShownBytes;
  strip_.flaws.back().is_fatal = true;
  return 0;
}

// Without a byte that ends lines, a record's line is its number among the records.
bool ChunkReader::numbers_records(const Cursor& cursor) const {
  return cursor.source.shape->format().is_binary ||
         cursor.source.shape->layout.dialect.line_break().size() > 1;
}

std::uint64_t ChunkReader::lines_before(const Cursor& cursor, std::size_t offset) {
  if (messages_ != nullptr) {
    return messages_->number_at(cursor.piece.end + offset) -
           messages_->number_at(*cursor.piece.begin);
  }
  if (numbers_records(cursor)) {
    return cursor.piece.lines + (std::ranges::lower_bound(starts_, offset) - starts_.begin());
  }
  if (offset < counted_to_) counted_to_ = counted_lines_ = 0;
  counted_lines_ += count_occurrences(strip_.text.text().substr(counted_to_, offset - counted_to_),
                                      cursor.source.shape->layout.dialect.line_break());
  counted_to_ = offset;
  return cursor.piece.lines + counted_lines_;
}

void ChunkReader::log(const Cursor& cursor, PendingLog& pending, const Flaw& flaw) {
  const std::uint64_t base = cursor.piece.end;
  SourceBytes source = batches_ != nullptr
                           ? SourceBytes{.bytes = batches_->show(flaw.begin)}
                           : cursor.text.source_of(base + flaw.begin, base + flaw.end);
  pending.records.push_back({cursor.source.input->name(), lines_before(cursor, flaw.begin),
                             source.offset, flaw.column, flaw.reason, std::move(source.bytes),
                             flaw.more_columns});
  pending.pieces.push_back(&cursor.piece - cursor.chunk.pieces.data());
}

void ChunkReader::log_flaws(const Cursor& cursor) {
  std::vector<Flaw>& flaws = strip_.flaws;
  std::ranges::stable_sort(flaws, {}, &Flaw::begin);
  for (std::size_t first = 0, at = 1; at < flaws.size(); ++at) {
    if (flaws[at].begin != flaws[first].begin) {
      first = at;
    } else if (flaws[at].column != flaws[first].column) {
      flaws[first].more_columns.push_back(flaws[at].column);
    }
  }
  flaws.erase(std::ranges::unique(flaws, {}, &Flaw::begin).begin(), flaws.end());
  cursor.piece.counts.rejected += flaws.size();
  for (Flaw& flaw : flaws) {
    const bool refuses = flaw.is_fatal || (plan_.job.rejects == nullptr && !setup_.is_sample);
    if (refuses || cursor.chunk.part) log(cursor, cursor.chunk.rejects, flaw);
    if (!refuses) continue;
    // The message shows the record as text, whatever its encoding was.
    if (batches_ == nullptr) {
      cursor.chunk.rejects.records.back().bytes =
          strip_.text.text().substr(flaw.begin, std::min(flaw.end - flaw.begin, kShownBytes));
    }
    if (!flaw.is_fatal) {
      flaw.advice += flaw.advice.empty() ? "" : " ";
      flaw.advice += "To set bad records aside and load the rest, use --rejects FILE.";
    }
    cursor.chunk.refusal = flaw.advice;
    cursor.chunk.has_open_question = flaw.is_open_question;
    if (flaw.is_contradiction) cursor.chunk.refusal_kind = ErrorKind::kRefused;
    return;
  }
}

// Counts and logs what became of the strip's first `size` bytes.
void ChunkReader::account(const Cursor& cursor, std::size_t size) {
  Piece& piece = cursor.piece;
  const std::vector<bool>& is_bad = converter_->bad_rows();
  const std::size_t loaded = strip_.rows.size() - std::ranges::count(is_bad, true);
  counted_to_ = counted_lines_ = 0;
  log_flaws(cursor);
  const bool lists_repairs = plan_.job.repairs != nullptr && cursor.chunk.part;
  if (is_bad.empty() && !lists_repairs) {
    piece.counts.repaired += strip_.repaired.size();
  } else {
    for (const auto [row, repairs] : strip_.repaired) {
      if (!is_bad.empty() && is_bad[row]) continue;
      ++piece.counts.repaired;
      if (!lists_repairs) continue;
      log(cursor, cursor.chunk.repairs,
          {strip_.rows[row].begin, strip_.rows[row].end, describe_repairs(repairs)});
    }
  }
  const std::uint64_t lines = lines_before(cursor, size);
  if (plan_.job.options.provenance && cursor.chunk.part) {
    const bool is_one_a_line = lines - piece.lines == strip_.rows.size() && !strip_.at_end;
    for (std::size_t row = 0; row < strip_.rows.size(); ++row) {
      if (!is_bad.empty() && is_bad[row]) continue;
      cursor.chunk.row_lines.push_back(static_cast<std::int64_t>(
          is_one_a_line ? piece.lines + row : lines_before(cursor, strip_.rows[row].begin)));
    }
  }
  piece.lines = lines;
  piece.counts += strip_.skipped;
  piece.counts.loaded += loaded;
  rows_left_ -= loaded;
}

void ChunkReader::convert(const Cursor& cursor, std::size_t size) {
  Chunk& chunk = cursor.chunk;
  const std::uint64_t to_come = batch_text_ + chunk_text_;
  const std::uint64_t expected = takes_remainder(to_come) ? to_come : setup_.batch_bytes + size;
  batch_text_ += size;
  chunk_text_ -= std::min<std::uint64_t>(chunk_text_, size);
  if (strip_.has_new_keys && !setup_.is_sample) setup_.has_new_keys = true;
  if (setup_.has_new_keys) chunk.only_finds_keys = true;
  if (strip_.has_new_keys || chunk.only_finds_keys) return converter_->pass_over();

  const std::uint64_t cells = chunk.part ? strip_.rows.size() * row_cells_ + strip_.item_cells : 0;
  batch_cells_ += cells;
  chunk.cells += cells;
  const auto ratio = [](double most, double so_far) {
    return std::max(most, so_far) / (so_far + 1);
  };
  const double growth = std::min(
      ratio(expected, batch_text_),
      ratio(static_cast<double>(setup_.cells.of_batch) + static_cast<double>(cells), batch_cells_));
  converter_->convert(strip_, size, *splitter_, cursor.source, growth);
}

// A batch takes in a short remainder of its chunk, so that no tiny batch follows it.
bool ChunkReader::takes_remainder(std::uint64_t to_come) const {
  return to_come / 3 * 2 < setup_.batch_bytes;
}

bool ChunkReader::is_batch_full() const {
  return batch_cells_ > setup_.cells.of_batch ||
         (batch_text_ >= setup_.batch_bytes && !takes_remainder(batch_text_ + chunk_text_));
}

void ChunkReader::flush(Chunk& chunk) {
  batch_text_ = batch_cells_ = 0;
  if (!chunk.part || converter_->rows() == 0) return;
  const auto rows = static_cast<std::int64_t>(converter_->rows());
  auto batch = arrow::RecordBatch::Make(setup_.schema, rows, converter_->finish_batch());
  if (converter_->is_stale()) return;
  if (!plan_.job.options.provenance) return chunk.part->append(batch);
  chunk.held_batches.push_back(std::move(batch));
  if (chunk.is_read_again) {
    release_held_batches(plan_, setup_.sink_schema, chunk);
  } else if (chunk.cells > setup_.cells.held) {
    chunk.dropped_batches = true;
    chunk.held_batches.clear();
    chunk.row_lines.clear();
  }
}

bool ChunkReader::is_done(const Cursor& cursor) const {
  return met_end_ || rows_left_ == 0 || cursor.chunk.refusal || cursor.chunk.is_cut_short;
}

void ChunkReader::read_until(const Cursor& cursor, std::uint64_t stop) {
  stop = std::min(stop, cursor.source.stop);
  while (cursor.piece.end < stop && !is_done(cursor)) {
    if (plan_.job.control != nullptr) plan_.job.control->throw_if_cancelled();
    if (cursor.chunk.cells > setup_.cells.of_chunk && cursor.piece.end < cursor.piece.nominal_end &&
        !cursor.chunk.is_read_again) {
      cursor.chunk.is_cut_short = true;
      return;
    }
    const auto guess = setup_.guessed_starts.upper_bound({cursor.piece.source, cursor.piece.end});
    const bool has_guess =
        guess != setup_.guessed_starts.end() && guess->first == cursor.piece.source;
    const std::size_t size = split_next(cursor, has_guess ? std::min(stop, guess->second) : stop);
    if (has_guess && cursor.piece.end + size > guess->second) {
      cursor.chunk.missed_guessed_start = true;
    }
    met_end_ = strip_.at_end && size == strip_.text.text().size();
    if (numbers_records(cursor)) strip_.list_starts(starts_);
    if (!strip_.rows.empty()) strip_bytes_ = size / strip_.rows.size() * kRowsPerStrip;
    convert(cursor, size);
    account(cursor, size);
    if (const Layout& layout = cursor.source.shape->layout;
        seeks_confirmation_ && layout.format->confirms(strip_, layout)) {
      cursor.piece.confirms_layout = true;
      seeks_confirmation_ = false;
    }
    cursor.piece.end += size;
    if (is_batch_full()) flush(cursor.chunk);
  }
}

void ChunkReader::choose_front_end(const Cursor& cursor) {
  const Piece& piece = cursor.piece;
  const std::unique_ptr<FrontEnd>* late = setup_.late_front_ends;
  const FrontEnd* wanted = late != nullptr && late[piece.source]
                               ? late[piece.source].get()
                               : cursor.source.shape->front_end.get();
  if (front_end_ != wanted) {
    splitter_ = wanted->new_splitter();
    front_end_ = wanted;
    batches_ = dynamic_cast<const BatchSplitter*>(splitter_.get());
  }
  messages_ = cursor.source.input->messages();
}

std::optional<std::uint64_t> ChunkReader::guess_start(std::size_t source, Text& text,
                                                      std::uint64_t nominal) {
  Chunk chunk{{{source}}};
  const Cursor cursor{chunk, chunk.pieces[0], plan_.sources[source], text};
  choose_front_end(cursor);
  return find_seam(cursor, nominal);
}

void ChunkReader::read_piece(const Cursor& cursor) {
  Piece& piece = cursor.piece;
  choose_front_end(cursor);
  if (!piece.begin) piece.begin = find_seam(cursor, piece.nominal_begin);
  if (!piece.begin) return;
  piece.end = *piece.begin;
  met_end_ = false;
  read_until(cursor, piece.nominal_end);
  if (!is_done(cursor) && !setup_.is_sample && !cursor.chunk.is_read_again &&
      piece.nominal_end < cursor.source.until()) {
    read_until(cursor, find_seam(cursor, piece.nominal_end).value_or(0));
  }
  piece.stored_end = cursor.text.stored_bytes_before(piece.end);
}

// Reads pieces of one group, and returns whether the chunk goes on after them.
bool ChunkReader::read_pieces(Chunk& chunk, std::span<Piece> pieces) {
  const Shape& shape = *plan_.sources[pieces[0].source].shape;
  converter_ = &converters_[shape.group];
  seeks_confirmation_ = !setup_.is_sample && shape.format().awaits_confirmation(plan_, shape);
  batch_text_ = batch_cells_ = chunk_text_ = 0;
  for (const Piece& piece : pieces) chunk_text_ += piece.nominal_end - piece.nominal_begin;
  for (Piece& piece : pieces) {
    const Source& source = plan_.sources[piece.source];
    const std::shared_ptr<Text> text = piece.text ? piece.text : open_body(plan_, source);
    read_piece({chunk, piece, source, *text});
    if (!piece.begin || chunk.refusal) return false;
    if (chunk.is_cut_short) {
      chunk.pieces.resize(&piece + 1 - chunk.pieces.data());
      break;
    }
  }
  flush(chunk);
  return !chunk.is_cut_short;
}

void ChunkReader::read(Chunk& chunk) {
  for (Converter& converter : converters_) converter.reset(chunk.part != nullptr);
  rows_left_ = chunk.most_rows;
  const auto group_of = [&](const Piece& piece) {
    return plan_.sources[piece.source].shape->group;
  };
  for (auto first = chunk.pieces.begin(); first != chunk.pieces.end();) {
    const auto past = std::find_if(first, chunk.pieces.end(), [&](const Piece& piece) {
      return group_of(piece) != group_of(*first);
    });
    if (!read_pieces(chunk, {first, past})) break;
    first = past;
  }
  for (const Converter& converter : converters_) chunk.evidence.push_back(converter.evidence());
  chunk.is_stale = std::ranges::any_of(converters_, &Converter::is_stale);
}

}  // namespace cleave
