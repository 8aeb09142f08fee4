#include "read/escapes.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "core/pipeline.h"
#include "core/strings.h"
#include "sniff/spark_escapes.h"

namespace cleave {
namespace {

EscapeSign sign_at_start(const Source& source) { return source.shape->layout.escape_sign; }

}  // namespace

Options options_for_layout(const Plan& plan, std::size_t number) {
  Options options = plan.job.options;
  if (options.in.expanded().escape) return options;
  const EscapeSign settled = plan.escapes.empty() ? EscapeSign::kMoot : plan.escapes[number];
  if (settled != EscapeSign::kMoot) options.in.escape = settled == EscapeSign::kFor ? "\\" : "";
  options.in.escapes_only_in_quotes =
      settled == EscapeSign::kFor || sniffing::is_named_by_spark(plan.job.inputs[number]->name());
  return options;
}

bool has_escape_doubt(const Plan& plan) {
  return std::ranges::count(plan.sources, EscapeSign::kDoubtful, sign_at_start) > 0;
}

bool expects_late_escapes(const Plan& plan) {
  const bool has_spark = std::ranges::count(plan.sources, EscapeSign::kFor, sign_at_start) > 0;
  return std::ranges::any_of(plan.sources, [&](const Source& source) {
    return is_open(sign_at_start(source)) &&
           (has_spark || sniffing::is_named_by_spark(source.input->name()));
  });
}

void settle_escapes(Plan& plan) {
  const Options& options = plan.job.options;
  std::vector<sniffing::EscapeFinding> findings(plan.sources.size());
  parallel_for(options.thread_count(), findings.size(), [&](std::size_t at) {
    const Source& source = plan.sources[at];
    findings[at].sign = sign_at_start(source);
    if (!is_open(findings[at].sign)) return;
    findings[at] = sniffing::weigh_escapes(*plan.open(source), source.end, source.shape->layout,
                                           options, UINT64_MAX, plan.job.control);
  });
  const auto has = [&](EscapeSign sign) {
    return std::ranges::count(findings, sign, &sniffing::EscapeFinding::sign) > 0;
  };
  const bool has_spark = has(EscapeSign::kFor);
  const bool has_other = has(EscapeSign::kAgainst);

  plan.escapes.resize(findings.size(), EscapeSign::kMoot);
  for (std::size_t at = 0; at < findings.size(); ++at) {
    if (!is_open(sign_at_start(plan.sources[at]))) continue;
    const std::string& name = plan.sources[at].input->name();
    const auto [sign, line] = findings[at];
    if (!is_open(sign)) {
      plan.escapes[at] = sign;
    } else if (!has_other && (has_spark || sniffing::is_named_by_spark(name))) {
      plan.escapes[at] = EscapeSign::kFor;
    } else if (sign == EscapeSign::kNone || (has_other && !has_spark)) {
      plan.escapes[at] = EscapeSign::kAgainst;
    } else {
      throw Error(ErrorKind::kData,
                  fmt::format("{}, line {}: {}. {}", visible(name), line, sniffing::kEscapeDoubt,
                              sniffing::kEscapeAdvice),
                  {name, line});
    }
  }
}

}  // namespace cleave
