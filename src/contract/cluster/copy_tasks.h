#pragma once

#include <string>
#include <vector>

#include "contract/cluster/executors.h"
#include "table/edit/editor.h"

namespace cleave {

/// Copies the rows that stay in some of the table's files, as `write_copies` does.
struct CopyFiles {
  static constexpr std::string_view kName = "copy files";

  /// A `FileCopy` of the next `originals` files.
  struct Copy {
    std::uint64_t originals = 0;
    std::uint64_t piece = 0;
    std::uint64_t pieces = 1;
  };

  StoredFiles files;
  std::vector<std::string> dropped_lists;  ///< For each of those, as in `Original`.
  std::vector<Copy> copies;
  TableShape new_shape;

  WrittenFiles run(TaskAttempt& attempt) const;
  friend void each_member(auto& visit, CopyFiles& own) {
    visit(own.files, own.dropped_lists, own.copies, own.new_shape);
  }
};

/// Makes `editor` leave its copying to tasks. It must drop no rows but those that tasks list.
void copy_on_cluster(Executors& executors, Editor& editor);

}  // namespace cleave
