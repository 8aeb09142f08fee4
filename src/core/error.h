#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

namespace cleave {

enum class ErrorKind : std::uint8_t {
  kData,       ///< The input is not what it should be.
  kIo,         ///< Reading or writing failed, or a limit was reached.
  kUsage,      ///< The call or the contract is wrong.
  kRefused,    ///< A check refused the load.
  kCancelled,  ///< The caller asked to stop.
};

/// Where a fault lies. Empty and zero mean unknown.
struct Place {
  std::string file;
  std::uint64_t line = 0;
  std::string column;
};

/// The one exception that cleave throws. `what()` is a whole message for the user: it names the
/// place, the cause and what to try.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message, Place place = {})
      : std::runtime_error(message), kind_(kind), place_(std::move(place)) {}

  [[nodiscard]] ErrorKind kind() const noexcept { return kind_; }
  [[nodiscard]] const Place& place() const noexcept { return place_; }

 private:
  ErrorKind kind_;
  Place place_;
};

}  // namespace cleave
