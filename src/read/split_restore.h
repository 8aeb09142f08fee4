// From what a split or a survey's task holds back to a plan, in the process that reads it.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "formats/plan.h"
#include "io/archive/archive.h"
#include "read/split_format.h"

namespace cleave {

/// Finds the files of a split again, and lists each archive among them once.
class SplitFiles {
 public:
  explicit SplitFiles(const ReadJob& job) : given_(job.inputs), archives_(1, job.control) {}

  /// Throws if the file has changed. One that may grow keeps the size that was planned.
  std::shared_ptr<Input> find_again(const SplitContent::File& file);
  Inputs find_all(const SplitContent& split);

 private:
  [[nodiscard]] std::shared_ptr<Input> find_file(const SplitContent::File& file,
                                                 std::string_view name) const;
  std::shared_ptr<Input> find_member(const SplitContent::File& file);

  const Inputs& given_;
  Archives archives_;
  std::map<std::string, std::shared_ptr<Input>> by_location_;
};

[[noreturn]] void refuse_changed(const std::string& name);

/// Throws a usage error if the plan's options rule out its format.
std::shared_ptr<Shape> restore_shape(const Plan& plan, const SplitContent::FileShape& shape);

/// A plan with the split's sources, and no columns yet. `job.inputs` are the split's files.
Plan restore_sources(const ReadJob& job, const SplitContent& split);

/// The same with columns, ready for a pass.
Plan restore_plan(const ReadJob& job, const SplitContent& split);

}  // namespace cleave
