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

bool read_alike(const Verdict& a, const Verdict& b) {
  return a.reading.same_as(b.reading) && std::ranges::equal(a.parts, b.parts, read_alike);
}

}  // namespace

Typing::Typing(const Plan& plan) : Typing(plan, no_evidence(plan)) {}

Typing::Typing(const Plan& plan, GroupEvidence gathered) : evidence(std::move(gathered)) {
  for (std::size_t group = 0; group < evidence.size(); ++group) {
    verdicts.push_back(decide(plan.priors, evidence[group], plan.groups[group].delimiters));
  }
  unite_types(plan.priors, evidence, verdicts);
}

bool Typing::reads_like(const Typing& other) const {
  return std::ranges::equal(verdicts, other.verdicts, [](const auto& ours, const auto& theirs) {
    return std::ranges::equal(ours, theirs, read_alike);
  });
}

std::optional<Error> Typing::first_unsettled(const Plan& plan) const {
  for (std::size_t group = 0; group < verdicts.size(); ++group) {
    for (std::size_t at = 0; at < plan.priors.size(); ++at) {
      if (!plan.priors[at].declared || !verdicts[group][at].is_open) continue;
      return Error(ErrorKind::kData, doubt(plan, group, at), {plan.groups[group].first_file});
    }
  }
  return std::nullopt;
}

std::string Typing::doubt(const Plan& plan, std::size_t group, std::size_t column) const {
  const Verdict& verdict = verdicts[group][column];
  if (verdict.doubt.empty() || !verdict.is_open || verdicts.size() == 1) return verdict.doubt;
  return fmt::format(
      "in files like {}, {}. That holds for all inputs, so read those of other dialects apart",
      visible(plan.groups[group].first_file), verdict.doubt);
}

std::shared_ptr<arrow::Schema> Typing::schema(const Plan& plan) const {
  arrow::FieldVector fields;
  for (std::size_t at = 0; at < plan.priors.size(); ++at) {
    auto field = arrow::field(plan.priors[at].name, verdicts[0][at].reading.type);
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
      evidence[group][at].merge(plan.priors[at], more[group][at]);
    }
  }
}

}  // namespace cleave
