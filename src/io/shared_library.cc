#include "io/shared_library.h"

#include <arrow/config.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include <filesystem>
#include <utility>

#include "core/error.h"

namespace cleave {

SharedLibrary::SharedLibrary(std::string file, std::string need)
    : file_(std::move(file)), need_(std::move(need)) {
  // RTLD_LOCAL keeps this copy apart from any other in the process, such as Python's.
  constexpr int kFlags = RTLD_LAZY | RTLD_LOCAL;
  Dl_info arrow_library{};
  if (dladdr(reinterpret_cast<void*>(&arrow::GetBuildInfo), &arrow_library) != 0) {
    const auto beside = std::filesystem::path(arrow_library.dli_fname).parent_path() / file_;
    handle_ = dlopen(beside.c_str(), kFlags);
  }
  if (handle_ == nullptr) handle_ = dlopen(file_.c_str(), kFlags);
  if (handle_ == nullptr) {
    throw Error(ErrorKind::kIo,
                fmt::format("{}, and {} cannot be loaded; install it", need_, file_));
  }
}

void* SharedLibrary::address_of(const char* name) const {
  if (void* function = dlsym(handle_, name)) return function;
  throw Error(ErrorKind::kIo, fmt::format("{}, and {} lacks {}", need_, file_, name));
}

}  // namespace cleave
