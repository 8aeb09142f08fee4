#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "formats/plan.h"
#include "read/split_writer.h"
#include "read/splits.h"
#include "read/survey_format.h"

namespace cleave {

/// Makes the tasks of one plan's surveys, and has them sniff the inputs and look ahead in them.
class TaskSurveyor final : public Surveyor {
 public:
  TaskSurveyor(const RunSurveys& run, const InputLocator& names, unsigned parallelism,
               bool is_for_templates)
      : run_(run), names_(names), parallelism_(parallelism), is_for_templates_(is_for_templates) {}

  void find_sources(Plan& plan) const override;
  [[nodiscard]] std::vector<std::string> look_ahead(
      const Plan& plan, std::span<const std::size_t> sources) const override;

  /// A task with what all of a plan's tasks hold.
  [[nodiscard]] SurveyTask new_task(const Plan& plan, SurveyTask::Kind kind) const;

  [[nodiscard]] const RunSurveys& run() const { return run_; }
  [[nodiscard]] const InputLocator& names() const { return names_; }

 private:
  [[nodiscard]] std::vector<std::span<const std::size_t>> share_out(
      const Plan& plan, std::span<const std::size_t> sources) const;

  const RunSurveys& run_;
  const InputLocator& names_;
  unsigned parallelism_;
  bool is_for_templates_;
};

/// Runs `tasks`, and calls `take(place, result)` for each in order. Throws the first failure.
void run_all(const RunSurveys& run, const std::vector<std::string>& tasks,
             const std::function<void(std::size_t, SurveyResult&)>& take);

}  // namespace cleave
