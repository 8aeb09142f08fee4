#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "contract/run.h"
#include "io/kafka/connection.h"
#include "io/messages.h"

namespace cleave {

/// What a contract says of the topic that it reads.
struct KafkaSource {
  enum class Start : std::uint8_t { kEarliest, kLatest, kTime };

  kafka::Connection connection;
  Start start = Start::kEarliest;
  std::int64_t start_milliseconds = 0;
  bool skips_gaps = false;
  std::uint64_t batch_bytes = 0;
  std::chrono::duration<double> interval{};
  Options reading;  ///< In place of the contract's.
  MessageFormat rules;
};

/// None if the job reads files. Throws a usage error for what cannot be done with a topic.
std::optional<KafkaSource> kafka_source_of(const Contract& contract, const RunJob& job);

}  // namespace cleave
