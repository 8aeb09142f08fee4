#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "incidents/correlator.h"
#include "incidents/event.h"
#include "templates/template_set.h"

namespace cleave::incidents {

/// An error with its surroundings. The batch that it came in owns its text.
struct Incident {
  enum class Role : std::uint8_t { kError, kEvidence, kContext };
  struct Line {
    const Event* event;
    Role role;
  };

  std::uint64_t number = 0;  ///< From 1, in order of time.
  Event error;
  std::string error_template;
  const Rule* cause = nullptr;
  std::vector<Event> precursors;
  std::vector<Event> events;  ///< The error is among them.
  std::uint64_t events_omitted = 0;

  /// The events and the precursors in order of time, each once.
  [[nodiscard]] std::vector<Line> all_lines() const;
};

std::string_view name_of(Incident::Role role);

/// Takes the incidents, a batch at a time, and makes an output of them.
class Consumer {
 public:
  virtual ~Consumer() = default;

  /// Runs beside other batches. The returned function is then called in batch order, while `batch`
  /// is still valid.
  virtual std::function<void()> take(std::span<const Incident> batch) = 0;
};

/// Fetches the text of every incident that `correlator` finds, and hands it to each consumer.
void stream_incidents(Correlator& correlator, const Store& store, const TemplateSet& templates,
                      std::span<Consumer* const> consumers, unsigned threads,
                      const Control* control);

}  // namespace cleave::incidents
