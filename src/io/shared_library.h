#pragma once

#include <string>

namespace cleave {

/// A library that is loaded on first use, so that it does not slow down every start. It
/// is never unloaded.
class SharedLibrary {
 public:
  /// Looks in the folder of Arrow's library first. `need` starts the error message, as in "SQL
  /// needs DuckDB 1.5".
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
