// HDFS through the REST interface of its name node, or of an HttpFS gateway.
#include <fmt/format.h>

#include <atomic>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <random>

#include "core/strings.h"
#include "io/remote/hadoop_settings.h"
#include "io/remote/hdfs_login.h"
#include "io/remote/hdfs_permissions.h"
#include "io/remote/store.h"

namespace cleave::remote {
namespace {

std::vector<std::string> name_nodes_for(Url& url) {
  if (url.scheme == "hdfs") return name_nodes_of(url);
  const bool is_secure = url.scheme == "swebhdfs";
  const std::string usual_port = is_secure ? "9871" : "9870";
  return {fmt::format("{}://{}:{}", is_secure ? "https" : "http", url.host,
                      url.port.empty() ? usual_port : url.port)};
}

std::string parent_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

/// A random name in the folder of `path`. Its leading dot hides it from readers.
std::string hidden_sibling(const std::string& path, std::string_view ending) {
  std::random_device random;
  return fmt::format("{}.cleave-{:08x}{:08x}.{}", parent_of(path), random(), random(), ending);
}

// The name node applies `masked`, or `unmasked` if the folder has a default ACL.
std::string with_modes(std::string_view operation, unsigned masked, unsigned unmasked) {
  return fmt::format("{}&permission={:o}&unmaskedpermission={:o}", operation, masked, unmasked);
}

struct HdfsStatus {
  std::optional<Object> file;  ///< Nothing for a folder.
  unsigned mode = 0;
  std::string group;
  bool has_acl = false;
};

class WebHdfsStore final : public WritableStore {
 public:
  explicit WebHdfsStore(Url url)
      : WritableStore(std::move(url)), nodes_(name_nodes_for(url_)), login_(url_, nodes_.front()) {}

  std::optional<Object> find(const std::string& path, const Control* control) override {
    return status_of(path, control).value_or(HdfsStatus()).file;
  }

  std::optional<std::vector<Entry>> list_from(const std::string& folder, const std::string& first,
                                              const Control* control) override {
    std::vector<Entry> entries;
    if (first.size() <= 1) {
      const auto add = [&](const nlohmann::json& answer) { add_entries(folder, answer, entries); };
      return get_json(folder, "LISTSTATUS", control, add) ? std::optional(std::move(entries))
                                                          : std::nullopt;
    }
    for (std::string after = first.substr(0, first.size() - 1); !after.empty();) {
      get_json(folder, "LISTSTATUS_BATCH&startAfter=" + percent_encoded(std::exchange(after, "")),
               control, [&](const nlohmann::json& answer) {
                 const nlohmann::json& page = answer.at("DirectoryListing");
                 add_entries(folder, page.at("partialListing"), entries);
                 if (page.at("remainingEntries") > 0 && !entries.empty())
                   after = entries.back().name;
               });
    }
    return entries;
  }

  std::string read(const Object& object, std::uint64_t offset, std::size_t count,
                   const Control* control) override {
    Request request = request_for(object.path);
    request.url += fmt::format("&offset={}&length={}", offset, count);
    return read_and_recheck(object, std::move(request), count, control);
  }

  [[nodiscard]] Request request_for(const std::string& path) const override {
    return operation("GET", path, "OPEN");
  }

  void write(const std::string& path, const Payload& payload, const Control* control) override {
    const std::optional<HdfsStatus> old = existing_file(path, control);
    const auto place = [&](const std::string& temporary) {
      const std::optional<HdfsStatus> uploaded = status_of(temporary, control);
      if (!uploaded || !uploaded->file) fail("write", path, "the uploaded file is gone");
      if (old) copy_permissions(path, *old, temporary, *uploaded, control);
      replace(*uploaded->file, path, control);
      return true;
    };
    upload_and_place(path, payload, /*is_private=*/old.has_value(), control, place);
  }

  void remove(const std::string& path, const Control* control) override {
    remove_by("DELETE", path, control);
  }

  void remove_folder(const std::string& folder, const Control* control) override {
    remove_by("DELETE&recursive=true", folder, control);
  }

  void move(const std::string& from, const std::string& to, const Control* control) override {
    make_folder_for(to, control);
    if (rename(from, to, control)) return;
    if (find(from, control)) fail("write", to, kWillNotRename);
    if (!find(to, control)) fail("read", from, "it is gone");
  }

 private:
  static constexpr std::string_view kWillNotRename = "the server will not rename a file to it";
  static constexpr std::string_view kNotWebHdfs =
      "the reply is not that of WebHDFS; give the name node's HTTP port";

  bool try_to_create(const std::string& path, std::string_view bytes,
                     const Control* control) override {
    return !existing_file(path, control) &&
           upload_and_place(
               path, Payload::of(bytes), /*is_private=*/false, control,
               [&](const std::string& temporary) { return rename(temporary, path, control); });
  }

  std::optional<HdfsStatus> status_of(const std::string& path, const Control* control) {
    std::optional<HdfsStatus> found;
    get_json(path, "GETFILESTATUS", control, [&](const nlohmann::json& answer) {
      const nlohmann::json& status = answer.at("FileStatus");
      const auto mode = std::strtoul(status.value("permission", "600").c_str(), nullptr, 8);
      found = {object_of(path, status), static_cast<unsigned>(mode), status.value("group", ""),
               status.value("aclBit", false)};
    });
    return found;
  }

  // A rename onto a folder would move the file into it, and report success.
  std::optional<HdfsStatus> existing_file(const std::string& path, const Control* control) {
    std::optional<HdfsStatus> status = status_of(path, control);
    if (status && !status->file) fail("write", path, "it is a folder; name a file in it");
    return status;
  }

  std::vector<std::string> acl_of(const std::string& path, const std::optional<HdfsStatus>& status,
                                  const Control* control) {
    std::vector<std::string> entries;
    if (!status || !status->has_acl) return entries;
    get_json(path, "GETACLSTATUS", control, [&](const nlohmann::json& answer) {
      answer.at("AclStatus").at("entries").get_to(entries);
    });
    return entries;
  }

  unsigned umask() {
    const std::scoped_lock lock(umask_mutex_);
    if (!umask_) umask_ = hadoop_umask();
    return *umask_;
  }

  /// Whether an operation was done. WebHDFS reports a refusal as status 200 with `false`.
  [[nodiscard]] bool succeeded(Reply reply, std::string_view action,
                               const std::string& path) const {
    const auto answer = nlohmann::json::parse(require(std::move(reply), action, path).body, nullptr,
                                              /*allow_exceptions=*/false);
    if (!answer.contains("boolean")) fail(action, path, kNotWebHdfs);
    return answer.at("boolean") == true;
  }

  void remove_by(const std::string& name, const std::string& path, const Control* control) {
    if (!succeeded(call(operation("DELETE", path, name), control), "remove", path) &&
        status_of(path, control)) {
      fail("remove", path, "the server will not delete it");
    }
  }

  // CREATE would make missing folders too, but with the permissions of the one above them.
  void make_folder_for(const std::string& path, const Control* control) {
    const std::string name = with_modes("MKDIRS", kNewFolderMode & ~umask(), kNewFolderMode);
    const std::string folder = parent_of(path);
    if (!folder.empty() &&
        !succeeded(call(operation("PUT", folder, name), control), "write", path)) {
      fail("write", path, "the server will not make its folder");
    }
  }

  /// Uploads to a hidden name, and lets `place` move the file from there. Removes the file if that
  /// returns false or throws.
  template <typename Place>
  bool upload_and_place(const std::string& path, const Payload& payload, bool is_private,
                        const Control* control, const Place& place) {
    make_folder_for(path, control);
    const std::string temporary = hidden_sibling(path, "tmp");
    const Request removal = operation("DELETE", temporary, "DELETE");
    const unsigned mode = is_private ? 0600 : kNewFileMode;
    try {
      const Reply redirect = call(
          operation("PUT", temporary, with_modes("CREATE&overwrite=true", mode & ~umask(), mode)),
          control);
      const std::string data_node = redirect.header("location");
      if (!scheme_of(data_node).starts_with("http")) {
        require(redirect, "write", path);
        fail("write", path, "the server named no data node");
      }
      const Request upload{.method = "PUT",
                           .url = data_node,
                           .headers = {"Content-Type: application/octet-stream"},
                           .payload = payload};
      require(call(upload, control), "write", path);
      if (place(temporary)) return true;
    } catch (...) {
      try_to_clean_up(removal);
      throw;
    }
    try_to_clean_up(removal);
    return false;
  }

  void copy_permissions(const std::string& path, const HdfsStatus& old,
                        const std::string& temporary, const HdfsStatus& uploaded,
                        const Control* control) {
    const auto set = [&](const std::string& name) {
      return call(operation("PUT", temporary, name), control);
    };
    // Only a member of a group may give a file to it.
    const bool keeps_group =
        uploaded.group == old.group || set("SETOWNER&group=" + percent_encoded(old.group)).ok();
    const std::string folder = parent_of(path);
    const unsigned new_mode =
        mode_of_new_file(acl_of(folder, status_of(folder, control), control), umask());
    const Permissions given =
        permissions_to_replace({old.mode, acl_of(path, old, control)}, new_mode, keeps_group);
    require(set(uploaded.has_acl || !given.acl.empty()
                    ? "SETACL&aclspec=" + percent_encoded(given.acl_spec())
                    : fmt::format("SETPERMISSION&permission={:o}", given.mode)),
            "keep the permissions of", path);
  }

  [[nodiscard]] Request rename_request(const std::string& from, const std::string& to) const {
    return operation("PUT", from, "RENAME&destination=" + percent_encoded('/' + to));
  }

  /// Atomic. False if `to` is taken or `from` is missing, perhaps after an earlier attempt.
  bool rename(const std::string& from, const std::string& to, const Control* control) {
    return succeeded(call(rename_request(from, to), control), "write", to);
  }

  // A name node overwrites atomically, and sends an empty reply. HttpFS ignores the option, so
  // there the file is replaced in steps.
  void replace(const Object& uploaded, const std::string& path, const Control* control) {
    Request request = rename_request(uploaded.path, path);
    request.url += "&renameoptions=OVERWRITE";
    const Reply reply = require(call(request, control, 1), "write", path);
    if (reply.body.empty() || succeeded(reply, "write", path)) return;
    for (unsigned made = 0; made < kAttempts && find(uploaded.path, control); ++made) {
      if (replace_in_steps(uploaded, path)) return;
    }
    fail("write", path, kWillNotRename);
  }

  // Renames the old file to a backup, and deletes that only once the new file is in place. This
  // cannot be cancelled, since that would leave no file at `path`.
  bool replace_in_steps(const Object& uploaded, const std::string& path) {
    const std::string backup = hidden_sibling(path, "old");
    bool is_placed = false;
    try {
      rename(path, backup, nullptr);  // If this fails, the next rename fails too.
      is_placed = rename(uploaded.path, path, nullptr) ||
                  find(path, nullptr).value_or(Object()).stamp == uploaded.stamp;
    } catch (const Error&) {
      restore(backup, path);
      throw;
    }
    is_placed ? remove(backup, nullptr) : restore(backup, path);
    return is_placed;
  }

  void restore(const std::string& backup, const std::string& path) {
    std::string cause(kWillNotRename);
    try {
      if (rename(backup, path, nullptr) || !find(backup, nullptr)) return;
      if (find(path, nullptr)) return remove(backup, nullptr);  // A newer file has the name.
    } catch (const Error& fault) {
      cause = fault.what();
    }
    fail("replace", path,
         fmt::format("{}. If it is missing now, rename {} back to it", cause,
                     visible(name_of(backup))));
  }

  Reply call_once(const Request& request, const Control* control) override {
    return login_.call(request, [&](const Request& sent) { return call_active(sent, control); });
  }

  // Tries each name node in turn, since only one is active and a failover can happen at any time.
  Reply call_active(const Request& request, const Control* control) {
    if (!request.url.starts_with(nodes_.front() + '/')) return Store::call_once(request, control);
    const std::size_t first = active_;
    for (std::size_t tried = 1;; ++tried) {
      const std::size_t node = (first + tried - 1) % nodes_.size();
      Request routed = request;
      routed.url.replace(0, nodes_.front().size(), nodes_[node]);
      Reply reply = Store::call_once(routed, control);
      const std::string exception = reply.ok() ? "" : detail_of(reply);
      const bool is_standby = exception == R"("StandbyException")" ||
                              exception == R"("ObserverRetryOnActiveException")";
      // These come with status 403, but are transient.
      if (is_standby || exception == R"("RetriableException")") reply.status = 503;
      // HttpFS gives this one status 500, but it is permanent.
      if (exception == R"("AccessControlException")") reply.status = 403;
      const bool was_not_handled = is_standby || reply.fault == Reply::kUnreachable;
      active_ =
          (was_not_handled || reply.fault == Reply::kBroken ? node + 1 : node) % nodes_.size();
      if (!was_not_handled || tried == nodes_.size()) return reply;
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
            .url = fmt::format("{}/webhdfs/v1/{}?op={}", nodes_.front(),
                               percent_encoded(path, "/="), name),
            .follows_redirects = method == "GET"};
  }

  /// Passes the JSON reply to a GET on to `take`. Returns false if there is no such path.
  template <typename Take>
  bool get_json(const std::string& path, const std::string& name, const Control* control,
                const Take& take) {
    Reply reply = call(operation("GET", path, name), control);
    if (reply.status == 404) return false;
    try {
      take(nlohmann::json::parse(require(std::move(reply), "read", path).body));
    } catch (const nlohmann::json::exception&) {
      fail("read", path, kNotWebHdfs);
    }
    return true;
  }

  // Only the exception's name is shown, since its message may quote a token.
  [[nodiscard]] std::string detail_of(const Reply& reply) const override {
    if (reply.status == 401) return reply.fault_text;
    const auto answer = nlohmann::json::parse(reply.body, nullptr, /*allow_exceptions=*/false);
    const nlohmann::json::json_pointer name("/RemoteException/exception");
    return answer.contains(name) ? visible(answer.at(name).dump(), 60) : "";
  }

  std::vector<std::string> nodes_;
  std::atomic<std::size_t> active_ = 0;
  HdfsLogin login_;
  std::mutex umask_mutex_;
  std::optional<unsigned> umask_;  // Read at the first write, since reading needs no settings.
};

}  // namespace

std::shared_ptr<WritableStore> webhdfs_store(Url url) {
  return std::make_shared<WebHdfsStore>(std::move(url));
}

}  // namespace cleave::remote
