#include "read/pass.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "core/error.h"
#include "core/strings.h"
#include "read/chunker.h"
#include "read/provenance.h"
#include "read/tails.h"

namespace cleave {
namespace {

constexpr std::size_t kShownCharacters = 200;
// A pass that has met new keys looks for more, until it has read this many times as much text as
// it had when it met the last.
constexpr std::uint64_t kKeySearchFactor = 8;

// What a sink needs can depend on the columns, so it is asked once it has them.
SinkNeeds start_sink(Sink* sink, const Plan& plan, const Typing& typing) {
  if (sink == nullptr) return {};
  sink->start(schema_for_sink(plan, typing));
  return sink->needs();
}

// Looking ahead may read all inputs: impossible with a pipe, and too costly for a partial read.
bool looks_ahead(const Plan& plan, const Typing& typing) {
  return typing.is_final && !has_pipe(plan.job) && !plan.job.options.limit && !plan.is_of_split;
}

class Pass {
 public:
  Pass(const Plan& plan, const Typing& typing, const GuessedStarts& guessed_starts, Sink* sink)
      : plan_(plan),
        sink_(sink),
        budget_(make_budget(plan, start_sink(sink, plan, typing))),
        setup_{.plan = plan,
               .typing = typing,
               .guessed_starts = guessed_starts,
               .schema = typing.schema(plan),
               .sink_schema = schema_for_sink(plan, typing),
               .batch_bytes = budget_.batch_bytes,
               .cells = budget_.cells,
               .looks_ahead = looks_ahead(plan, typing)},
        chunker_(plan, budget_.chunk_bytes, /*may_reopen=*/!typing.is_final),
        chunks_(budget_.window),
        readers_(budget_.threads),
        writes_rows_(sink != nullptr),
        rows_left_(plan.job.options.limit.value_or(UINT64_MAX)),
        result_{typing.evidence} {
    for (const Source& source : plan.sources) {
      result_.extents.push_back(
          {.begin = source.begin, .end = source.begin, .counts = source.skipped});
      result_.end_lines.push_back(source.first_line);
    }
    result_.is_confirmed.resize(plan.sources.size());
  }

  PassResult run() {
    const auto stage = [this](bool ordered, void (Pass::*step)(Chunk&, unsigned)) {
      return Stage{ordered, [=, this](std::uint64_t item, unsigned worker) {
                     (this->*step)(chunks_[item % chunks_.size()], worker);
                   }};
    };
    const std::array stages{stage(false, &Pass::read), stage(true, &Pass::accept),
                            stage(false, &Pass::seal), stage(true, &Pass::commit),
                            stage(false, &Pass::store)};
    const auto admit = [this](std::uint64_t item) {
      Chunk& chunk = chunks_[item % chunks_.size()];
      if (plan_.job.options.limit) chunk.most_rows = rows_left_;
      if (chunk.most_rows > 0 && !is_over_ && !is_resizing_) chunk.pieces = chunker_.next();
      return !chunk.pieces.empty();
    };
    while (true) {
      const PipelineTimes times = run_pipeline(budget_.threads, budget_.window, admit, stages);
      result_.times.serial_seconds += times.serial_seconds;
      result_.times.busy_seconds += times.busy_seconds;
      if (!is_resizing_.exchange(false)) return finish();
      chunker_.resume_after(resize_.last, resize_.unread, resize_.chunk_bytes);
      resize_ = {};
    }
  }

 private:
  /// A change of the chunks' size. Those that were under way after `last` are read again.
  struct Resize {
    std::uint64_t chunk_bytes = 0;
    Piece last;
    std::vector<Piece> unread;
  };

  PassResult finish() {
    result_.stopped_early = is_over_;
    if (plan_.is_of_survey) return std::move(result_);
    // Otherwise the pass will be repeated, and its counts may be wrong.
    const bool is_valid = !is_over_ && !result_.missed_guessed_start && !result_.grown_outline;
    for (std::size_t at = 0; is_valid && at < plan_.sources.size(); ++at) {
      account_for_tail(plan_, plan_.sources[at], result_.extents[at], result_.end_lines[at]);
    }
    return std::move(result_);
  }

  ChunkReader& reader(unsigned worker) {
    if (!readers_[worker]) readers_[worker] = std::make_unique<ChunkReader>(setup_);
    return *readers_[worker];
  }

  void read(Chunk& chunk, unsigned worker) {
    if (writes_rows_) chunk.part = sink_->new_part();
    try {
      reader(worker).read(chunk);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kCancelled) throw;
      chunk.failure = std::current_exception();
    }
  }

  /// Reads a chunk again unless it starts exactly where the one before it ended.
  void redo_if_misplaced(Chunk& chunk, unsigned worker) {
    const Piece first = chunk.pieces[0];
    const std::uint64_t true_begin = result_.extents[first.source].end;
    if (first.begin == true_begin) return;
    const bool is_past_end =
        first.begin && first.end == first.begin && first.text->size() == true_begin;
    if (is_past_end) {
      chunk.pieces[0].end = true_begin;
      return;
    }
    chunk = {{{first.source, first.nominal_begin, first.nominal_end, first.text, true_begin}},
             chunk.most_rows};
    read(chunk, worker);
  }

  /// Chunks shrink when one has too many cells, and grow back when they have few again.
  void resize_if_due(const Chunk& chunk) {
    std::uint64_t bytes = chunker_.chunk_bytes();
    if (chunk.is_cut_short) {
      bytes = 0;
      for (const Piece& piece : chunk.pieces) bytes += piece.end - *piece.begin;
      bytes = bytes / 4 * 3 + 1;
    } else if (bytes < budget_.chunk_bytes && chunk.cells < budget_.cells.of_chunk / 4) {
      bytes = std::min<std::uint64_t>(2 * bytes, budget_.chunk_bytes);
    } else {
      return;
    }
    resize_ = {bytes, chunk.pieces.back()};
    is_resizing_ = true;
  }

  /// No record so far depended on the open question. So a pass that cannot restart looks ahead in
  /// the inputs for the answer, and goes on from this chunk.
  void redo_with_answers(Chunk& chunk, unsigned worker) {
    if (late_front_ends_.empty()) {
      late_front_ends_.resize(plan_.sources.size());
      for (const auto& format : plan_.formats) format->answer_in_pass(plan_, late_front_ends_);
      setup_.late_front_ends = late_front_ends_.data();
    }
    for (Piece& piece : chunk.pieces) {
      piece = {piece.source, piece.nominal_begin, piece.nominal_end, piece.text, piece.begin};
    }
    chunk = {std::move(chunk.pieces), chunk.most_rows};
    read(chunk, worker);
  }

  void accept(Chunk& chunk, unsigned worker) {
    if (is_resizing_) {
      std::ranges::move(chunk.pieces, std::back_inserter(resize_.unread));
      chunk = {};
      return;
    }
    if (!is_over_) redo_if_misplaced(chunk, worker);
    if (chunk.has_open_question && setup_.typing.is_final && !has_pipe(plan_.job)) {
      redo_with_answers(chunk, worker);
    }
    if (result_.has_open_question || (chunk.has_open_question && !setup_.typing.is_final)) {
      result_.has_open_question = is_over_ = true;
      writes_rows_ = false;
      return chunk.part.reset();
    }
    if (chunk.failure) std::rethrow_exception(chunk.failure);
    for (Piece& piece : chunk.pieces) advance(piece);
    needs_text_to_seal_ = needs_text_to_seal_ || chunk.dropped_batches;
    if (!needs_text_to_seal_) release_text(chunk);
    if (!is_over_ && !chunk.refusal) resize_if_due(chunk);
    for (PendingLog* log : {&chunk.rejects, &chunk.repairs}) {
      for (std::size_t at = 0; at < log->records.size(); ++at) {
        log->records[at].line += chunk.pieces[log->pieces[at]].first_line;
      }
    }
    note_rejected_messages(chunk);
    if (add_new_keys(chunk)) return chunk.part.reset();
    weigh(chunk);
    // After a wrong guess of a start the types may be wrong too, and the record may be good.
    if (chunk.refusal && !result_.missed_guessed_start)
      refuse(chunk.rejects.records.back(), *chunk.refusal, chunk.refusal_kind);
    if (!writes_rows_) chunk.part.reset();
  }

  void note_rejected_messages(const Chunk& chunk) {
    for (std::size_t at = 0; at < chunk.rejects.records.size(); ++at) {
      const std::size_t source = chunk.pieces[chunk.rejects.pieces[at]].source;
      if (plan_.sources[source].input->messages() == nullptr) continue;
      result_.extents[source].rejected_messages.push_back(chunk.rejects.records[at].line);
    }
  }

  static void release_text(const Chunk& chunk) {
    for (const Piece& piece : chunk.pieces) {
      if (piece.text) piece.text->release(std::min(piece.end, piece.nominal_end));
    }
  }

  void advance(Piece& piece) {
    const Source& source = plan_.sources[piece.source];
    if (piece.source != source_ || next_line_ == 0) {
      source_ = piece.source;
      next_line_ = source.first_line;
      stored_ = 0;
    }
    piece.first_line = std::exchange(next_line_, next_line_ + piece.lines);
    result_.end_lines[piece.source] = next_line_;
    Extent& extent = result_.extents[piece.source];
    if (piece.end > extent.end) {
      result_.segments.push_back(
          {piece.source, extent.end, piece.end, piece.first_line, piece.counts});
    }
    extent.end = std::max(extent.end, piece.end);
    extent.counts += piece.counts;
    if (piece.confirms_layout) result_.is_confirmed[piece.source] = true;
    if (plan_.job.options.limit) rows_left_ -= piece.counts.loaded;
    if (plan_.job.control != nullptr && piece.stored_end > stored_) {
      plan_.job.control->bytes_done += piece.stored_end - std::exchange(stored_, piece.stored_end);
    }
  }

  /// Returns whether this chunk or an earlier one has keys that the plan lacks.
  bool add_new_keys(const Chunk& chunk) {
    for (const Piece& piece : chunk.pieces) bytes_ += piece.end - piece.begin.value_or(piece.end);
    if (!chunk.only_finds_keys && !result_.grown_outline) return false;
    if (!result_.grown_outline) result_.grown_outline = *plan_.outline;
    if (result_.grown_outline->merge(chunk.new_keys)) {
      refuse_too_many_keys(*result_.grown_outline);
      bytes_at_new_key_ = bytes_;
    }
    writes_rows_ = false;
    // Keys are kept in the order of the input, so a survey must find all of its range's.
    const bool has_searched_enough = !plan_.is_of_survey && bytes_at_new_key_ > 0 &&
                                     bytes_ > kKeySearchFactor * bytes_at_new_key_;
    // The chunk stopped at a bad record, which the next pass will meet again.
    if (chunk.refusal || has_searched_enough) is_over_ = true;
    return true;
  }

  void weigh(const Chunk& chunk) {
    const bool holds = add_evidence(plan_, setup_.typing, result_.evidence, chunk.evidence) &&
                       !chunk.is_stale && !chunk.missed_guessed_start;
    result_.missed_guessed_start = result_.missed_guessed_start || chunk.missed_guessed_start;
    if (!holds) writes_rows_ = result_.types_held = false;
  }

  [[noreturn]] void refuse(const LoggedRecord& record, const std::string& advice,
                           ErrorKind kind) const {
    const Shape& shape = *plan_.sources[source_].shape;
    const char* unit = shape.format().is_sheet ? "row" : "line";
    std::string place =
        fmt::format("{} {}", shape.format().is_binary ? "record" : unit, record.line);
    if (shape.format().is_binary && !shape.layout.typed)
      place += fmt::format(" at byte {}", record.offset);
    // A refusal is stored and sent in alerts, so it shows none of the record's values.
    const std::string shown =
        kind == ErrorKind::kRefused
            ? ". "
            : fmt::format("\n  {}\n", visible(record.bytes, kShownCharacters));
    throw Error(
        kind,
        fmt::format("{}, {}: {}{}{}", visible(record.file), place, record.reason, shown, advice),
        {std::string(record.file), record.line, record.column});
  }

  /// Now that its lines are known, each batch can go straight to the part.
  void read_again(Chunk& chunk, unsigned worker) {
    Chunk again{.most_rows = chunk.most_rows, .part = std::move(chunk.part), .is_read_again = true};
    for (const Piece& piece : chunk.pieces) {
      again.pieces.push_back({.source = piece.source,
                              .nominal_begin = *piece.begin,
                              .nominal_end = piece.end,
                              .text = piece.text,
                              .begin = piece.begin,
                              .first_line = piece.first_line});
    }
    reader(worker).read(again);
    chunk.part = std::move(again.part);
    if (again.only_finds_keys) return;  // A later chunk has new keys, so the pass will be repeated.
    const auto loaded = [](const Piece& piece) { return piece.counts.loaded; };
    if (again.is_stale || !std::ranges::equal(again.pieces, chunk.pieces, {}, loaded, loaded)) {
      throw Error(ErrorKind::kIo, "the input changed while it was being read");
    }
  }

  void seal(Chunk& chunk, unsigned worker) {
    if (!chunk.part) return;
    if (chunk.dropped_batches) read_again(chunk, worker);
    if (!chunk.held_batches.empty()) release_held_batches(plan_, setup_.sink_schema, chunk);
    chunk.part->seal();
  }

  void commit(Chunk& chunk, unsigned /*worker*/) {
    release_text(chunk);
    if (!chunk.part) return;
    if (!chunk.rejects.records.empty()) plan_.job.rejects->add(chunk.rejects.records);
    if (!chunk.repairs.records.empty()) plan_.job.repairs->add(chunk.repairs.records);
    chunk.part->commit();
  }

  void store(Chunk& chunk, unsigned /*worker*/) {
    if (chunk.part) chunk.part->store();
    chunk = {};
  }

  const Plan& plan_;
  Sink* const sink_;
  const Budget budget_;
  const PassSetup setup_;
  Chunker chunker_;
  std::vector<Chunk> chunks_;
  std::vector<std::unique_ptr<FrontEnd>> late_front_ends_;  // These outlive the readers.
  std::vector<std::unique_ptr<ChunkReader>> readers_;
  std::atomic<bool> writes_rows_;  // Whether values are still wanted.
  std::atomic<bool> is_over_ = false;
  std::atomic<bool> is_resizing_ = false;

  // Only `accept` changes these.
  std::uint64_t rows_left_;
  std::size_t source_ = 0;
  std::uint64_t next_line_ = 0;
  std::uint64_t stored_ = 0;
  std::uint64_t bytes_ = 0;
  std::uint64_t bytes_at_new_key_ = 0;
  bool needs_text_to_seal_ = false;  // So `commit` releases it.
  Resize resize_;
  PassResult result_;
};

}  // namespace

bool has_pipe(const ReadJob& job) {
  return std::ranges::any_of(job.inputs, [](const auto& input) { return !input->stored_size(); });
}

PassResult run_pass(const Plan& plan, const Typing& typing, const GuessedStarts& guessed_starts,
                    Sink* sink) {
  return Pass(plan, typing, guessed_starts, sink).run();
}

}  // namespace cleave
