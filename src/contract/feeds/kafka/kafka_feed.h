#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "contract/feeds/feed.h"
#include "contract/feeds/kafka/kafka_source.h"
#include "io/kafka/consumer.h"

namespace cleave {

/// Takes from a topic, a batch at a time, the messages that a table does not hold yet. Each
/// partition is an input in the table's ledger, whose `begin` and `end` are offsets.
class KafkaFeed final : public Feed {
 public:
  /// A dry run's table does not move on, so its feed `remembers` what it has given.
  KafkaFeed(const KafkaSource& source, bool remembers, const Control& control);

  /// The next batch. Its records come with their offsets, their hash and what was skipped. Throws
  /// an I/O error if messages that the table should get are lost.
  Intake take(const Destination& destination) override;

  /// A batch without records only moves the offsets.
  [[nodiscard]] NoRecords without_records(const Intake& intake) const override;

  /// Whether there is more, before the ends that the topic had at the first batch.
  [[nodiscard]] bool has_more() const override { return has_more_; }

 private:
  struct Batch;

  [[nodiscard]] std::vector<std::int64_t> first_offsets(const kafka::TopicState& survey);
  Batch plan(const Destination& destination);
  void begin(Batch& batch, const Destination& destination);
  void resume(Batch& batch, std::size_t number, const InputRecord* loaded) const;
  void meet_gap(Batch& batch, const std::string& what, const std::string& remedy) const;
  void refuse_gaps(const Batch& batch) const;
  bool fetch(Batch& batch);
  Intake deliver(Batch& batch);

  const KafkaSource& source_;
  const bool remembers_;
  kafka::Consumer consumer_;
  std::map<std::string, InputRecord> given_;
  kafka::TopicState goal_;
  bool has_more_ = false;
};

}  // namespace cleave
