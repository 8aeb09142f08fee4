#include "table/delta/store.h"

#include <fmt/format.h>

#include <array>

#include "core/error.h"
#include "core/strings.h"
#include "write/output.h"

namespace cleave::delta {
namespace {

class LocalStore final : public LogStore {
 public:
  LocalStore(std::string root, FileOps& files) : root_(std::move(root)), files_(files) {}

  [[nodiscard]] const std::string& root() const override { return root_; }

  [[nodiscard]] std::vector<std::string> list(const std::string& folder) const override {
    const Tree tree = list_tree(root_ + '/' + folder, false);
    std::vector<std::string> names(tree.folders.begin(), tree.folders.end());
    for (const auto& [name, inode] : tree.files) names.push_back(name);
    return names;
  }

  [[nodiscard]] std::optional<std::string> get(const std::string& path) const override {
    return read_whole_file(root_ + '/' + path);
  }

  // A link, unlike a rename, fails if its name is taken, also on NFS.
  bool put_if_absent(const std::string& path, std::string_view bytes) override {
    const std::string target = root_ + '/' + path;
    const std::string folder(parent_of(target));
    const std::string draft = hidden_sibling(folder + "/draft");
    files_.make_folder(folder);
    files_.write(draft, bytes);
    files_.sync(std::array{draft});
    try {
      files_.link(draft, target);
    } catch (const Error&) {
      files_.remove(draft);
      if (path_exists(target)) return false;
      throw;
    }
    files_.remove(draft);
    files_.sync(std::array{folder, std::string(parent_of(folder))});
    return true;
  }

 private:
  std::string root_;
  FileOps& files_;
};

}  // namespace

std::unique_ptr<LogStore> local_store(std::string root, FileOps& files) {
  return std::make_unique<LocalStore>(std::move(root), files);
}

void fail_as_unreadable(const LogStore& store, std::string_view path, std::string_view why) {
  throw Error(ErrorKind::kIo,
              fmt::format("cannot read '{}' of the Delta table '{}': {}. Restore it from a backup",
                          visible(path), visible(store.root()), visible(why, 200)),
              {.file = store.root()});
}

}  // namespace cleave::delta
