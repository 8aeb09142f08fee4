#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "api/jobs.h"
#include "api/table_sink.h"

namespace cleave {
namespace {

constexpr std::size_t kBatchesAhead = 2;

/// Runs a job on a thread of its own, with itself as the sink.
class BackgroundScan final : public Scan, private BatchSink {
 public:
  BackgroundScan(ReadJob job, JobRunner run)
      : control_(job.control != nullptr ? job.control : &own_control_) {
    job.control = control_;
    thread_ = std::thread(&BackgroundScan::produce, this, std::move(job), std::move(run));
  }

  BackgroundScan(const BackgroundScan&) = delete;
  BackgroundScan& operator=(const BackgroundScan&) = delete;
  ~BackgroundScan() override { stop(); }

  void wait_for_schema() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return schema_ || ended_; });
    if (!schema_) std::rethrow_exception(failure_);
  }

  [[nodiscard]] std::shared_ptr<arrow::Schema> schema() const override { return schema_; }
  [[nodiscard]] const Summary& summary() const override { return summary_; }

  std::shared_ptr<arrow::RecordBatch> next() override {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !ready_.empty() || ended_; });
    if (ready_.empty()) {
      if (failure_) std::rethrow_exception(failure_);
      return nullptr;
    }
    auto batch = std::move(ready_.front());
    ready_.pop_front();
    changed_.notify_all();
    return batch;
  }

  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    try {
      *batch = next();
      return arrow::Status::OK();
    } catch (const Error& error) {
      const bool is_data = error.kind() == ErrorKind::kData;
      return {is_data ? arrow::StatusCode::Invalid : arrow::StatusCode::IOError, error.what()};
    } catch (const std::exception& error) {
      return {arrow::StatusCode::UnknownError, error.what()};
    }
  }

  arrow::Status Close() override {
    stop();
    return arrow::Status::OK();
  }

 private:
  [[nodiscard]] SinkNeeds needs() const override {
    SinkNeeds wanted = BatchSink::needs();
    wanted.can_restart = false;
    return wanted;
  }

  void start(const std::shared_ptr<arrow::Schema>& final_schema) override {
    const std::scoped_lock lock(mutex_);
    schema_ = final_schema;
    changed_.notify_all();
  }

  void take(std::shared_ptr<arrow::RecordBatch> batch) override {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return ready_.size() < kBatchesAhead || control_->cancelled; });
    control_->throw_if_cancelled();
    ready_.push_back(std::move(batch));
    changed_.notify_all();
  }

  void produce(ReadJob job, const JobRunner& run) {
    try {
      summary_ = run(std::move(job), *this);
    } catch (...) {
      failure_ = std::current_exception();
    }
    const std::scoped_lock lock(mutex_);
    ended_ = true;
    changed_.notify_all();
  }

  void stop() {
    {
      const std::scoped_lock lock(mutex_);
      if (!ended_) control_->cancelled = true;
      changed_.notify_all();
    }
    if (thread_.joinable()) thread_.join();
  }

  Control own_control_;
  Control* control_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::shared_ptr<arrow::Schema> schema_;
  std::deque<std::shared_ptr<arrow::RecordBatch>> ready_;
  bool ended_ = false;  // Until then, `summary_` and `failure_` belong to the thread.
  Summary summary_;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace

std::shared_ptr<Scan> scan_job(ReadJob job, JobRunner run) {
  auto started = std::make_shared<BackgroundScan>(std::move(job), std::move(run));
  started->wait_for_schema();
  return started;
}

}  // namespace cleave
