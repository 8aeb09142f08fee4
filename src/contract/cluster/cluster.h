#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/control.h"
#include "read/splits.h"

namespace cleave {

/// What a cluster's catalog knows of a name.
struct CatalogEntry {
  bool is_hive = false;  ///< Whether the catalog takes Hive's own DDL.
  bool exists = false;
  std::string location;
  std::string definition;  ///< The table's property `kDefinitionProperty`, if it has that.
};

/// Other processes that see the same files, and their catalog. Methods throw I/O errors.
class Cluster {
 public:
  virtual ~Cluster() = default;

  [[nodiscard]] virtual SplitGoal goal() = 0;

  /// Returns the result of `run_task` for each task, in order. A task may be attempted any number
  /// of times, even at once, and an attempt may outlive this call.
  [[nodiscard]] virtual std::vector<std::string> run(const std::vector<std::string>& tasks) = 0;

  /// The same for several stages, whose tasks send blocks to those of the next stage. A task gets
  /// the blocks of exactly one attempt at each task before it. No block passes through this
  /// process.
  [[nodiscard]] virtual std::vector<std::vector<std::string>> shuffle(
      const std::vector<std::vector<std::string>>& stages) = 0;

  /// `name` is `database.table`, quoted for SQL.
  [[nodiscard]] virtual CatalogEntry look_up(const std::string& name) = 0;
  virtual void execute(const std::vector<std::string>& statements) = 0;
};

/// One attempt's end of `Cluster::shuffle`.
class Shuffle {
 public:
  virtual ~Shuffle() = default;

  /// Passes on all blocks that were sent to this task, in any order. It may be called again.
  virtual void receive(const std::function<void(std::string_view block)>& take) = 0;

  /// `task` is a place in the next stage, and `block` is not empty. Any thread may call this.
  virtual void send(std::size_t task, std::string_view block) = 0;
};

/// Makes one attempt at a task. An error that any attempt would meet is part of the result. One
/// that a retry might avoid, such as failed I/O, is thrown. Neither shows a secret.
std::string run_task(std::string_view task, unsigned threads, Shuffle& shuffle, Control& control);

}  // namespace cleave
