#include "incidents/cause_summary.h"

#include <algorithm>

#include "core/strings.h"

namespace cleave::incidents {
namespace {

constexpr std::size_t kFirstSamples = 40;
constexpr std::size_t kSamplesOfKind = 3;
constexpr std::size_t kMostSamples = 100;  // With a cause, and as many without.
constexpr std::ptrdiff_t kSampleEventsEachSide = 20;
constexpr std::size_t kSampleErrorBytes = 4000;
constexpr std::size_t kSampleTextBytes = 400;

std::string cut_short(std::string_view text, std::size_t most) {
  if (text.size() <= most) return std::string(text);
  while (most > 0 && continues_character(text[most])) --most;
  return std::string(text.substr(0, most)) + "…";
}

}  // namespace

std::function<void()> CauseSummary::take(std::span<const Incident> batch) {
  return [this, batch] {
    for (const Incident& incident : batch) note(incident);
  };
}

void CauseSummary::note(const Incident& incident) {
  const bool is_wanted = wants(incident);
  if (incident.cause == nullptr) {
    if (is_wanted) keep(incident);
    return;
  }
  Cause& cause = causes_[incident.cause->name];
  if (cause.count == 0) {
    cause = {incident.cause, 0, std::vector<std::uint64_t>(timeline_.buckets.size()),
             &keep(incident)};
  } else if (is_wanted) {
    keep(incident);
  }
  ++cause.count;
  if (incident.error.time != kNoTime) ++cause.in_bucket[timeline_.bucket_of(incident.error.time)];
}

bool CauseSummary::wants(const Incident& incident) {
  const bool is_explained = incident.cause != nullptr;
  if ((is_explained ? explained_samples_ : samples_.size() - explained_samples_) >= kMostSamples) {
    return false;
  }
  const std::uint64_t kind =
      key_of(incident.error_template, is_explained ? key_of(incident.cause->name) : 0);
  return ++samples_of_kind_[kind] <= kSamplesOfKind || incident.number <= kFirstSamples;
}

const Incident& CauseSummary::keep(const Incident& incident) {
  Sample& sample = samples_.emplace_back(incident);
  Incident& kept = sample.incident;
  explained_samples_ += kept.cause != nullptr ? 1 : 0;
  const auto own = std::ranges::find(incident.events, kept.error.offset, &Event::offset);
  kept.events = {own - std::min(own - incident.events.begin(), kSampleEventsEachSide),
                 own + std::min(incident.events.end() - own, kSampleEventsEachSide + 1)};
  kept.events_omitted += incident.events.size() - kept.events.size();
  const auto copy_text = [&](Event& event) {
    for (std::string_view* text : {&event.level, &event.service, &event.source, &event.logger,
                                   &event.thread, &event.trace_id, &event.code, &event.message}) {
      const bool is_trace = text == &event.message && event.offset == kept.error.offset;
      *text = sample.text.emplace_back(
          cut_short(*text, is_trace ? kSampleErrorBytes : kSampleTextBytes));
    }
  };
  copy_text(kept.error);
  std::ranges::for_each(kept.precursors, copy_text);
  std::ranges::for_each(kept.events, copy_text);
  return kept;
}

std::vector<const CauseSummary::Cause*> CauseSummary::causes() const {
  std::vector<const Cause*> ranked;
  ranked.reserve(causes_.size());
  for (const auto& [name, cause] : causes_) ranked.push_back(&cause);
  std::ranges::stable_sort(ranked, std::greater(), &Cause::count);
  return ranked;
}

std::uint64_t CauseSummary::explained() const {
  std::uint64_t count = 0;
  for (const auto& [name, cause] : causes_) count += cause.count;
  return count;
}

}  // namespace cleave::incidents
