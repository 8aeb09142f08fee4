#pragma once

#include <chrono>
#include <cstdint>

#include "contract/feeds/feed.h"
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
  MessageFormat rules;
};

/// Adapts `contract.reading` to messages. Throws a usage error for keys that need files.
KafkaSource kafka_source_of(Contract& contract, const FeedOptions& options);

}  // namespace cleave
