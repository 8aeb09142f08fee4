#include "api/jobs.h"

#include "core/arrow_check.h"
#include "native/bridge.h"
#include "read/describe.h"
#include "write/sinks.h"

namespace cleave::python {
namespace {

constexpr std::uint64_t kSmallBytes = 256 << 10;

ReadJob job_from(nb::handle sources, nb::handle settings, Call& call) {
  Options options = options_from(settings);
  return {.inputs = inputs_from(sources, call),
          .options = std::move(options),
          .control = &call.control};
}

/// Whether a read cannot block, and is too short to be worth a thread that Ctrl-C could stop.
bool is_small(const ReadJob& job) {
  std::uint64_t bytes = 0;
  for (const auto& input : job.inputs) bytes += input->stored_size().value_or(kSmallBytes);
  return bytes < kSmallBytes && job.options.rejects.empty() && job.options.repairs.empty();
}

nb::tuple read_sources(nb::handle sources, nb::handle settings) {
  Call call;
  ReadJob job = job_from(sources, settings, call);
  ReadResult result;
  if (is_small(job)) {
    const nb::gil_scoped_release released;
    result = read_job(std::move(job));
  } else {
    call.run([&] { result = read_job(std::move(job)); });
  }
  return nb::make_tuple(to_stream(std::move(result.table)), to_dict(result.summary));
}

nb::dict convert_sources(nb::handle sources, nb::handle target, nb::handle settings) {
  Call call;
  ReadJob job = job_from(sources, settings, call);
  Summary summary;
  if (nb::isinstance<nb::bytes>(target)) {
    call.run([&, path = string_from(target)] { summary = convert_job(std::move(job), path); });
  } else {
    const auto sink = file_object_sink(target, job.options, call);
    call.run([&] { summary = run_job(std::move(job), *sink); });
  }
  return to_dict(summary);
}

nb::dict write_stream(nb::handle stream, nb::handle target, nb::handle settings) {
  Call call;
  const Options options = options_from(settings);
  auto batches = batches_from(stream);
  auto sink = nb::isinstance<nb::bytes>(target) ? nullptr : file_object_sink(target, options, call);
  const std::string path = sink ? "" : string_from(target);
  Summary summary;
  call.run([&] {
    // Destroy the stream here, without the GIL: its producer may wait for threads that need that.
    const auto source = std::move(batches);
    if (!sink) sink = open_sink(path, options, &call.control);
    summary = write_job(*source, *sink, options, &call.control);
  });
  return to_dict(summary);
}

nb::str sniff_source(nb::handle sources, nb::handle settings) {
  Call call;
  const ReadJob job = job_from(sources, settings, call);
  std::string json;
  call.run([&] { json = report_json(describe_input(job.inputs[0], job.options, &call.control)); });
  return to_str(json);
}

class ScanHandle {
 public:
  ScanHandle(nb::handle sources, nb::handle settings) : sources_(nb::borrow(sources)) {
    ReadJob job = job_from(sources, settings, call_);
    call_.run([&] { scan_ = scan_job(std::move(job)); });
  }

  ScanHandle(const ScanHandle&) = delete;
  ScanHandle& operator=(const ScanHandle&) = delete;
  ~ScanHandle() { call_.cancel(); }

  [[nodiscard]] nb::object empty() const { return stream_of({}); }
  [[nodiscard]] nb::dict summary() const { return to_dict(scan_->summary()); }

  nb::object next() {
    std::shared_ptr<arrow::RecordBatch> batch;
    call_.run([&] { batch = scan_->next(); });
    return batch ? stream_of({batch}) : nb::none();
  }

 private:
  [[nodiscard]] nb::object stream_of(const arrow::RecordBatchVector& batches) const {
    return to_stream(unwrap(arrow::Table::FromRecordBatches(scan_->schema(), batches)));
  }

  nb::object sources_;
  Call call_;
  std::shared_ptr<Scan> scan_;
};

}  // namespace

void bind_jobs(nb::module_& module) {
  module.def("read", read_sources);
  module.def("convert", convert_sources);
  module.def("sniff", sniff_source);
  module.def("write", write_stream);
  nb::class_<ScanHandle>(module, "Scan")
      .def(nb::init<nb::handle, nb::handle>())
      .def("empty", &ScanHandle::empty)
      .def("next", &ScanHandle::next)
      .def("summary", &ScanHandle::summary);
}

}  // namespace cleave::python
