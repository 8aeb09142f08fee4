#pragma once

#include <nanobind/nanobind.h>

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>

#include "core/control.h"

namespace cleave::python {

namespace nb = nanobind;

/// Runs jobs for a Python caller. The job gets a thread of its own. The caller's thread waits
/// without the GIL, and runs Python's signal handlers and whatever Python code the job needs. So
/// Ctrl-C ends even a blocked `read()`, and no other thread ever needs the interpreter.
class Call {
 public:
  Control control;

  /// Requires the GIL. An exception from Python cancels the job and is raised once it has ended.
  void run(const std::function<void()>& job);

  /// From a job's thread: has the caller run `task` with the GIL, now or in its next `run`.
  /// Throws if the job is cancelled first, or by the task's exception.
  void in_python(const std::function<void()>& task);

  void cancel();

 private:
  std::exception_ptr serve_until(const bool& done);

  std::mutex mutex_;
  std::condition_variable changed_;
  const std::function<void()>* request_ = nullptr;
  bool serving_ = false;
};

}  // namespace cleave::python
