// FTP and SFTP, which libcurl handles in the same way.
#include <algorithm>

#include "core/strings.h"
#include "io/remote/store.h"

namespace cleave::remote {
namespace {

class FtpStore final : public Store {
 public:
  // FTP servers allow a client only a few connections.
  explicit FtpStore(Url url) : Store(std::move(url), 3) {
    if (url_.query.empty()) return;
    throw Error(ErrorKind::kUsage, url_.scheme + ":// URLs take no query; spell ? as %3F");
  }

  [[nodiscard]] std::string start() const override { return percent_decoded(url_.path); }

  std::optional<Object> find(const std::string& path, const Control* control) override {
    Request request = request_for(path);
    request.method = "HEAD";
    Reply reply = call(request, control);
    if (reply.fault == Reply::kNoSuchPath) return std::nullopt;
    reply = require(std::move(reply), "read", path);
    const bool has_ranges = url_.scheme == "sftp" || !reply.header("accept-ranges").empty();
    // Many servers give a folder a size, as if it were a file.
    if (list(path + '/', control)) return std::nullopt;
    // libcurl treats most refusals of SIZE as a server that lacks the command, so the file may not
    // exist although the request succeeded.
    if (url_.scheme == "ftp" && !reply.length && !is_listed(path, control)) return std::nullopt;
    return Object{.path = path,
                  .size = has_ranges ? reply.length : std::nullopt,
                  .stamp = std::to_string(reply.modified),
                  .modified = time_at(reply.modified)};
  }

  std::optional<std::vector<Entry>> list_from(const std::string& folder,
                                              const std::string& /*first*/,
                                              const Control* control) override {
    Request request = request_for(folder);
    request.method = "LIST";
    Reply reply = call(request, control);
    if (reply.fault == Reply::kNoSuchPath) return std::nullopt;
    reply = require(std::move(reply), "list", folder);
    std::vector<Entry> entries;
    for (std::string_view name : split(reply.body, "\n")) {
      if (name.ends_with('\r')) name.remove_suffix(1);
      name.remove_prefix(name.rfind('/') + 1);
      if (name.empty() || name == "." || name == "..") continue;
      entries.push_back({.name = std::string(name), .may_be_folder = true, .may_be_file = true});
    }
    return entries;
  }

  std::string read(const Object& object, std::uint64_t offset, std::size_t count,
                   const Control* control) override {
    Request request = request_for(object.path);
    // FTP has to close the connection to end a range, so a whole file is read without one.
    if (count != object.size) request.range = range_text(offset, count);
    return read_and_recheck(object, std::move(request), count, control);
  }

  [[nodiscard]] Request request_for(const std::string& path) const override {
    return {.url = url_.origin() + '/' + percent_encoded(path, "/"),
            .user = url_.user,
            .password = url_.password,
            .reads_netrc = url_.password.empty()};
  }

 private:
  bool is_listed(const std::string& path, const Control* control) {
    const std::size_t name = path.rfind('/') + 1;
    const auto entries = list(path.substr(0, name), control);
    return entries && std::ranges::count(*entries, path.substr(name), &Entry::name) > 0;
  }
};

}  // namespace

std::shared_ptr<Store> ftp_store(Url url) { return std::make_shared<FtpStore>(std::move(url)); }

}  // namespace cleave::remote
