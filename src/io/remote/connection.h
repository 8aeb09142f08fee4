#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/control.h"

namespace cleave::remote {

/// What a request sends: `text`, or `size` bytes of the descriptor `file` from `offset`.
struct Payload {
  static Payload of(std::string_view text) { return {.text = text, .size = text.size()}; }

  std::string_view text;
  int file = -1;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// One exchange over HTTP(S), FTP or SFTP.
struct Request {
  std::string method = "GET";  ///< Outside HTTP: GET, HEAD, or LIST for a folder's names.
  std::string url;
  std::vector<std::string> headers;  ///< `Name: value`
  Payload payload;
  std::string user;
  std::string password;
  std::string s3_region;  ///< If set, the user and password are keys that sign the request.
  std::string range;      ///< `first-last`
  std::string ca_file;    ///< If set, the authorities to trust in place of `ca_bundle`.
  bool reads_netrc = false;
  bool uses_kerberos = false;  ///< Through SPNEGO.
  bool follows_redirects = false;
  std::size_t most_bytes = 256 << 20;    ///< A longer reply fails with `kTooLong`.
  std::chrono::milliseconds timeout{0};  ///< In total. With zero, only idle time is limited.
};

struct Reply {
  enum Fault : std::uint8_t {
    kNone,
    kUnreachable,  ///< The server has not seen the request.
    kBroken,       ///< The server may have seen it.
    kNoSuchPath,   ///< FTP or SFTP will not open the path.
    kTooLong,
    kOther,
  };

  [[nodiscard]] bool ok() const { return fault == kNone && (status == 0 || status / 100 == 2); }
  [[nodiscard]] bool is_busy() const { return status == 429 || status >= 500; }

  /// Why it is not `ok`. This never quotes the URL, which may hold secrets.
  [[nodiscard]] std::string cause() const;

  /// Empty if absent. `name` is in lower case.
  [[nodiscard]] std::string header(const std::string& name) const;

  /// The `Retry-After` header, if it is given in seconds.
  [[nodiscard]] std::optional<std::chrono::seconds> retry_after() const;

  Fault fault = kNone;
  std::string fault_text;
  std::optional<std::string> kerberos_fault;  ///< Why the request could show no ticket.
  long status = 0;                            ///< Zero outside HTTP.
  std::map<std::string, std::string> headers;
  std::string body;
  std::optional<std::uint64_t> length;
  std::int64_t modified = -1;  ///< In seconds.
};

/// Makes requests one at a time, and stays connected between them.
class Connection {
 public:
  Connection();
  ~Connection();

  /// What `request.payload` points to must last until the reply is complete.
  void start(const Request& request);

  /// Waits briefly for more of the reply, and returns false once it is complete. The caller may
  /// take bytes out of its body in between.
  bool advance(const Control* control);

  [[nodiscard]] Reply& reply();

  Reply perform(const Request& request, const Control* control);

  struct State;

 private:
  std::unique_ptr<State> state_;
};

/// The file with the certificate authorities to trust. Empty to leave that to libcurl.
std::string ca_bundle();

/// Waits before a retry. The wait grows with the number of attempts `made`, and is at least what
/// the server has `asked` for, up to half a minute.
void back_off(unsigned made, const Control* control,
              std::optional<std::chrono::seconds> asked = {});

}  // namespace cleave::remote
