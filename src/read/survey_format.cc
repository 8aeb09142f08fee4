#include "read/survey_format.h"

#include "core/serialization.h"
#include "io/archive/archive.h"
#include "io/remote/task_packing.h"

namespace cleave {

void each_member(auto& visit, ListingShare& share) {
  visit(share.location, share.depth, share.index, share.count);
}

void each_member(auto& visit, ListedFile& listed) {
  visit(listed.file, listed.pick, listed.real_path, listed.has_size, listed.status,
        listed.identity);
}

void each_member(auto& visit, SurveyTask& task) {
  visit(task.kind, task.is_for_templates, task.takes_bad_records, task.spellings, task.content,
        task.share, task.has_many_files, task.answers, task.extents, task.is_begin_nominal,
        task.is_end_nominal, task.guessed_starts, task.chunk_bytes, task.segment_bytes);
}

void each_member(auto& visit, ColumnDateOrder& order) { visit(order.column, order.is_day_first); }

// Its layout is set when the read ends.
void each_member(auto& visit, SkippedFooter& footer) {
  visit(footer.begin, footer.lines, footer.ends_in_line_break, footer.above);
}

void each_member(auto& visit, Tail& tail) {
  visit(tail.begin, tail.bytes, tail.lines, tail.blank_lines, tail.blank_lines_above, tail.texts,
        tail.stated_counts, tail.count_line, tail.doubt, tail.failure, tail.notes);
}

void each_member(auto& visit, SniffedSource& source) {
  visit(source.shape, source.assumptions, source.notes, source.date_order, source.begin, source.end,
        source.first_line, source.is_seekable, source.skipped, source.footer, source.may_have_tail,
        source.tail);
}

void each_member(auto& visit, SurveyedSegment& segment) {
  visit(segment.parts, segment.end, segment.end_line, segment.is_confirmed, segment.tail);
}

void each_member(auto& visit, SurveyResult::Failure& failure) {
  visit(failure.kind, failure.message, failure.file, failure.line, failure.column,
        failure.is_archive);
}

void each_member(auto& visit, SurveyResult& result) {
  visit(result.failure, result.files, result.sources, result.findings, result.begin,
        result.segments, result.evidence, result.types_held, result.missed_guessed_start,
        result.has_open_question, result.stopped_early, result.grown_outline, result.notes,
        result.template_shapes);
}

void SurveyResult::Failure::raise() const {
  if (is_archive) throw FoundArchive(file);
  throw Error(kind, message, {file, line, column});
}

std::string pack_survey_task(SurveyTask task) { return pack_with_tokens(std::move(task)); }
std::string pack_survey_result(SurveyResult result) { return pack(std::move(result)); }
SurveyTask unpack_survey_task(std::string_view bytes) {
  return unpack_with_tokens<SurveyTask>(bytes);
}
SurveyResult unpack_survey_result(std::string_view bytes) { return unpack<SurveyResult>(bytes); }

}  // namespace cleave
