#include "io/kafka/api.h"

#include "io/shared_library.h"

namespace cleave::kafka {

const Api& api() {
  static const Api loaded = [] {
    const SharedLibrary library("librdkafka.so.1", "Kafka needs librdkafka 2.3 or later");
    Api functions;
#define CLEAVE_LOAD(name) library.find("rd_kafka_" #name, functions.name);
    CLEAVE_KAFKA_FUNCTIONS(CLEAVE_LOAD)
#undef CLEAVE_LOAD
    library.find("rd_kafka_new", functions.create);
    return functions;
  }();
  return loaded;
}

}  // namespace cleave::kafka
