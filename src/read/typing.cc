#include "read/typing.h"

#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>
#include <fmt/format.h>

#include <algorithm>

#include "core/strings.h"
#include "read/spellings.h"

namespace cleave {
namespace {

GroupEvidence no_evidence(const Plan& plan) {
  GroupEvidence evidence;
  for (const DialectGroup& group : plan.groups) evidence.push_back(first_evidence(plan, group));
  return evidence;
}

bool read_alike(const ColumnDecision& a, const ColumnDecision& b) {
  return a.parser.same_as(b.parser) && std::ranges::equal(a.parts, b.parts, read_alike);
}

/// The evidence, of a column or of a part, that has values for both marks or both orders. Or null.
const Evidence* find_conflict(const Evidence& evidence) {
  if ((evidence.signs & Evidence::kConflict) != 0) return &evidence;
  for (const Evidence& part : evidence.parts) {
    if (const Evidence* found = find_conflict(part)) return found;
  }
  return nullptr;
}

std::vector<std::string> files_of(const Plan& plan, std::size_t group) {
  std::vector<std::string> names;
  for (const Source& source : plan.sources) {
    if (source.shape->front_end && source.shape->group == group) {
      names.push_back(source.input->name());
    }
  }
  return names;
}

std::string conflict_message(const ColumnSpec& column, const Evidence& conflict,
                             const std::vector<std::string>& files) {
  const bool is_of_marks = (conflict.candidates & Evidence::kPoint) != 0;
  return fmt::format(
      "in {}, column '{}' has {}, and no earlier load says which is right. Ask the sender to "
      "correct them. If all columns are meant to be alike, set `format.{}`, which makes bad "
      "records of the values that do not fit{}",
      some_of(files), visible(column.name),
      is_of_marks ? "numbers with a decimal point and numbers with a decimal comma"
                  : "dates with the day first and dates with the month first",
      is_of_marks ? "decimal" : "date_order",
      files.size() > 1 ? ". If whole files differ, load each alone with its own setting" : "");
}

/// Warns that the advised setting would override what the table remembers of other columns.
std::string overruling(const Plan& plan, const std::vector<Evidence>& evidence,
                       std::size_t column) {
  const bool is_number = (evidence[column].candidates & (Evidence::kPoint | Evidence::kComma)) != 0;
  std::vector<std::string> names;
  for (std::size_t at = 0; at < evidence.size(); ++at) {
    const Spelling earlier = evidence[at].remembered;
    if (at != column && (is_number ? earlier.mark != 0 : earlier.order != DateSpelling::kPlain)) {
      names.push_back(fmt::format("'{}'", plan.specs[at].name));
    }
  }
  if (names.empty()) return "";
  return fmt::format(
      ". The setting would hold for {} too, whatever the table remembers, so give it only if it is "
      "right for all",
      some_of(names));
}

}  // namespace

Typing::Typing(const Plan& plan) : Typing(plan, no_evidence(plan)) {}

Typing::Typing(const Plan& plan, GroupEvidence gathered) : evidence(std::move(gathered)) {
  for (std::size_t group = 0; group < evidence.size(); ++group) {
    decisions.push_back(decide(plan.specs, evidence[group], plan.groups[group].delimiters));
  }
  unify_types(plan.specs, evidence, decisions);
}

bool Typing::reads_like(const Typing& other) const {
  return std::ranges::equal(decisions, other.decisions, [](const auto& ours, const auto& theirs) {
    return std::ranges::equal(ours, theirs, read_alike);
  });
}

Dress Typing::dress(std::size_t column) const {
  Dress all;
  for (const std::vector<Evidence>& group : evidence) all.merge(group[column].dress);
  return all;
}

std::optional<Error> Typing::first_unsettled(const Plan& plan) const {
  for (std::size_t at = 0; at < plan.specs.size(); ++at) {
    const Dress all = dress(at);
    if (!plan.specs[at].declared || !all.mixes_currencies()) continue;
    return Error(ErrorKind::kData,
                 fmt::format("column '{}' has amounts in {} and in {}, which numbers cannot tell "
                             "apart; declare it as string",
                             visible(plan.specs[at].name), currency_sign(all.currency),
                             currency_sign(all.last_currency)),
                 {.file = plan.sources.size() == 1 ? plan.sources[0].input->name() : "",
                  .column = plan.specs[at].name});
  }
  for (std::size_t group = 0; group < decisions.size(); ++group) {
    for (std::size_t at = 0; at < plan.specs.size(); ++at) {
      if (!plan.specs[at].declared) continue;
      // The mark that won might be the wrong one, and the table would remember it.
      const Evidence* conflict = plan.job.spellings ? find_conflict(evidence[group][at]) : nullptr;
      if (conflict == nullptr && !decisions[group][at].is_open) continue;
      // The error names a file only if there is just one. A named file is held back, and the others
      // would then settle the spelling silently.
      const std::vector<std::string> files = files_of(plan, group);
      const Place place{files.size() > 1 ? "" : plan.groups[group].first_file};
      const std::string warning = overruling(plan, evidence[group], at);
      if (conflict != nullptr) {
        return Error(ErrorKind::kRefused,
                     conflict_message(plan.specs[at], *conflict, files) + warning, place);
      }
      std::string message = doubt(plan, group, at) + warning;
      if (files.size() > 1 && decisions.size() == 1) {
        message = fmt::format("in {}, {}", some_of(files), message);
      }
      return Error(ErrorKind::kData, message, place);
    }
  }
  return std::nullopt;
}

std::string Typing::doubt(const Plan& plan, std::size_t group, std::size_t column) const {
  const ColumnDecision& decision = decisions[group][column];
  if (decision.doubt.empty() || !decision.is_open || decisions.size() == 1) return decision.doubt;
  return fmt::format(
      "in files like {}, {}. That holds for all inputs, so read those of other dialects apart",
      visible(plan.groups[group].first_file), decision.doubt);
}

std::shared_ptr<arrow::Schema> Typing::schema(const Plan& plan) const {
  arrow::FieldVector fields;
  for (std::size_t at = 0; at < plan.specs.size(); ++at) {
    const auto& typed = plan.columns[at].typed;
    auto field = arrow::field(plan.specs[at].name, typed ? typed : decisions[0][at].parser.type);
    fields.push_back(with_hints(std::move(field), plan, *this, at));
  }
  return arrow::schema(std::move(fields),
                       plan.has_made_up_names
                           ? arrow::key_value_metadata({std::string(kMadeUpNamesKey)}, {"true"})
                           : nullptr);
}

void merge_evidence(const Plan& plan, GroupEvidence& evidence, const GroupEvidence& more) {
  for (std::size_t group = 0; group < more.size(); ++group) {
    for (std::size_t at = 0; at < more[group].size(); ++at) {
      evidence[group][at].merge(plan.specs[at], more[group][at]);
    }
  }
}

bool add_evidence(const Plan& plan, const Typing& typing, GroupEvidence& evidence,
                  const GroupEvidence& more) {
  if (more == typing.evidence) return true;
  const GroupEvidence before = evidence;
  merge_evidence(plan, evidence, more);
  return evidence == before || Typing(plan, evidence).reads_like(typing);
}

}  // namespace cleave
