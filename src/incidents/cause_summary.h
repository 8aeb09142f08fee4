#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "incidents/incident.h"
#include "incidents/overview.h"

namespace cleave::incidents {

/// Counts the incidents by cause, and keeps a sample of them for the terminal and the HTML page.
class CauseSummary final : public Consumer {
 public:
  /// An incident that owns its text. The text is cut short, and only the nearest events are kept.
  struct Sample {
    Incident incident;
    std::deque<std::string> text;
  };

  struct Cause {
    const Rule* rule = nullptr;
    std::uint64_t count = 0;
    std::vector<std::uint64_t> in_bucket;
    const Incident* first = nullptr;
  };

  explicit CauseSummary(const Timeline& timeline) : timeline_(timeline) {}

  std::function<void()> take(std::span<const Incident> batch) override;

  /// The commonest first.
  [[nodiscard]] std::vector<const Cause*> causes() const;
  [[nodiscard]] std::uint64_t explained() const;

  /// In order of time: the first incidents, and the first few of each cause and template.
  [[nodiscard]] const std::deque<Sample>& samples() const { return samples_; }

 private:
  void note(const Incident& incident);
  bool wants(const Incident& incident);
  const Incident& keep(const Incident& incident);

  const Timeline& timeline_;
  std::map<std::string_view, Cause> causes_;
  std::deque<Sample> samples_;
  std::map<std::uint64_t, std::size_t> samples_of_kind_;
  std::size_t explained_samples_ = 0;
};

}  // namespace cleave::incidents
