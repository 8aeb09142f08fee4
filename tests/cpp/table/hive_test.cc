// What cleave would ask of a Metastore. test_metastore.py does the same with a real one.
#include <gtest/gtest.h>

#include "table/hive/entry.h"
#include "table/hive/partition_plan.h"
#include "table/hive/statistics.h"

namespace cleave {
namespace {

using Locations = std::vector<std::string>;

class PlanTest : public ::testing::Test {
 protected:
  void hold(const std::string& name, const std::string& path, std::uint64_t run = 1) {
    files_[name] = {.path = path + "/a.orc", .size = 9, .run = run, .rows = 2};
    folders.current[name] = {path, {&files_[name]}};
  }

  metastore::Partition& know(const std::string& value, const std::string& path) {
    return registered.emplace_back(
        metastore::Partition{.values = {value}, .location = "hdfs://nn:8020/" + path});
  }

  void describe(metastore::Partition& partition, const std::string& name) {
    set_statistics(partition.parameters, folders.current.at(name).files, Coverage::kExact);
  }

  [[nodiscard]] Locations changes() const {
    const PartitionPlan plan = plan_partitions(entry, registered, folders);
    Locations all;
    const auto note = [&](const std::string& sign, const metastore::Partition& partition) {
      all.push_back(sign + partition.values[0] + ' ' +
                    *path_below("hdfs://nn/", partition.location));
    };
    for (const PartitionChange& change : plan.added) note("+", change.partition);
    for (const PartitionChange& change : plan.altered) note("~", change.partition);
    for (const metastore::Partition& partition : plan.dropped) note("-", partition);
    return all;
  }

  metastore::Table entry{.parameters = {{"cleave.definition", "1"}}, .location = "hdfs://nn/t"};
  std::vector<metastore::Partition> registered;
  TableFolders folders{.replaced = std::set<std::string>()};

 private:
  std::map<std::string, DataFile> files_;
};

TEST_F(PlanTest, TouchesOnlyWhatDiffers) {
  for (const char* name : {"k=same", "k=grown", "k=a%2Fb", "k=gone"}) hold(name, name);
  hold("k=moved", "k=moved/v2");
  describe(know("same", "t/k=same"), "k=same");
  describe(know("grown", "t/k=grown"), "k=same");
  describe(know("moved", "t/k=moved/v1"), "k=moved");
  describe(know("gone", "t/k=gone"), "k=gone");
  know("inserted", "t/k=inserted");
  folders.current.erase("k=gone");
  EXPECT_EQ(changes(), (Locations{"+a/b t/k=a%2Fb", "~grown t/k=grown", "~moved t/k=moved/v2",
                                  "-gone t/k=gone"}));
}

TEST_F(PlanTest, KnowsAPartitionThatSqlSpelledOtherwise) {
  folders.replaced.reset();
  hold("k=1.50", "k=1.50");
  know("1.5", "t/k=1.50");
  know("2", "t/k=2.00");
  know("3", "elsewhere");
  EXPECT_EQ(changes(), (Locations{"~1.5 t/k=1.50", "-2 t/k=2.00"}));
}

TEST_F(PlanTest, LeavesThePartitionsOfOthers) {
  entry.parameters.clear();
  for (const char* name : {"k=theirs", "k=dropped", "k=restored"}) hold(name, name, 0);
  hold("k=appended", "k=appended");
  for (const std::string value : {"theirs", "appended", "emptied"}) know(value, "t/k=" + value);
  describe(know("unknown", "t/k=unknown"), "k=appended");
  folders.replaced = {"k=emptied", "k=restored"};
  EXPECT_EQ(changes(), (Locations{"+restored t/k=restored", "~appended t/k=appended",
                                  "-emptied t/k=emptied"}));
}

TEST(Statistics, AreMarkedAccurateOnlyIfTheyAre) {
  DataFile file{.path = "k=1/a.orc", .size = 9, .rows = 2};
  const std::vector<const DataFile*> files = {&file};
  EXPECT_TRUE(are_all_files(files, {"a.orc", "_SUCCESS", ".a.orc.crc"}));
  EXPECT_FALSE(are_all_files(files, {"a.orc", "000000_0"}));
  EXPECT_FALSE(are_all_files(files, {"b.orc"}));

  metastore::Parameters figures = {{"spark.sql.statistics.numRows", "7"}, {"owner", "them"}};
  set_statistics(figures, files, Coverage::kExact);
  EXPECT_EQ(figures.at("numRows"), "2");
  EXPECT_TRUE(figures.contains("COLUMN_STATS_ACCURATE") && figures.contains("owner"));
  EXPECT_FALSE(figures.contains("spark.sql.statistics.numRows"));
  file.rows.reset();
  set_statistics(figures, files, Coverage::kExact);
  EXPECT_EQ(figures.at("totalSize"), "9");
  EXPECT_FALSE(figures.contains("numRows") || figures.contains("COLUMN_STATS_ACCURATE"));
}

TEST(Entries, OfManagedTablesAreRefused) {
  metastore::Table entry{.location = "hdfs://nn/t"};
  EXPECT_NO_THROW(require_entry_of("hdfs://nn/t", entry));
  entry.type = "MANAGED_TABLE";
  EXPECT_THROW(require_entry_of("hdfs://nn/t", entry), Error);
}

TEST(Locations, MatchHoweverACatalogSpellsThem) {
  EXPECT_EQ(path_below("s3://b/t", "s3a://b/t/"), "");
  EXPECT_EQ(path_below("hdfs://NN/t", "hdfs://nn:8020/t/k=a%3Ab?"), "k=a%3Ab?");
  EXPECT_EQ(path_below("/no/t", "file:///no/t/k=1"), "k=1");
  for (const char* other : {"hdfs://nn:9000/t", "hdfs://other/t", "hdfs://nn/t2", "s3a://nn/t", ""})
    EXPECT_EQ(path_below("hdfs://nn:8020/t", other), std::nullopt) << other;
}

}  // namespace
}  // namespace cleave
