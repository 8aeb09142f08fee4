// Reads `quality_rules`. Each rule about single rows becomes SQL, so that one query runs all.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "contract/spec/contract.h"
#include "core/strings.h"
#include "sql/quote.h"

namespace cleave {
namespace {

constexpr std::array<std::string_view, 8> kRuleKinds{
    "expression", "complete", "unique", "range", "allowed", "pattern", "row_count", "change"};

// `Setting::text` to run a rule, or `Setting::written` to show it without secrets.
using RuleSpelling = std::string Setting::*;

const Setting& terms_of(const Setting& rule) {
  const Setting* found = nullptr;
  for (const std::string_view kind : kRuleKinds) {
    if (!rule[kind]) continue;
    if (found != nullptr) {
      rule[kind].refuse(fmt::format("this rule is already a `{}`; make it two rules", found->key));
    }
    found = &rule[kind];
  }
  if (found == nullptr)
    rule.refuse(fmt::format("a rule needs one of {}", fmt::join(kRuleKinds, ", ")));
  const auto given = std::ranges::count_if(
      found->children, [](const Setting& term) { return term && term.key != "column"; });
  if (found->kind != Setting::Kind::kScalar && given == 0) {
    found->refuse("this has no bound or column, and so would check nothing");
  }
  return *found;
}

// A number is not quoted, since a column of integers would round the text '0.5'.
std::string bound_literal(const std::string& text) {
  return RE2::FullMatch(text, R"(-?\d+(\.\d+)?([eE][-+]?\d+)?)") ? text : sql::literal(text);
}

// SQL casts a quoted value to the column's type, so '1.5' would equal the integer 2. Fractions are
// therefore compared as doubles too.
std::string condition_on_list(const Setting& values, const std::string& column,
                              RuleSpelling spelling) {
  static const RE2 fraction(R"(\s*[-+]?(\d+\.\d*|\.\d+|\d+[eE][-+]?\d+)([eE][-+]?\d+)?\s*)");
  std::vector<std::string> exact;
  std::vector<std::string> choices;
  for (const Setting& value : values.children) {
    const std::string literal = sql::literal(value.*spelling);
    if (spelling == &Setting::written || !RE2::FullMatch(value.text, fraction)) {
      exact.push_back(literal);
      continue;
    }
    choices.push_back(fmt::format(
        "({0} = {1} AND TRY_CAST(CAST({0} AS VARCHAR) AS DOUBLE) = TRY_CAST({1} AS DOUBLE))",
        column, literal));
  }
  if (!exact.empty()) choices.push_back(fmt::format("{} IN ({})", column, fmt::join(exact, ", ")));
  return fmt::format("{}", fmt::join(choices, " OR "));
}

std::string condition_on_values(const Setting& terms, const std::string& column,
                                RuleSpelling spelling) {
  std::vector<std::string> parts;
  if (terms.key == "pattern") {
    return fmt::format("regexp_full_match(CAST({} AS VARCHAR), {})", column,
                       sql::literal(terms["regex"].*spelling));
  }
  if (terms.key == "allowed") {
    if (terms["values"].children.empty()) terms["values"].refuse("this needs at least one value");
    return condition_on_list(terms["values"], column, spelling);
  }
  for (const auto& [bound, comparison] : {std::pair{"min", ">="}, {"max", "<="}}) {
    if (!terms[bound]) continue;
    parts.push_back(
        fmt::format("{} {} {}", column, comparison, bound_literal(terms[bound].*spelling)));
  }
  return fmt::format("{}", fmt::join(parts, " AND "));
}

std::string row_condition(const Setting& terms, RuleSpelling spelling) {
  if (terms.key == "expression") return terms.*spelling;
  if (terms.key == "complete") {
    std::vector<std::string> parts;
    for (const Setting& column : terms.children) {
      parts.push_back(sql::identifier(column.text) + " IS NOT NULL");
    }
    return fmt::format("{}", fmt::join(parts, " AND "));
  }
  const std::string column = sql::identifier(terms["column"].text);
  return fmt::format("{} IS NULL OR {}", column, condition_on_values(terms, column, spelling));
}

std::string terms_in_words(const Setting& terms) {
  std::vector<std::string> parts;
  for (const Setting& term : terms.children) {
    if (!term) continue;
    parts.push_back(terms.kind == Setting::Kind::kMap ? term.key + " " + term.text : term.text);
  }
  return fmt::format("{}: {}", terms.key, fmt::join(parts, ", "));
}

Rule parse_rule(const Setting& entry, Contract& contract) {
  Rule rule{.severity = entry["severity"].text == "warning" ? Severity::kWarning : Severity::kError,
            .threshold = entry["threshold"].number_or(1),
            .terms = terms_of(entry)};
  const Setting& terms = rule.terms;
  rule.name = entry["name"].text_or(fmt::format("{}_{}", terms.key, contract.rules.size() + 1));
  if (terms.kind == Setting::Kind::kList) {
    std::ranges::copy(terms.children, std::back_inserter(contract.column_uses));
  } else if (terms["column"]) {
    contract.column_uses.push_back(terms["column"]);
  }

  if (terms.key == "unique") rule.kind = Rule::Kind::kUnique;
  if (terms.key == "row_count" || terms.key == "change") {
    rule.kind = terms.key == "change" ? Rule::Kind::kChange : Rule::Kind::kRowCount;
    if (entry["threshold"]) entry["threshold"].refuse("this rule is not about single rows");
  }
  if (rule.kind != Rule::Kind::kRows) {
    rule.wording = terms_in_words(terms);
    return rule;
  }
  rule.wording = row_condition(terms, &Setting::written);
  rule.check = contract.program.checks.size();
  contract.program.checks.push_back(
      {rule.name, row_condition(terms, &Setting::text), terms.origin(), terms.key != "expression"});
  return rule;
}

}  // namespace

void add_rules(Contract& contract) {
  for (const Setting& entry : contract.settings["quality_rules"].children) {
    Rule rule = parse_rule(entry, contract);
    if (std::ranges::count(contract.rules, rule.name, &Rule::name) > 0) {
      entry.refuse(fmt::format("two rules are called '{}'", visible(rule.name)));
    }
    contract.rules.push_back(std::move(rule));
  }
}

}  // namespace cleave
