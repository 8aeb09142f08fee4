// HDFS through the REST interface of its name node.
#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <nlohmann/json.hpp>
#include <random>

#include "core/environment.h"
#include "core/strings.h"
#include "io/remote/hadoop_settings.h"
#include "io/remote/store.h"

namespace cleave::remote {
namespace {

std::string login_name() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> room{};
  getpwuid_r(geteuid(), &entry, room.data(), room.size(), &found);
  return found != nullptr ? found->pw_name : "";
}

std::vector<std::string> name_nodes_for(Url& url) {
  if (url.scheme == "hdfs") return name_nodes_of(url);
  const bool is_secure = url.scheme == "swebhdfs";
  const std::string usual_port = is_secure ? "9871" : "9870";
  return {fmt::format("{}://{}:{}", is_secure ? "https" : "http", url.host,
                      url.port.empty() ? usual_port : url.port)};
}

class WebHdfsStore final : public WritableStore {
 public:
  explicit WebHdfsStore(Url url) : WritableStore(std::move(url), 16), nodes_(name_nodes_for(url_)) {
    std::string user = url_.user.empty() ? environment("HADOOP_USER_NAME") : url_.user;
    if (user.empty() && url_.scheme == "hdfs" && url_.query.empty()) user = login_name();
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
    ask(folder, "LISTSTATUS", control,
        [&](const nlohmann::json& answer) { add_entries(folder, answer, entries.emplace()); });
    return entries;
  }

  std::optional<std::vector<Entry>> list_from(const std::string& folder, const std::string& first,
                                              const Control* control) override {
    if (first.size() <= 1) return list(folder, control);
    std::vector<Entry> entries;
    for (std::string after = first.substr(0, first.size() - 1); !after.empty();) {
      ask(folder, "LISTSTATUS_BATCH&startAfter=" + percent_encoded(std::exchange(after, "")),
          control, [&](const nlohmann::json& answer) {
            const nlohmann::json& page = answer.at("DirectoryListing");
            add_entries(folder, page.at("partialListing"), entries);
            if (page.at("remainingEntries") > 0 && !entries.empty()) after = entries.back().name;
          });
    }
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
    upload_and_rename(path, payload, true, control);
  }

  void remove(const std::string& path, const Control* control) override {
    require(call(operation("DELETE", path, "DELETE"), control), "remove", path);
  }

  void remove_folder(const std::string& folder, const Control* control) override {
    require(call(operation("DELETE", folder, "DELETE&recursive=true"), control), "remove", folder);
  }

  void move(const std::string& from, const std::string& to, const Control* control) override {
    require(call(operation("PUT", to.substr(0, to.rfind('/')), "MKDIRS"), control), "write", to);
    if (!rename(from, to, false, control) && !find(to, control)) fail("read", from, "it is gone");
  }

 private:
  // In one step. False if it does not replace and the name is taken, perhaps by an earlier attempt.
  bool rename(const std::string& from, const std::string& to, bool replaces,
              const Control* control) {
    const Request request =
        operation("PUT", from,
                  fmt::format("RENAME{}&destination={}", replaces ? "&renameoptions=OVERWRITE" : "",
                              percent_encoded('/' + to)));
    const Reply done = require(call(request, control, replaces ? 1 : kAttempts), "write", to);
    return replaces || done.body.find("true") != std::string::npos;
  }

  bool try_to_create(const std::string& path, std::string_view bytes,
                     const Control* control) override {
    return upload_and_rename(path, Payload::of(bytes), false, control);
  }

  bool upload_and_rename(const std::string& path, const Payload& payload, bool replaces,
                         const Control* control) {
    std::random_device random;
    const std::string hidden = fmt::format("{}.cleave-{:08x}{:08x}.tmp",
                                           path.substr(0, path.rfind('/') + 1), random(), random());
    const auto abandon = [&] {
      Request request = operation("DELETE", hidden, "DELETE");
      request.timeout = std::chrono::seconds(2);
      call(request, nullptr, 1);
    };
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
      if (rename(hidden, path, replaces, control)) return true;
    } catch (...) {
      abandon();
      throw;
    }
    abandon();
    return false;
  }

  // Of several name nodes one is active, and which one may change at any time.
  Reply call_once(const Request& request, const Control* control) override {
    if (!request.url.starts_with(nodes_.front() + '/')) return Store::call_once(request, control);
    const std::size_t first = active_;
    for (std::size_t tried = 1;; ++tried) {
      const std::size_t node = (first + tried - 1) % nodes_.size();
      Request aimed = request;
      aimed.url.replace(0, nodes_.front().size(), nodes_[node]);
      Reply reply = Store::call_once(aimed, control);
      const std::string exception = reply.ok() ? "" : detail_of(reply);
      const bool stands_by = exception == R"("StandbyException")" ||
                             exception == R"("ObserverRetryOnActiveException")";
      // These come with status 403, but are worth another attempt.
      if (stands_by || exception == R"("RetriableException")") reply.status = 503;
      const bool is_untouched = stands_by || reply.fault == Reply::kUnreachable;
      active_ = (is_untouched || reply.fault == Reply::kBroken ? node + 1 : node) % nodes_.size();
      if (!is_untouched || tried == nodes_.size()) return reply;
    }
  }

  static void add_entries(const std::string& folder, const nlohmann::json& listing,
                          std::vector<Entry>& entries) {
    for (const nlohmann::json& status : listing.at("FileStatuses").at("FileStatus")) {
      const auto name = status.at("pathSuffix").get<std::string>();
      if (name.empty()) continue;  // A file lists itself.
      const std::optional<Object> object = object_of(folder + name, status);
      entries.push_back({name, !object, object.has_value(), object});
    }
  }

  static std::optional<Object> object_of(const std::string& path, const nlohmann::json& status) {
    if (status.at("type") == "DIRECTORY") return std::nullopt;
    const std::chrono::milliseconds modified(status.at("modificationTime").get<std::int64_t>());
    return Object{
        .path = path,
        .size = status.at("length").get<std::uint64_t>(),
        .stamp = fmt::format("{}.{}", status.value("fileId", std::int64_t{0}), modified.count()),
        .modified = std::chrono::system_clock::time_point(modified)};
  }

  [[nodiscard]] Request operation(const std::string& method, const std::string& path,
                                  const std::string& name) const {
    return {.method = method,
            .url = fmt::format("{}/webhdfs/v1/{}?op={}{}", nodes_.front(),
                               percent_encoded(path, "/="), name, identity_),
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
    if (reply.status == 401) return "cleave has no Kerberos log-in; add ?delegation=TOKEN";
    const auto answer = nlohmann::json::parse(reply.body, nullptr, /*allow_exceptions=*/false);
    const nlohmann::json::json_pointer name("/RemoteException/exception");
    return answer.contains(name) ? visible(answer.at(name).dump(), 60) : "";
  }

  std::vector<std::string> nodes_;
  std::atomic<std::size_t> active_ = 0;
  std::string identity_;
};

}  // namespace

std::shared_ptr<WritableStore> webhdfs_store(Url url) {
  return std::make_shared<WebHdfsStore>(std::move(url));
}

}  // namespace cleave::remote
