#pragma once

#include <string>

namespace cleave {

/// A library that is loaded on first use, so that other work does not pay for it at start-up. It
/// is never unloaded.
class SharedLibrary {
 public:
  /// Looks beside Arrow's library first. `need` starts the message if that fails, as in "SQL needs
  /// DuckDB 1.5".
  SharedLibrary(std::string file, std::string need);

  /// Throws if the library has no function of this name.
  template <typename Function>
  void find(const char* name, Function*& function) const {
    function = reinterpret_cast<Function*>(address_of(name));
  }

 private:
  [[nodiscard]] void* address_of(const char* name) const;

  std::string file_;
  std::string need_;
  void* handle_ = nullptr;
};

}  // namespace cleave
