#pragma once

#include <librdkafka/rdkafka.h>

#include <memory>

namespace cleave::kafka {

// clang-format off
#define CLEAVE_KAFKA_FUNCTIONS(X)                                                                  \
  X(conf_new) X(conf_set) X(conf_destroy) X(conf_set_opaque) X(conf_set_error_cb)                  \
  X(conf_set_log_cb) X(destroy) X(poll) X(err2str) X(last_error) X(error_code)                     \
  X(topic_new) X(topic_destroy) X(queue_new) X(queue_destroy) X(queue_poll)                        \
  X(consume_start_queue) X(consume_stop) X(consume_batch_queue)                                    \
  X(message_destroy) X(message_errstr) X(message_timestamp)                                        \
  X(event_error) X(event_destroy) X(Uuid_base64str)                                                \
  X(AdminOptions_new) X(AdminOptions_destroy) X(AdminOptions_set_isolation_level)                  \
  X(TopicCollection_of_topic_names) X(TopicCollection_destroy)                                     \
  X(DescribeTopics) X(event_DescribeTopics_result) X(DescribeTopics_result_topics)                 \
  X(TopicDescription_error) X(TopicDescription_topic_id) X(TopicDescription_partitions)            \
  X(topic_partition_list_new) X(topic_partition_list_add) X(topic_partition_list_destroy)          \
  X(ListOffsets) X(event_ListOffsets_result) X(ListOffsets_result_infos)                           \
  X(ListOffsetsResultInfo_topic_partition)
// clang-format on

/// librdkafka's functions, without their prefix.
struct Api {
#define CLEAVE_DECLARE(name) decltype(&rd_kafka_##name) name = nullptr;
  CLEAVE_KAFKA_FUNCTIONS(CLEAVE_DECLARE)
#undef CLEAVE_DECLARE
  decltype(&rd_kafka_new) create = nullptr;
};

/// Loads the library on first use.
const Api& api();

template <auto kDestroy>
struct Destroy {
  void operator()(auto* object) const { (api().*kDestroy)(object); }
};

template <typename Object, auto kDestroy>
using Owned = std::unique_ptr<Object, Destroy<kDestroy>>;

using Queue = Owned<rd_kafka_queue_t, &Api::queue_destroy>;
using Event = Owned<rd_kafka_event_t, &Api::event_destroy>;

}  // namespace cleave::kafka
