#include "native/call.h"

#include <chrono>
#include <thread>

namespace cleave::python {
namespace {

constexpr std::chrono::milliseconds kSignalPeriod{50};

/// Runs the handlers of any signals that came, then `task` if there is one.
std::exception_ptr run_with_gil(const std::function<void()>* task) {
  const nb::gil_scoped_acquire gil;
  try {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (task != nullptr) (*task)();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

}  // namespace

void Call::run(const std::function<void()>& job) {
  std::exception_ptr from_job;
  std::exception_ptr from_python;
  {
    const nb::gil_scoped_release released;
    bool done = false;
    const std::jthread worker([&] {
      try {
        job();
      } catch (...) {
        from_job = std::current_exception();
      }
      const std::scoped_lock lock(mutex_);
      done = true;
      changed_.notify_all();
    });
    from_python = serve_until(done);
  }
  if (from_python) std::rethrow_exception(from_python);
  if (from_job) std::rethrow_exception(from_job);
}

std::exception_ptr Call::serve_until(const bool& done) {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait_for(lock, kSignalPeriod, [&] { return done || request_ != nullptr; });
    if (done) return nullptr;
    const std::function<void()>* task = request_;
    serving_ = task != nullptr;
    lock.unlock();
    const std::exception_ptr raised = run_with_gil(task);
    lock.lock();
    if (task != nullptr) request_ = nullptr;
    serving_ = false;
    if (raised) control.cancelled = true;
    changed_.notify_all();
    if (raised) return raised;
  }
}

void Call::in_python(const std::function<void()>& task) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return request_ == nullptr || control.cancelled; });
  control.throw_if_cancelled();
  request_ = &task;
  changed_.notify_all();
  changed_.wait(lock, [&] { return request_ != &task || (control.cancelled && !serving_); });
  if (request_ == &task) request_ = nullptr;
  control.throw_if_cancelled();
}

void Call::cancel() {
  const std::scoped_lock lock(mutex_);
  control.cancelled = true;
  changed_.notify_all();
}

}  // namespace cleave::python
