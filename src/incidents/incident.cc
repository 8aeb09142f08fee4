#include "incidents/incident.h"

#include <algorithm>
#include <array>

#include "core/pipeline.h"

namespace cleave::incidents {
namespace {

constexpr std::size_t kBatchBytes = 2 << 20;

struct IncidentBatch {
  std::uint64_t first_number = 0;
  std::vector<Outline> outlines;
  std::size_t text_bytes = 0;
  std::string text;
  std::vector<Incident> incidents;
  std::vector<std::function<void()>> steps;
};

bool gather_outlines(Sweep& sweep, IncidentBatch& batch) {
  batch.outlines.clear();
  batch.text_bytes = 0;
  for (std::size_t events = 0; batch.text_bytes + events * sizeof(Event) < kBatchBytes;) {
    std::optional<Outline> outline = sweep.next();
    if (!outline) break;
    for (const auto* mentions : {&outline->precursors, &outline->events}) {
      for (const Mention& mention : *mentions) batch.text_bytes += mention.size;
      events += mentions->size();
    }
    batch.outlines.push_back(std::move(*outline));
  }
  return !batch.outlines.empty();
}

void fetch_text(IncidentBatch& batch, EventReader& reader, TemplateFinder& finder) {
  batch.text.resize(batch.text_bytes);
  batch.incidents.resize(batch.outlines.size());
  char* room = batch.text.data();
  const auto fetch = [&](const std::vector<Mention>& mentions, std::vector<Event>& events) {
    events.clear();
    events.reserve(mentions.size());
    for (const Mention& mention : mentions) {
      events.push_back(reader.read(mention.place, std::span(room, mention.size)));
      room += mention.size;
    }
  };
  for (std::size_t at = 0; at < batch.outlines.size(); ++at) {
    const Outline& outline = batch.outlines[at];
    Incident incident{.number = batch.first_number + at,
                      .cause = outline.cause,
                      .events_omitted = outline.events_omitted};
    fetch(outline.precursors, incident.precursors);
    fetch(outline.events, incident.events);
    incident.error = *std::ranges::find(incident.events, outline.error.place, &Event::place);
    incident.error_template = finder.find(incident.error.message);
    batch.incidents[at] = std::move(incident);
  }
}

}  // namespace

std::vector<Incident::Line> Incident::story() const {
  std::vector<Line> lines;
  lines.reserve(precursors.size() + events.size());
  for (const Event& event : precursors) lines.push_back({&event, Role::kEvidence});
  for (const Event& event : events) {
    if (std::ranges::count(precursors, event.place, &Event::place) > 0) continue;
    lines.push_back({&event, event.place == error.place ? Role::kError : Role::kContext});
  }
  std::ranges::inplace_merge(
      lines, lines.begin() + std::ssize(precursors), {},
      [](const Line& line) { return std::pair(line.event->time, line.event->place); });
  return lines;
}

std::string_view name_of(Incident::Role role) {
  return std::array{"error", "evidence", "context"}[static_cast<std::size_t>(role)];
}

void tell_incidents(Sweep& sweep, const Store& store, const TemplateSet& templates,
                    std::span<Listener* const> listeners, unsigned threads,
                    const Control* control) {
  std::vector<IncidentBatch> batches(threads + 1);
  std::vector<EventReader> readers(threads, EventReader(store));
  std::vector<TemplateFinder> finders(threads, TemplateFinder(templates));
  std::uint64_t next_number = 1;
  const auto admit = [&](std::uint64_t item) {
    if (control != nullptr) control->throw_if_cancelled();
    IncidentBatch& batch = batches[item % batches.size()];
    if (!gather_outlines(sweep, batch)) return false;
    batch.first_number = std::exchange(next_number, next_number + batch.outlines.size());
    return true;
  };
  const auto prepare = [&](std::uint64_t item, unsigned worker) {
    IncidentBatch& batch = batches[item % batches.size()];
    fetch_text(batch, readers[worker], finders[worker]);
    for (Listener* listener : listeners) batch.steps.push_back(listener->take(batch.incidents));
  };
  const auto deliver = [&](std::uint64_t item, unsigned /*worker*/) {
    for (const auto& step : std::exchange(batches[item % batches.size()].steps, {})) step();
  };
  run_pipeline(threads, batches.size(), admit,
               std::array{Stage{false, prepare}, Stage{true, deliver}});
}

}  // namespace cleave::incidents
