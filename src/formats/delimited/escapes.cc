#include "formats/delimited/escapes.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "core/serialization.h"
#include "core/strings.h"

namespace cleave {
namespace {

constexpr const char* kEscapeKey = "escape";
constexpr std::string_view kSparksEscape = "spark";
constexpr std::string_view kNoEscape = "none";
constexpr std::string_view kOpenEscape = "?";

EscapeSign sign_at_start(const Source& source) {
  return sniffing::spark_signs(source.shape->layout).escape;
}

std::string_view remembered_escape(const Plan& plan) {
  const auto found = plan.spellings.find(kEscapeKey);
  return found == plan.spellings.end() ? std::string_view() : found->second;
}

}  // namespace

Options options_for_layout(const Plan& plan, const Input& input, EscapeSign settled) {
  Options options = plan.job.options;
  if (!options.in.expanded().escape) {
    options.in.escapes_only_in_quotes =
        remembered_escape(plan) == kSparksEscape || sniffing::is_named_by_spark(input.name());
  }
  if (settled != EscapeSign::kMoot) {
    options.in.escape = settled == EscapeSign::kFor ? "\\" : "";
    options.in.escapes_only_in_quotes |= settled == EscapeSign::kFor;
  }
  return options;
}

bool has_escape_doubt(const Plan& plan) {
  return std::ranges::count(plan.sources, EscapeSign::kDoubtful, sign_at_start) > 0;
}

bool expects_late_escapes(const Plan& plan) {
  const bool has_spark = std::ranges::count(plan.sources, EscapeSign::kFor, sign_at_start) > 0;
  return std::ranges::any_of(plan.sources, [&](const Source& source) {
    return is_open(sign_at_start(source)) &&
           (has_spark || options_for_layout(plan, *source.input).in.escapes_only_in_quotes);
  });
}

std::string find_escape_sign(const Plan& plan, const Source& source) {
  return pack(sniffing::weigh_escapes(*plan.open(source), source.end, source.shape->layout,
                                      options_for_layout(plan, *source.input), UINT64_MAX,
                                      plan.job.control));
}

std::vector<EscapeSign> settle_escapes(const Plan& plan) {
  std::vector<sniffing::EscapeFinding> findings(plan.sources.size());
  std::vector<std::size_t> open;
  for (std::size_t at = 0; at < findings.size(); ++at) {
    findings[at].sign = sign_at_start(plan.sources[at]);
    if (is_open(findings[at].sign)) open.push_back(at);
  }
  const std::vector<std::string> found = plan.look_ahead(open);
  for (std::size_t at = 0; at < open.size(); ++at) {
    findings[open[at]] = unpack<sniffing::EscapeFinding>(found[at]);
  }
  const auto has = [&](EscapeSign sign, std::string_view remembered) {
    return remembered_escape(plan) == remembered ||
           std::ranges::count(findings, sign, &sniffing::EscapeFinding::sign) > 0;
  };
  const bool has_spark = has(EscapeSign::kFor, kSparksEscape);
  const bool has_other = has(EscapeSign::kAgainst, kNoEscape);

  std::vector<EscapeSign> escapes(findings.size(), EscapeSign::kMoot);
  for (std::size_t at = 0; at < findings.size(); ++at) {
    if (!is_open(sign_at_start(plan.sources[at]))) continue;
    const std::string& name = plan.sources[at].input->name();
    const auto [sign, line, likelier] = findings[at];
    if (!is_open(sign)) {
      escapes[at] = sign;
    } else if (sign != EscapeSign::kUnlikely && !has_other &&
               (has_spark || sniffing::is_named_by_spark(name))) {
      escapes[at] = EscapeSign::kFor;
    } else if (sign != EscapeSign::kDoubtful || (has_other && !has_spark)) {
      escapes[at] = EscapeSign::kAgainst;
    } else if (likelier != EscapeSign::kDoubtful) {
      escapes[at] = likelier;
    } else {
      throw Error(ErrorKind::kData,
                  fmt::format("{}, line {}: {}. {}", visible(name), line, sniffing::kEscapeDoubt,
                              sniffing::kEscapeAdvice),
                  {name, line});
    }
  }
  return escapes;
}

void add_used_escape(const Plan& plan, Spellings& spellings) {
  const DialectOptions given = plan.job.options.in.expanded();
  if (given.escape) {
    spellings[kEscapeKey] = given.escape->empty()          ? kNoEscape
                            : given.escapes_only_in_quotes ? kSparksEscape
                                                           : kOpenEscape;
    return;
  }
  for (const Source& source : plan.sources) {
    const EscapeSign sign = sign_at_start(source);
    if (sign != EscapeSign::kFor && sign != EscapeSign::kAgainst) continue;
    const std::string_view shown = sign == EscapeSign::kFor ? kSparksEscape : kNoEscape;
    std::string& remembered = spellings[kEscapeKey];
    remembered = remembered.empty() || remembered == shown ? shown : kOpenEscape;
  }
}

}  // namespace cleave
