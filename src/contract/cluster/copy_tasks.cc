#include "contract/cluster/copy_tasks.h"

namespace cleave {

WrittenFiles CopyFiles::run(TaskAttempt& attempt) const {
  const std::string& folder = attempt.folder();
  std::vector<Original> originals;
  for (const std::string& list : dropped_lists) {
    Original& original = originals.emplace_back(files.files[originals.size()].file);
    if (!list.empty()) original.dropped = unpack<RowSet>(read_shared_file(attempt.shared(), list));
  }
  std::vector<FileCopy> planned;
  for (const Original* next = originals.data(); const Copy& copy : copies) {
    planned.push_back({.piece = copy.piece, .pieces = copy.pieces});
    while (planned.back().originals.size() < copy.originals)
      planned.back().originals.push_back(next++);
  }
  return attempt.share(
      write_copies({DataFiles(attempt.table(), files.shape), new_shape,
                    storing_plan(attempt.contract).options, files.is_withdrawn(), folder},
                   planned));
}

void copy_on_cluster(Executors& executors, Editor& editor) {
  editor.copy_elsewhere = [&executors, &load = editor.load()](std::span<const FileCopy> copies,
                                                              const IsWithdrawn& is_withdrawn) {
    executors.open_folder(&load.sink());
    std::vector<std::uint64_t> sizes;
    for (const FileCopy& copy : copies) sizes.push_back(copy.bytes());
    TaskList tasks;
    for (const auto& [first, count] : executors.share_out(sizes)) {
      CopyFiles work{.new_shape = load.sink().shape()};
      std::vector<const DataFile*> files;
      for (const FileCopy& copy : copies.subspan(first, count)) {
        work.copies.push_back({copy.originals.size(), copy.piece, copy.pieces});
        for (const Original* original : copy.originals) {
          files.push_back(&original->file);
          work.dropped_lists.push_back(original->dropped_list);
        }
      }
      work.files = StoredFiles(load.state().shape, files, is_withdrawn);
      tasks.push_back(executors.task(std::move(work)));
    }
    for (const std::string& result : executors.run(tasks)) {
      const auto [folder, files] = unpack<WrittenFiles>(result);
      load.sink().adopt(folder, files);
    }
  };
}

}  // namespace cleave
