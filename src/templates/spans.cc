// `merge_spans` of cluster.h.
#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

#include "core/strings.h"
#include "templates/cluster.h"
#include "templates/skeleton.h"
#include "templates/vocabulary.h"

namespace cleave::templates {
namespace {

constexpr int kRounds = 2;  // Each can find one more variable in a message.
constexpr std::size_t kMostSpansPerCluster = 96;
constexpr std::size_t kLongestGlyphName = 3;
constexpr std::size_t kValuesPerWildcard = 3;  // A learned wildcard counts as this many values.

// How many distinct values prove that a span is a variable, by what stands before it.
constexpr std::size_t kAfterActor = 2;     // `user Ada Lovelace`
constexpr std::size_t kAfterKey = 3;       // `city=New York`, or `to New York failed`
constexpr std::size_t kAfterUnspaced = 4;  // Chinese or Japanese text
constexpr std::size_t kAfterOther = 5;

/// A run of a cluster's tokens that might be one variable.
struct Span {
  std::uint64_t context = 0;  ///< A hash of all tokens before it and after it.
  std::uint32_t cluster = 0;
  std::uint8_t begin = 0;
  std::uint8_t end = 0;

  auto operator<=>(const Span&) const = default;
};

bool may_bound_span(const Token& token) {
  return token.kind == Kind::kGlyph || token.kind >= Kind::kLabel;
}

/// `zeus:<*>`, which may be a host and its port, or a key and its value.
bool is_host_and_port(std::span<const Token> tokens) {
  return tokens.size() == 3 && tokens[1].is(':') && tokens[2].is_masked() &&
         !tokens[2].follows_space && std::ranges::none_of(tokens[0].text, is_upper) &&
         (sense_of(tokens[0].text) == Sense::kUnknown || tokens[0].text == "localhost");
}

void list_spans(const Tokens& tokens, std::uint32_t cluster, std::vector<Span>& spans) {
  std::vector<std::uint64_t> after(tokens.size() + 1);
  for (std::size_t at = tokens.size(); at-- > 0;) {
    after[at] = mix(after[at + 1], fingerprint(tokens[at].text).low);
  }
  const std::size_t most = spans.size() + kMostSpansPerCluster;
  std::uint64_t before = 1;
  for (std::size_t begin = 0; begin < tokens.size() && spans.size() < most; ++begin) {
    const std::size_t last = std::min(begin + kLongestSpan, tokens.size());
    for (std::size_t end = begin + 1; may_bound_span(tokens[begin]) && end <= last; ++end) {
      const Token& token = tokens[end - 1];
      if (!token.may_be_in_span() || (token.kind == Kind::kAnySpan && end > begin + 1)) break;
      if (token.is(':') && !is_host_and_port(std::span(tokens).subspan(
                               begin, std::min<std::size_t>(3, tokens.size() - begin))))
        break;
      if (may_bound_span(token)) {
        spans.push_back({mix(mix(before, 0), after[end]), cluster, static_cast<std::uint8_t>(begin),
                         static_cast<std::uint8_t>(end)});
      }
      if (token.kind == Kind::kAnySpan || (end > begin + 1 && tokens[end - 2].is(':'))) break;
    }
    before = mix(before, fingerprint(tokens[begin].text).low);
  }
}

std::size_t count_distinct(std::vector<std::string_view>& texts) {
  std::ranges::sort(texts);
  return std::ranges::unique(texts).begin() - texts.begin();
}

class SpanMerger {
 public:
  explicit SpanMerger(std::vector<Cluster>& clusters)
      : clusters_(clusters), is_taken_(clusters.size()) {}

  /// Returns whether anything merged.
  bool run() {
    std::vector<Span> spans;
    for (std::uint32_t at = 0; at < clusters_.size(); ++at) {
      list_spans(clusters_[at].pattern, at, spans);
    }
    std::ranges::sort(spans);
    std::vector<std::pair<std::size_t, Alternatives>> candidates;
    for (auto first = spans.begin(); first != spans.end();) {
      const auto last = std::find_if(
          first, spans.end(), [&](const Span& span) { return span.context != first->context; });
      const Alternatives group(std::exchange(first, last), last);
      if (const std::size_t found = count_values(group)) candidates.emplace_back(found, group);
    }
    // The most varied go first, and of those the shortest.
    std::ranges::stable_sort(candidates, {}, [](const auto& candidate) {
      const Span& span = candidate.second[0];
      return std::tuple(SIZE_MAX - candidate.first, span.end - span.begin);
    });
    std::vector<Cluster> result;
    for (const auto& [found, group] : candidates) {
      if (count_values(group) > 0) result.push_back(merge(group));
    }
    const bool has_merged = !result.empty();
    for (std::size_t at = 0; at < clusters_.size(); ++at) {
      if (!is_taken_[at]) result.push_back(std::move(clusters_[at]));
    }
    clusters_ = std::move(result);
    return has_merged;
  }

 private:
  using Alternatives = std::span<const Span>;  // Spans with the same context.

  [[nodiscard]] std::span<const Token> tokens_of(const Span& span) const {
    return std::span(clusters_[span.cluster].pattern).subspan(span.begin, span.end - span.begin);
  }

  /// How many different values prove a variable in the place of `span`; SIZE_MAX if none do.
  [[nodiscard]] std::size_t values_needed(const Span& span, std::size_t longest) const {
    const Tokens& tokens = clusters_[span.cluster].pattern;
    const auto is_fixed_text = [](const Token& token) {
      return token.kind != Kind::kPunct && !token.is_masked();
    };
    const auto before = std::count_if(tokens.begin(), tokens.begin() + span.begin, is_fixed_text);
    const auto after = std::count_if(tokens.begin() + span.end, tokens.end(), is_fixed_text);
    if (before + after < 2 || span.begin == 0) return SIZE_MAX;
    const Token& last = tokens[span.begin - 1];
    const bool is_keyed = last.kind == Kind::kPunct && span.begin > 1;
    const Sense sense = sense_of(tokens[span.begin - (is_keyed ? 2 : 1)].text);
    const bool is_unspaced =
        static_cast<unsigned char>(last.text.empty() ? 0 : last.text[0]) >= 0x80;
    if (sense == Sense::kActor && longest <= kLongestGlyphName) return kAfterActor;
    if (sense == Sense::kReason || sense == Sense::kOutcome) return SIZE_MAX;
    if (sense == Sense::kActor || sense == Sense::kNamedThing || last.is('=')) return kAfterKey;
    if (sense == Sense::kPreposition) return after > 0 ? kAfterKey : kAfterOther;
    // What ends a message, or follows a colon, is more often a reason than a value.
    if (after == 0 || last.kind == Kind::kPunct) return SIZE_MAX;
    return is_unspaced ? kAfterUnspaced : kAfterOther;
  }

  /// Counts the distinct values among the spans of unmerged clusters, or returns 0 if they are too
  /// few. A true variable varies at both its ends; an end that does not vary is fixed text.
  [[nodiscard]] std::size_t count_values(Alternatives group) const {
    if (group.size() < 2) return 0;
    std::vector<std::string_view> firsts;
    std::vector<std::string_view> lasts;
    std::size_t longest = 0;
    std::size_t learned = 0;
    bool has_glyph = false;
    bool has_address = false;
    std::size_t hosts = 0;
    for (const Span& span : group) {
      if (!is_candidate(span)) continue;
      const std::span<const Token> tokens = tokens_of(span);
      firsts.push_back(tokens.front().text);
      lasts.push_back(tokens.back().text);
      longest = std::max(longest, tokens.size());
      has_glyph = has_glyph || tokens[0].kind == Kind::kGlyph;
      has_address = has_address || (tokens.size() == 1 && tokens[0].is_masked());
      hosts += is_host_and_port(tokens) ? 1 : 0;
      if (tokens.size() == 1 && tokens[0].kind > Kind::kVariable) learned = kValuesPerWildcard;
    }
    const bool has_fixed_text =
        clusters_[group[0].cluster].pattern.size() > tokens_of(group[0]).size() + 1;
    if (has_fixed_text && has_address && hosts > 0 && hosts + 1 == firsts.size())
      return firsts.size();
    // Single words were already judged by position.
    if (firsts.size() < 2 || (longest == 1 && !has_glyph)) return 0;
    const std::size_t values = std::min(count_distinct(firsts), count_distinct(lasts));
    return values > 1 && values + learned >= values_needed(group[0], longest) ? values : 0;
  }

  /// A span with everyday words, or with numbers among its words, is a clause and no variable.
  [[nodiscard]] bool is_candidate(const Span& span) const {
    if (is_taken_[span.cluster]) return false;
    const std::span<const Token> tokens = tokens_of(span);
    return tokens.size() == 1 || tokens[1].is(',') || is_host_and_port(tokens) ||
           std::ranges::none_of(tokens, [](const Token& token) {
             return token.kind == Kind::kVariable ||
                    (token.kind == Kind::kCommon && sense_of(token.text) != Sense::kGrammar);
           });
  }

  Cluster merge(Alternatives group) {
    const Span& span = group[0];
    Tokens pattern = clusters_[span.cluster].pattern;
    pattern[span.begin] = {kMask, Kind::kAnySpan, pattern[span.begin].follows_space};
    pattern.erase(pattern.begin() + span.begin + 1, pattern.begin() + span.end);
    for (const Span& other : group) {
      if (is_candidate(other)) is_taken_[other.cluster] = true;
    }
    return {std::move(pattern), true};
  }

  std::vector<Cluster>& clusters_;
  std::vector<bool> is_taken_;
};

}  // namespace

void merge_spans(std::vector<Cluster>& clusters) {
  for (int round = 0; round < kRounds; ++round) {
    if (!SpanMerger(clusters).run()) break;
  }
}

}  // namespace cleave::templates
