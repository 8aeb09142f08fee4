#include "io/storage/file_lock.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>

#include <cerrno>
#include <chrono>
#include <mutex>
#include <set>
#include <thread>

#include "io/storage/file_ops.h"

namespace cleave {
namespace {

/// The lock files that this process has open. A `flock` lasts until every copy of its descriptor is
/// closed, so a forked child closes its copies at once.
struct OpenLockFiles {
  std::mutex mutex;
  std::set<Descriptor*> files;
};

OpenLockFiles& open_lock_files() {
  // Never destroyed, since a thread may hold a lock while the process exits.
  static OpenLockFiles* const all = [] {
    auto* const made = new OpenLockFiles;
    pthread_atfork([] { open_lock_files().mutex.lock(); }, [] { open_lock_files().mutex.unlock(); },
                   [] {
                     for (Descriptor* file : open_lock_files().files) *file = Descriptor();
                     open_lock_files().mutex.unlock();
                   });
    return made;
  }();
  return *all;
}

}  // namespace

FileLock::FileLock(const std::string& path) {
  const std::scoped_lock no_fork(open_lock_files().mutex);
  file_ = open_file(path, O_RDONLY | O_CREAT);
  open_lock_files().files.insert(&file_);
}

FileLock::~FileLock() {
  const std::scoped_lock no_fork(open_lock_files().mutex);
  open_lock_files().files.erase(&file_);
  // Closing is not enough if a child was made without the handlers of `fork`, as by `clone`.
  if (file_.is_open()) flock(file_.number(), LOCK_UN);
}

std::unique_ptr<FileLock> FileLock::wait_for(const std::string& path, const Control* control) {
  constexpr auto kPoll = std::chrono::milliseconds(10);
  std::unique_ptr<FileLock> lock(new FileLock(path));
  while (flock(lock->file_.number(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK && errno != EINTR) throw_errno("lock", path);
    if (control != nullptr) control->throw_if_cancelled();
    std::this_thread::sleep_for(kPoll);
  }
  return lock;
}

}  // namespace cleave
