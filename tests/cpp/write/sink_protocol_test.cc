// What every sink owes the reader: parts that are dropped, and passes that start again.
#include <arrow/array/array_base.h>
#include <arrow/json/from_string.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "core/arrow_check.h"
#include "write/partitioned.h"
#include "write/sinks.h"
#include "write/text/special_bytes.h"

namespace cleave {
namespace {

std::shared_ptr<arrow::RecordBatch> batch_of(const std::shared_ptr<arrow::DataType>& type,
                                             const std::string& json) {
  const auto column = unwrap(arrow::json::ArrayFromJSONString(type, json));
  return arrow::RecordBatch::Make(arrow::schema({{"k", type}, {"v", type}}), column->length(),
                                  {column, column});
}

void feed(Sink& sink, const std::shared_ptr<arrow::RecordBatch>& batch) {
  const std::unique_ptr<Part> part = sink.new_part();
  if (batch) part->append(batch);
  part->seal();
  part->commit();
  part->store();
}

std::map<std::string, std::string> contents_of(const std::filesystem::path& folder) {
  std::map<std::string, std::string> contents;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (!entry.is_regular_file()) continue;
    std::ostringstream bytes;
    bytes << std::ifstream(entry.path()).rdbuf();
    contents[entry.path().lexically_relative(folder)] = bytes.str();
  }
  return contents;
}

class SinkProtocol : public testing::TestWithParam<std::tuple<const char*, bool>> {
 protected:
  void TearDown() override { std::filesystem::remove_all(folder_); }

  std::unique_ptr<PartitionedSink> open(const std::string& name) {
    std::filesystem::create_directories(folder_);
    Options options;
    options.set("to", std::get<0>(GetParam())).set("out-quote", "none");
    if (std::get<1>(GetParam())) options.set("partition-by", "k");
    return partitioned_sink({.folder = folder_ / name, .options = options});
  }

  const std::filesystem::path folder_ = hidden_sibling(testing::TempDir() + "/sinks");
};

TEST_P(SinkProtocol, EarlierPassesAndDroppedPartsLeaveNoTrace) {
  const auto narrow = batch_of(arrow::int64(), "[1, 2, 3, 4, 5, 6]");
  const auto rows = batch_of(arrow::utf8(), R"(["a", "b", "a"])");
  const auto unwritable = batch_of(arrow::utf8(), R"(["x,y", "__HIVE_DEFAULT_PARTITION__"])");

  const auto direct = open("direct");
  direct->start(rows->schema());
  feed(*direct, rows);
  direct->finish();

  const auto winding = open("winding");
  winding->start(narrow->schema());
  feed(*winding, narrow);
  winding->start(rows->schema());
  winding->new_part()->append(unwritable);
  feed(*winding, nullptr);
  feed(*winding, rows);
  EXPECT_TRUE(contents_of(folder_).size() == direct->files().size());
  winding->finish();

  const auto contents = contents_of(folder_ / "winding");
  EXPECT_EQ(contents, contents_of(folder_ / "direct"));
  std::uint64_t total = 0;
  for (const WrittenFile& file : winding->files()) {
    EXPECT_EQ(file.bytes, contents.at(file.path).size());
    total += file.rows;
  }
  EXPECT_EQ(total, 3U);
}

INSTANTIATE_TEST_SUITE_P(Formats, SinkProtocol,
                         testing::Combine(testing::Values("csv", "jsonl", "arrow"),
                                          testing::Bool()));

TEST(SpecialBytes, EveryTargetFindsEveryByte) {
  text_format::Arena arena;
  std::string all_bytes;
  for (int byte = 0; byte < 256; ++byte) all_bytes += static_cast<char>(byte);
  const text_format::Cell cell = arena.add(all_bytes);
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (std::size_t byte = 0; byte < all_bytes.size(); ++byte) {
      text_format::ByteSet set;
      set.add(all_bytes[byte]);
      const text_format::SpecialBytes marks(arena, cell.begin, set);
      EXPECT_EQ(marks.next(cell.begin, arena.size()), cell.begin + byte);
      EXPECT_EQ(marks.next(cell.begin + byte + 1, arena.size()), arena.size());
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace cleave
