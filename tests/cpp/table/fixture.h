#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/error.h"
#include "io/storage/file_ops.h"
#include "table/table.h"

namespace cleave::testing {

using Ids = std::multiset<std::int64_t>;

/// An input whose rows have these ids. A row's partition, `ten`, is its id divided by ten.
struct Feed {
  std::string name;
  std::vector<std::int64_t> ids;
  std::uint64_t begin = 0;
};

struct Loading {
  std::vector<Feed> feeds;
  LoadMode mode = LoadMode::kAppend;
  std::vector<std::string> replaced;
  bool separate = false;
  bool refused = false;
  bool records_failure = false;  ///< Refuses the load if its commit throws.
  std::vector<std::string> partition_by = {"ten"};
  std::string id_column = "id";
};

/// Does what a contract does: in append mode it leaves out the feeds that are loaded already. Each
/// feed also gets one reject, whose text is its first id.
RunRecord load(Table& table, Loading loading);

/// What a reader that knows nothing of cleave finds in a folder, or in the files of its Delta log.
Ids ids_in(const std::string& folder);

std::multiset<std::string> rejects_of(const Table& table, std::optional<std::uint64_t> run = {});

/// Spares the tests the wait for the disk.
class UnsyncedFiles : public FileOps {
 public:
  void sync(std::span<const std::string> /*paths*/) override {}
};

class TableTest : public ::testing::Test {
 protected:
  explicit TableTest(const std::string& parent = ::testing::TempDir());
  ~TableTest() override;

  /// Empties the warehouse.
  void reset();

  std::filesystem::path root_;
  std::string path_;
  std::string history_;
  UnsyncedFiles files_;
  std::unique_ptr<Table> table_;
};

template <typename Action>
void expect_error(ErrorKind kind, std::string_view words, Action action) {
  try {
    action();
    ADD_FAILURE() << "no error with: " << words;
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), kind) << error.what();
    EXPECT_NE(std::string_view(error.what()).find(words), std::string_view::npos) << error.what();
  }
}

}  // namespace cleave::testing
