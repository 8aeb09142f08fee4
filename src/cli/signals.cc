#include "cli/signals.h"

#include <csignal>
#include <ctime>

namespace cleave::cli {
namespace {

Control signalled_control;
std::atomic<int> first_signal = 0;
std::atomic<std::time_t> first_signal_time = 0;

void die_by(int number) {
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void on_signal(int number) {
  // `timeout` and process groups deliver one request twice, so a quick repeat means nothing.
  const std::time_t now = std::time(nullptr);
  if (first_signal == 0) {
    first_signal_time = now;
    first_signal = number;
  } else if (now > first_signal_time + 1 && number != SIGPIPE) {
    die_by(number);
  }
  signalled_control.cancelled = true;
}

}  // namespace

Control& cancel_on_signals() {
  struct sigaction action = {};  // Without SA_RESTART, so that a blocked call returns.
  action.sa_handler = on_signal;
  for (const int number : {SIGINT, SIGTERM, SIGPIPE}) sigaction(number, &action, nullptr);
  const bool is_under_nohup = std::signal(SIGHUP, SIG_IGN) == SIG_IGN;
  if (!is_under_nohup) sigaction(SIGHUP, &action, nullptr);
  std::signal(SIGXFSZ, SIG_IGN);  // The write then fails, and is reported as any other.
  return signalled_control;
}

void die_if_signalled() {
  if (first_signal != 0) die_by(first_signal);
}

}  // namespace cleave::cli
