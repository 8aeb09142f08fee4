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
  [[nodiscard]] std::vector<Line> story() const;
};

std::string_view name_of(Incident::Role role);

/// Something that is made of the incidents, as they stream by.
class Listener {
 public:
  virtual ~Listener() = default;

  /// Runs beside other batches. What it returns is called in order, while the batch still lasts.
  virtual std::function<void()> take(std::span<const Incident> batch) = 0;
};

/// Fetches the text of every incident that `sweep` finds, and hands it to each listener.
void tell_incidents(Sweep& sweep, const Store& store, const TemplateSet& templates,
                    std::span<Listener* const> listeners, unsigned threads, const Control* control);

}  // namespace cleave::incidents
