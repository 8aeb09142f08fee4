// HDFS through the REST interface of its name node.
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <random>

#include "core/strings.h"
#include "io/remote/store.h"

namespace cleave::remote {
namespace {

class WebHdfsStore final : public Store {
 public:
  explicit WebHdfsStore(Url url) : Store(std::move(url), 16) {
    const std::string user = url_.user.empty() ? environment("HADOOP_USER_NAME") : url_.user;
    if (!user.empty()) identity_ = "&user.name=" + percent_encoded(user);
    if (!url_.query.empty()) identity_ += '&' + url_.query;
  }

  std::optional<Object> find(const std::string& path, const Control* control) override {
    std::optional<Object> object;
    ask(path, "GETFILESTATUS", control,
        [&](const nlohmann::json& answer) { object = object_of(path, answer.at("FileStatus")); });
    return object;
  }

  std::optional<std::vector<Entry>> list(const std::string& folder,
                                         const Control* control) override {
    std::optional<std::vector<Entry>> entries;
    ask(folder, "LISTSTATUS", control, [&](const nlohmann::json& answer) {
      entries.emplace();
      for (const nlohmann::json& status : answer.at("FileStatuses").at("FileStatus")) {
        const auto name = status.at("pathSuffix").get<std::string>();
        if (name.empty()) continue;  // A file lists itself.
        const std::optional<Object> object = object_of(folder + name, status);
        entries->push_back({name, !object, object.has_value(), object});
      }
    });
    return entries;
  }

  std::string read(const Object& object, std::uint64_t offset, std::size_t count,
                   const Control* control) override {
    Request request = request_for(object.path);
    request.url += fmt::format("&offset={}&length={}", offset, count);
    return read_and_look_again(object, std::move(request), count, control);
  }

  [[nodiscard]] Request request_for(const std::string& path) const override {
    return operation("GET", path, "OPEN");
  }

  void write(const std::string& path, const Payload& payload, const Control* control) override {
    std::random_device random;
    const std::string hidden = fmt::format("{}.cleave-{:08x}{:08x}.tmp",
                                           path.substr(0, path.rfind('/') + 1), random(), random());
    try {
      const Reply place = call(operation("PUT", hidden, "CREATE&overwrite=true"), control);
      const std::string data_node = place.header("location");
      if (!scheme_of(data_node).starts_with("http")) {
        require(place, "write", path);
        fail("write", path, "the server named no data node");
      }
      const Request upload{.method = "PUT",
                           .url = data_node,
                           .headers = {"Content-Type: application/octet-stream"},
                           .payload = payload};
      require(call(upload, control), "write", path);
      const std::string rename =
          "RENAME&renameoptions=OVERWRITE&destination=" + percent_encoded('/' + path);
      require(call(operation("PUT", hidden, rename), control, 1), "write", path);
    } catch (...) {
      Request abandon = operation("DELETE", hidden, "DELETE");
      abandon.timeout = std::chrono::seconds(2);
      call(abandon, nullptr, 1);
      throw;
    }
  }

 private:
  static std::optional<Object> object_of(const std::string& path, const nlohmann::json& status) {
    if (status.at("type") == "DIRECTORY") return std::nullopt;
    return Object{.path = path,
                  .size = status.at("length").get<std::uint64_t>(),
                  .stamp = fmt::format("{}.{}", status.value("fileId", std::int64_t{0}),
                                       status.at("modificationTime").get<std::int64_t>())};
  }

  [[nodiscard]] Request operation(const std::string& method, const std::string& path,
                                  const std::string& name) const {
    return {.method = method,
            .url = fmt::format("http://{}:{}/webhdfs/v1/{}?op={}{}", url_.host,
                               url_.port.empty() ? "9870" : url_.port, percent_encoded(path, "/="),
                               name, identity_),
            .follows_redirects = method == "GET"};
  }

  /// Does not call `take` if there is no such path.
  template <typename Take>
  void ask(const std::string& path, const std::string& name, const Control* control,
           const Take& take) {
    Reply reply = call(operation("GET", path, name), control);
    if (reply.status == 404) return;
    try {
      take(nlohmann::json::parse(require(std::move(reply), "read", path).body));
    } catch (const nlohmann::json::exception&) {
      fail("read", path, "the reply is not that of WebHDFS; give the name node's HTTP port");
    }
  }

  // The exception's message may quote a token.
  [[nodiscard]] std::string detail_of(const Reply& reply) const override {
    const auto answer = nlohmann::json::parse(reply.body, nullptr, /*allow_exceptions=*/false);
    const nlohmann::json::json_pointer name("/RemoteException/exception");
    return answer.contains(name) ? visible(answer.at(name).dump(), 60) : "";
  }

  std::string identity_;
};

}  // namespace

std::shared_ptr<Store> webhdfs_store(Url url) {
  return std::make_shared<WebHdfsStore>(std::move(url));
}

}  // namespace cleave::remote
