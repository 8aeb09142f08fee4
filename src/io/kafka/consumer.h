#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/control.h"
#include "io/kafka/connection.h"

namespace cleave::kafka {

/// A topic at one moment. Offsets are by partition.
struct TopicState {
  std::string id;  ///< Changes when the topic is recreated. Empty from brokers before Kafka 2.8.
  std::vector<std::int64_t> begins;
  std::vector<std::int64_t> ends;  ///< Before any transaction that is still open.
};

/// The offsets to read in one partition.
struct OffsetRange {
  std::int64_t next = 0;
  std::int64_t end = 0;
};

struct Message {
  std::size_t partition = 0;
  std::int64_t offset = 0;
  std::int64_t timestamp = 0;
  std::optional<std::string_view> value;  ///< None in a tombstone.
};

/// Reads committed messages from offsets that its caller keeps. It joins no consumer group, and
/// changes nothing on the brokers. Faults are I/O errors.
class Consumer {
 public:
  Consumer(Connection connection, const Control& control);
  Consumer(Consumer&&) = delete;  // The client calls back to it.

  [[nodiscard]] TopicState describe_topic();

  /// For each partition of `topic`, the offset of the first message at or after this time.
  [[nodiscard]] std::vector<std::int64_t> offsets_at(std::int64_t milliseconds,
                                                     const TopicState& topic);

  /// Passes the messages in `ranges`, one range for each partition, to `take`, and advances each
  /// `next`. Stops early if `take` returns false. Returns false if an offset has been deleted.
  [[nodiscard]] bool read(std::span<OffsetRange> ranges,
                          const std::function<bool(const Message&)>& take);

 private:
  using Clock = std::chrono::steady_clock;
  using Send = std::function<void(rd_kafka_queue_t*)>;
  using Receive = std::function<rd_kafka_resp_err_t(rd_kafka_event_t*)>;

  static void on_error(rd_kafka_t* client, int code, const char* reason, void* consumer);
  void reset_timeout();
  void throw_if_failed();
  void request(const Send& send, const Receive& receive);
  [[nodiscard]] std::vector<std::int64_t> list_offsets(std::int64_t time, std::size_t partitions);
  [[noreturn]] void fail(std::string_view why) const;

  const Connection connection_;
  const Control& control_;
  bool has_answered_ = false;
  Clock::time_point last_activity_;
  std::optional<Clock::time_point> all_down_since_;
  bool is_denied_ = false;
  std::string last_error_;  // From librdkafka.
  Owned<rd_kafka_t, &Api::destroy> client_;
};

}  // namespace cleave::kafka
