#pragma once

#include <memory>
#include <string>
#include <vector>

#include "native/request.h"
#include "write/partitioned.h"

namespace cleave::spark {

/// Writes one task's rows into a folder of its own. Destroyed before `finish`, it leaves no file.
class TaskWriter {
 public:
  TaskWriter(const Pairs& options, std::string folder, std::string stem,
             const std::vector<std::string>& partition_by);

  /// Takes a whole Arrow IPC stream. Every stream has the same schema.
  void write(std::string stream);

  /// Returns the files' paths within the folder. Requires one `write`.
  std::vector<std::string> finish();

 private:
  std::unique_ptr<PartitionedSink> sink_;
  bool is_started_ = false;
};

}  // namespace cleave::spark
