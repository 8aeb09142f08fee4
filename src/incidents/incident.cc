#include "incidents/incident.h"

#include <algorithm>
#include <array>

#include "core/pipeline.h"

namespace cleave::incidents {
namespace {

constexpr std::size_t kBatchBytes = 2 << 20;

struct IncidentBatch {
  std::uint64_t first_number = 0;
  std::vector<IncidentRefs> pending;
  std::size_t text_bytes = 0;
  std::string text;
  std::vector<Incident> incidents;
  std::vector<std::function<void()>> steps;
};

bool gather_incidents(Correlator& correlator, IncidentBatch& batch) {
  batch.pending.clear();
  batch.text_bytes = 0;
  for (std::size_t events = 0; batch.text_bytes + events * sizeof(Event) < kBatchBytes;) {
    std::optional<IncidentRefs> incident = correlator.next();
    if (!incident) break;
    for (const auto* refs : {&incident->precursors, &incident->events}) {
      for (const EventRef& ref : *refs) batch.text_bytes += ref.size;
      events += refs->size();
    }
    batch.pending.push_back(std::move(*incident));
  }
  return !batch.pending.empty();
}

void fetch_text(IncidentBatch& batch, EventReader& reader, TemplateFinder& finder) {
  batch.text.resize(batch.text_bytes);
  batch.incidents.resize(batch.pending.size());
  char* room = batch.text.data();
  const auto fetch = [&](const std::vector<EventRef>& refs, std::vector<Event>& events) {
    events.clear();
    events.reserve(refs.size());
    for (const EventRef& ref : refs) {
      events.push_back(reader.read(ref.offset, std::span(room, ref.size)));
      room += ref.size;
    }
  };
  for (std::size_t at = 0; at < batch.pending.size(); ++at) {
    const IncidentRefs& refs = batch.pending[at];
    Incident incident{.number = batch.first_number + at,
                      .cause = refs.cause,
                      .events_omitted = refs.events_omitted};
    fetch(refs.precursors, incident.precursors);
    fetch(refs.events, incident.events);
    incident.error = *std::ranges::find(incident.events, refs.error.offset, &Event::offset);
    incident.error_template = finder.find(incident.error.message);
    batch.incidents[at] = std::move(incident);
  }
}

}  // namespace

std::vector<Incident::Line> Incident::all_lines() const {
  std::vector<Line> lines;
  lines.reserve(precursors.size() + events.size());
  for (const Event& event : precursors) lines.push_back({&event, Role::kEvidence});
  for (const Event& event : events) {
    if (std::ranges::count(precursors, event.offset, &Event::offset) > 0) continue;
    lines.push_back({&event, event.offset == error.offset ? Role::kError : Role::kContext});
  }
  std::ranges::inplace_merge(
      lines, lines.begin() + std::ssize(precursors), {},
      [](const Line& line) { return std::pair(line.event->time, line.event->offset); });
  return lines;
}

std::string_view name_of(Incident::Role role) {
  return std::array{"error", "evidence", "context"}[static_cast<std::size_t>(role)];
}

void stream_incidents(Correlator& correlator, const Store& store, const TemplateSet& templates,
                      std::span<Consumer* const> consumers, unsigned threads,
                      const Control* control) {
  std::vector<IncidentBatch> batches(threads + 1);
  std::vector<EventReader> readers(threads, EventReader(store));
  std::vector<TemplateFinder> finders(threads, TemplateFinder(templates));
  std::uint64_t next_number = 1;
  const auto admit = [&](std::uint64_t item) {
    if (control != nullptr) control->throw_if_cancelled();
    IncidentBatch& batch = batches[item % batches.size()];
    if (!gather_incidents(correlator, batch)) return false;
    batch.first_number = std::exchange(next_number, next_number + batch.pending.size());
    return true;
  };
  const auto prepare = [&](std::uint64_t item, unsigned worker) {
    IncidentBatch& batch = batches[item % batches.size()];
    fetch_text(batch, readers[worker], finders[worker]);
    for (Consumer* consumer : consumers) batch.steps.push_back(consumer->take(batch.incidents));
  };
  const auto deliver = [&](std::uint64_t item, unsigned /*worker*/) {
    for (const auto& step : std::exchange(batches[item % batches.size()].steps, {})) step();
  };
  run_pipeline(threads, batches.size(), admit,
               std::array{Stage{false, prepare}, Stage{true, deliver}});
}

}  // namespace cleave::incidents
