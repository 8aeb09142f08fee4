#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/control.h"
#include "io/remote/connection.h"
#include "io/url.h"

namespace cleave::remote {

/// A file on a server, as it was when it was found.
struct Object {
  std::string path;
  std::optional<std::uint64_t> size;  ///< Absent if the server does not serve ranges.
  std::string stamp;                  ///< Differs after a change.
  std::optional<std::chrono::system_clock::time_point> modified;
};

struct Entry {
  std::string name;
  bool may_be_folder = false;
  bool may_be_file = false;
  std::optional<Object> object;  ///< Set if the listing gives the file's size and stamp.
};

/// The files of one server or bucket. Paths have no leading slash and no escapes; those of folders
/// are empty or end with a slash. Any thread may call. Errors hold no credentials.
class Store {
 public:
  explicit Store(Url url, unsigned most_connections = 16)
      : url_(std::move(url)), free_slots_(most_connections) {}
  virtual ~Store() = default;

  /// The path of the URL that the store was opened with.
  [[nodiscard]] virtual std::string start() const { return url_.path; }
  [[nodiscard]] std::string name_of(const std::string& path) const;

  /// Absent if there is no such file.
  virtual std::optional<Object> find(const std::string& path, const Control* control) = 0;

  /// Absent if there is no such folder.
  std::optional<std::vector<Entry>> list(const std::string& folder, const Control* control) {
    return list_from(folder, "", control);
  }

  /// As `list`, but may leave out the names that sort before `first`.
  virtual std::optional<std::vector<Entry>> list_from(const std::string& folder,
                                                      const std::string& first,
                                                      const Control* control) = 0;

  /// Exactly `count` bytes, by default through HTTP ranges. Throws if the object has changed.
  virtual std::string read(const Object& object, std::uint64_t offset, std::size_t count,
                           const Control* control);

  /// The request that downloads a whole file.
  [[nodiscard]] virtual Request request_for(const std::string& path) const = 0;

  [[noreturn]] void fail(std::string_view action, const std::string& path,
                         std::string_view cause) const;
  [[noreturn]] void fail_as_changed(const std::string& path) const;

  static constexpr unsigned kAttempts = 4;
  static bool is_transient(const Reply& reply);

 protected:
  /// Retries after transient failures, so `request` must be safe to repeat.
  Reply call(const Request& request, const Control* control, unsigned attempts = kAttempts);

  /// Makes one short attempt at a request that cleans up after a failure, and ignores the reply.
  void try_to_clean_up(Request request);

  /// Returns `reply` if it is ok, and throws otherwise.
  Reply require(Reply reply, std::string_view action, const std::string& path) const;

  /// The server's own name for the error, which a message shows after the status.
  [[nodiscard]] virtual std::string detail_of(const Reply& /*reply*/) const { return ""; }

  /// `find` by a GET for the first byte.
  std::optional<Object> find_by_range(const std::string& path, const Control* control);

  /// `read` for servers whose replies carry no version: it checks the file's status afterwards.
  std::string read_and_recheck(const Object& object, Request request, std::size_t count,
                               const Control* control);

  virtual Reply call_once(const Request& request, const Control* control);

  Url url_;

 private:
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<Connection>> idle_;
  unsigned free_slots_;
};

/// S3 or HDFS.
class WritableStore : public Store {
 public:
  using Store::Store;

  /// The whole file, or nothing if it does not exist.
  std::optional<std::string> get(const std::string& path, const Control* control);

  /// Creates or replaces a file, whole or not at all.
  virtual void write(const std::string& path, const Payload& payload, const Control* control) = 0;

  /// Creates a file whole, or returns false if the path holds other bytes. Of several writers that
  /// race with different bytes, one wins. If this throws, the file may be there or not.
  bool create(const std::string& path, std::string_view bytes, const Control* control);

  /// Succeeds also if there is no such file.
  virtual void remove(const std::string& path, const Control* control) = 0;

  /// Also removes everything below it.
  virtual void remove_folder(const std::string& folder, const Control* control) = 0;

  /// Moves a file within the server. S3 can only copy, so the file may stay at `from` too.
  virtual void move(const std::string& from, const std::string& to, const Control* control) = 0;

 private:
  /// False if the server says that the path is taken.
  virtual bool try_to_create(const std::string& path, std::string_view bytes,
                             const Control* control) = 0;
};

/// Converts seconds since 1970. A negative number, which means unknown in libcurl, gives none.
std::optional<std::chrono::system_clock::time_point> time_at(std::int64_t seconds);

/// From a reply's `Last-Modified`.
std::optional<std::chrono::system_clock::time_point> last_modified(const Reply& reply);

/// `first-last`, as in a Range header.
std::string range_text(std::uint64_t offset, std::size_t count);

/// These throw a usage error for a scheme that cleave does not read, or write.
std::shared_ptr<Store> open_store(const std::string& location);
std::shared_ptr<WritableStore> open_writable_store(const std::string& location);

/// Whether `location` is a URL on S3 or HDFS.
bool is_writable(std::string_view location);

std::shared_ptr<Store> ftp_store(Url url);
std::shared_ptr<WritableStore> s3_store(Url url);
std::shared_ptr<WritableStore> webhdfs_store(Url url);

}  // namespace cleave::remote
