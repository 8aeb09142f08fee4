#include "read/typing.h"

#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include <algorithm>

namespace cleave {
namespace {

std::vector<Evidence> no_evidence(const Plan& plan) {
  std::vector<Evidence> evidence(plan.priors.size());
  std::ranges::transform(plan.priors, evidence.begin(), Evidence::start);
  return evidence;
}

bool read_alike(const Verdict& a, const Verdict& b) {
  return a.reading.same_as(b.reading) && std::ranges::equal(a.parts, b.parts, read_alike);
}

}  // namespace

Typing::Typing(const Plan& plan) : Typing(plan, no_evidence(plan)) {}

Typing::Typing(const Plan& plan, std::vector<Evidence> gathered)
    : evidence(std::move(gathered)), verdicts(decide(plan.priors, evidence, plan.delimiter)) {}

bool Typing::reads_like(const Typing& other) const {
  return std::ranges::equal(verdicts, other.verdicts, read_alike);
}

const Verdict* Typing::first_unsettled(const Plan& plan) const {
  for (std::size_t at = 0; at < verdicts.size(); ++at) {
    if (plan.priors[at].declared && verdicts[at].is_open) return &verdicts[at];
  }
  return nullptr;
}

std::shared_ptr<arrow::Schema> Typing::schema(const Plan& plan) const {
  arrow::FieldVector fields;
  for (std::size_t at = 0; at < verdicts.size(); ++at) {
    fields.push_back(arrow::field(plan.priors[at].name, verdicts[at].reading.type));
  }
  return arrow::schema(std::move(fields),
                       plan.has_made_up_names
                           ? arrow::key_value_metadata({std::string(kMadeUpNamesKey)}, {"true"})
                           : nullptr);
}

void merge_evidence(const Plan& plan, std::vector<Evidence>& evidence,
                    const std::vector<Evidence>& more) {
  for (std::size_t at = 0; at < more.size(); ++at) evidence[at].merge(plan.priors[at], more[at]);
}

}  // namespace cleave
