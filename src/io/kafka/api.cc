#include "io/kafka/api.h"

#include <dlfcn.h>

#include <filesystem>

#include "core/environment.h"
#include "core/error.h"
#include "io/shared_library.h"

namespace cleave::kafka {
namespace {

// Cyrus SASL looks for its plugins where it was built to be installed, which a wheel is not.
void use_plugins_beside_sasl(const SharedLibrary& library) {
  constexpr int kPluginPath = 0;  // SASL_PATH_TYPE_PLUGIN
  int (*set_path)(int, const char*) = nullptr;
  try {
    library.find("sasl_set_path", set_path);
  } catch (const Error&) {
    return;  // This librdkafka was built without Kerberos.
  }
  Dl_info sasl{};
  if (!environment("SASL_PATH").empty() || dladdr(reinterpret_cast<void*>(set_path), &sasl) == 0)
    return;
  set_path(kPluginPath, (std::filesystem::path(sasl.dli_fname).parent_path() / "sasl2").c_str());
}

}  // namespace

const Api& api() {
  static const Api loaded = [] {
    const SharedLibrary library("librdkafka.so.1", "Kafka needs librdkafka 2.3 or later");
    use_plugins_beside_sasl(library);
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
