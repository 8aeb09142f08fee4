#include "templates/template_set.h"

#include <algorithm>
#include <utility>

#include "core/serialization.h"
#include "templates/cluster.h"

namespace cleave {
namespace {

using templates::Kind;
using templates::Token;
using templates::Tokens;

constexpr std::size_t kRecentSkeletons = 1 << 13;
constexpr std::size_t kMostMatchSteps = 2000;

std::uint64_t child_of(std::uint64_t node, const Token& token) {
  const bool is_wildcard = token.kind > Kind::kVariable;
  return templates::mix(node, is_wildcard ? static_cast<std::uint64_t>(token.kind)
                                          : templates::fingerprint(token.text).low);
}

/// Whether any shapes were dropped, and the frame and encoding of each that was kept.
using PackedShapes = std::pair<bool, std::vector<std::pair<std::uint64_t, std::string>>>;

}  // namespace

void TemplateLearner::Sample::add(std::string_view message) {
  if (recent_.empty()) recent_.resize(kRecentSkeletons);
  const std::string_view skeleton = templates::skeleton_of(message, room_);
  const templates::Fingerprint print = templates::fingerprint(skeleton);
  if (std::exchange(recent_[print.low % kRecentSkeletons], print) == print) return;
  const Tokens& shape = masker_.shape_of(skeleton);
  templates::encode(shape, encoded_);
  const std::uint64_t hash = templates::fingerprint(encoded_).low;
  const std::uint64_t frame = templates::frame_of(shape);
  if (cutoffs_) {
    const auto cutoff = cutoffs_->find(frame);
    if (cutoff != cutoffs_->end() && hash >= cutoff->second) return;
  }
  const auto [entry, is_new] = shapes_.try_emplace(hash);
  if (is_new) entry->second = {frame, encoded_};
}

// Ranks the shapes of each frame by their hashes, and keeps the lowest ranks. Adding shapes can
// only raise a rank, so the same shapes remain however often this runs.
void TemplateLearner::drop_surplus() {
  if (shapes_.size() <= most_shapes_) return;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> order;
  order.reserve(shapes_.size());
  for (const auto& [hash, shape] : shapes_) order.emplace_back(shape.frame, hash);
  std::ranges::sort(order);
  std::uint64_t rank = 0;
  std::uint64_t frame = order[0].first;
  for (auto& [key, hash] : order) {
    if (std::exchange(frame, key) != key) rank = 0;
    key = rank++;
  }
  const auto kept_end = order.begin() + static_cast<std::ptrdiff_t>(most_shapes_);
  std::ranges::nth_element(order, kept_end);
  // Cutoffs only save time, so they may be forgotten.
  Cutoffs cutoffs = cutoffs_ && cutoffs_->size() < most_shapes_ ? *cutoffs_ : Cutoffs();
  for (auto dropped = kept_end; dropped != order.end(); ++dropped) {
    const std::uint64_t hash = dropped->second;
    std::uint64_t& cutoff =
        cutoffs.try_emplace(shapes_.extract(hash).mapped().frame, hash).first->second;
    cutoff = std::min(cutoff, hash);
  }
  cutoffs_ = std::make_shared<const Cutoffs>(std::move(cutoffs));
}

TemplateLearner::Sample TemplateLearner::new_sample() {
  Sample sample;
  merge(sample);
  return sample;
}

void TemplateLearner::merge(Sample& sample) {
  {
    const std::scoped_lock lock(mutex_);
    shapes_.merge(sample.shapes_);
    if (shapes_.size() > 2 * most_shapes_) drop_surplus();
    sample.cutoffs_ = cutoffs_;
  }
  sample.shapes_.clear();
}

std::string TemplateLearner::pack_shapes() {
  drop_surplus();
  PackedShapes packed{is_sampled(), {}};
  for (const auto& [hash, shape] : shapes_) packed.second.emplace_back(shape.frame, shape.encoded);
  return pack(std::move(packed));
}

void TemplateLearner::merge_packed(std::string_view shapes) {
  auto [was_sampled, kept] = unpack<PackedShapes>(shapes);
  Sample sample;
  for (auto& [frame, encoded] : kept) {
    const std::uint64_t hash = templates::fingerprint(encoded).low;
    sample.shapes_[hash] = {frame, std::move(encoded)};
  }
  merge(sample);
  if (was_sampled && !cutoffs_) cutoffs_ = std::make_shared<const Cutoffs>();
}

std::vector<std::string> TemplateLearner::learn() {
  drop_surplus();
  std::vector<std::string_view> sorted;
  sorted.reserve(shapes_.size());
  for (const auto& [hash, shape] : shapes_) sorted.emplace_back(shape.encoded);
  std::ranges::sort(sorted);
  std::vector<Tokens> shapes(sorted.size());
  for (std::size_t at = 0; at < sorted.size(); ++at) templates::decode(sorted[at], shapes[at]);
  std::vector<templates::Cluster> clusters = templates::cluster_by_position(shapes);
  templates::merge_spans(clusters);

  std::vector<std::string> patterns;
  for (const templates::Cluster& cluster : clusters) {
    if (cluster.is_merged) templates::encode(cluster.pattern, patterns.emplace_back());
  }
  // An unmerged shape needs a pattern of its own only if another pattern would match it.
  const TemplateSet merged(patterns);
  for (const templates::Cluster& cluster : clusters) {
    if (!cluster.is_merged && merged.match(cluster.pattern) != nullptr) {
      templates::encode(cluster.pattern, patterns.emplace_back());
    }
  }
  return patterns;
}

TemplateSet::TemplateSet(const std::vector<std::string>& patterns) {
  Tokens tokens;
  for (const std::string& pattern : patterns) {
    templates::decode(pattern, tokens);
    Node node = 0;
    for (const Token& token : tokens) nodes_.try_emplace(node = child_of(node, token), kNoTemplate);
    nodes_[node] = static_cast<std::uint32_t>(templates_.size());
    templates::render(tokens, templates_.emplace_back());
  }
  nodes_.try_emplace(0, kNoTemplate);
}

const std::string* TemplateSet::match(const Tokens& shape) const {
  std::size_t steps_left = kMostMatchSteps;
  return match_from(0, shape, 0, steps_left);
}

const std::string* TemplateSet::match_from(Node node, const Tokens& shape, std::size_t at,
                                           std::size_t& steps_left) const {
  const auto found = nodes_.find(node);
  if (found == nodes_.end() || steps_left == 0) return nullptr;
  --steps_left;
  if (at == shape.size())
    return found->second == kNoTemplate ? nullptr : &templates_[found->second];
  const std::string* text = match_from(child_of(node, shape[at]), shape, at + 1, steps_left);
  if (text == nullptr && shape[at].may_vary()) {
    text = match_from(child_of(node, {.kind = Kind::kAnyToken}), shape, at + 1, steps_left);
  }
  const Node span = child_of(node, {.kind = Kind::kAnySpan});
  if (text != nullptr || !nodes_.contains(span)) return text;
  const std::size_t last = std::min(at + templates::kLongestSpan, shape.size());
  for (; text == nullptr && at < last && shape[at].may_be_in_span(); ++at) {
    text = match_from(span, shape, at + 1, steps_left);
  }
  return text;
}

std::string_view TemplateFinder::find(std::string_view message) {
  if (recent_.empty()) recent_.resize(kRecentSkeletons);
  const std::string_view skeleton = templates::skeleton_of(message, room_);
  const templates::Fingerprint print = templates::fingerprint(skeleton);
  Recent& recent = recent_[print.low % kRecentSkeletons];
  if (std::exchange(recent.skeleton, print) != print) {
    const Tokens& shape = masker_.shape_of(skeleton);
    recent.learned = set_.match(shape);
    recent.own.clear();
    if (recent.learned == nullptr) templates::render(shape, recent.own);
  }
  return recent.learned != nullptr ? *recent.learned : recent.own;
}

}  // namespace cleave
