// The methods of Native.java. Text crosses as UTF-8 bytes, since JNI's strings spell NUL and emoji
// in a way of their own.
#include <arrow/type.h>
#include <jni.h>

#include <array>
#include <bit>
#include <type_traits>

#include "native/inbox.h"
#include "native/task_reader.h"
#include "native/task_writer.h"

namespace cleave::spark {
namespace {

using Strings = std::vector<std::string>;

/// A JNI call failed, and has left its exception for Java.
struct JavaThrew {};

template <typename Reference>
Reference not_null(Reference reference) {
  if (reference == nullptr) throw JavaThrew();
  return reference;
}

std::string from_java(JNIEnv* java, jbyteArray array) {
  const jsize size = java->GetArrayLength(array);
  std::string bytes(size, '\0');
  java->GetByteArrayRegion(array, 0, size, reinterpret_cast<jbyte*>(bytes.data()));
  return bytes;
}

Strings from_java(JNIEnv* java, jobjectArray array) {
  Strings strings;
  for (jsize at = 0; at < java->GetArrayLength(array); ++at) {
    auto* item = static_cast<jbyteArray>(java->GetObjectArrayElement(array, at));
    strings.push_back(from_java(java, item));
    java->DeleteLocalRef(item);
  }
  return strings;
}

jbyteArray to_java(JNIEnv* java, std::string_view bytes) {
  const auto size = static_cast<jsize>(bytes.size());
  jbyteArray array = not_null(java->NewByteArray(size));
  java->SetByteArrayRegion(array, 0, size, reinterpret_cast<const jbyte*>(bytes.data()));
  return array;
}

template <typename Item>
jobjectArray to_java(JNIEnv* java, const std::vector<Item>& items) {
  jclass type = not_null(java->FindClass(std::is_same_v<Item, std::string> ? "[B" : "[[B"));
  jobjectArray array =
      not_null(java->NewObjectArray(static_cast<jsize>(items.size()), type, nullptr));
  java->DeleteLocalRef(type);
  for (jsize at = 0; at < std::ssize(items); ++at) {
    jobject item = to_java(java, items[at]);
    java->SetObjectArrayElement(array, at, item);
    java->DeleteLocalRef(item);
  }
  return array;
}

/// Reads triples of a kind, a name and a value.
Request request_from(JNIEnv* java, jobjectArray array) {
  const Strings words = from_java(java, array);
  Request request;
  for (std::size_t at = 0; at + 2 < words.size(); at += 3) {
    const std::string& kind = words[at];
    if (kind == "option") request.options.emplace_back(words[at + 1], words[at + 2]);
    if (kind == "column") request.columns.emplace_back(words[at + 1], words[at + 2]);
    if (kind == "path") request.paths.push_back(words[at + 2]);
    if (kind == "zone") request.session_zone = words[at + 2];
    if (kind == "corrupt") request.corrupt_column = words[at + 2];
    if (kind == "stream") request.spellings.emplace();
    if (kind == "spelling" && request.spellings)
      (*request.spellings)[words[at + 1]] = words[at + 2];
  }
  return request;
}

/// A search by the tasks of a Surveys.java. `batch` is null, or has pairs of name and version.
FileSearch search_by(JNIEnv* java, jobject surveys, jobjectArray batch = nullptr) {
  jclass type = java->GetObjectClass(surveys);
  jmethodID run = not_null(java->GetMethodID(type, "run", "([[B)[[B"));
  jfieldID slots = not_null(java->GetFieldID(type, "slots", "I"));
  FileSearch search{.parallelism = static_cast<unsigned>(java->GetIntField(surveys, slots))};
  search.run = [=](const Strings& tasks) {
    jobjectArray given = to_java(java, tasks);
    auto* answers = static_cast<jobjectArray>(java->CallObjectMethod(surveys, run, given));
    if (java->ExceptionCheck() == JNI_TRUE) throw JavaThrew();
    Strings results = from_java(java, answers);
    java->DeleteLocalRef(given);
    java->DeleteLocalRef(answers);
    return results;
  };
  if (batch == nullptr) return search;
  const Strings words = from_java(java, batch);
  auto& files = search.batch.emplace();
  for (std::size_t at = 0; at + 1 < words.size(); at += 2) files[words[at]] = words[at + 1];
  return search;
}

void throw_in_java(JNIEnv* java, jclass native, bool is_usage, std::string_view message) noexcept {
  try {
    jmethodID fail = not_null(java->GetStaticMethodID(native, "fail", "(Z[B)V"));
    java->CallStaticVoidMethod(native, fail, static_cast<jboolean>(is_usage),
                               to_java(java, message));
  } catch (const JavaThrew&) {
    return;
  }
}

/// No C++ exception may reach the JVM.
template <typename Work>
auto guarded(JNIEnv* java, jclass native, const Work& work) noexcept -> decltype(work()) {
  try {
    return work();
  } catch (const JavaThrew&) {
    return decltype(work())();
  } catch (const Error& error) {
    throw_in_java(java, native, error.kind() == ErrorKind::kUsage, error.what());
  } catch (const std::exception& error) {
    throw_in_java(java, native, false, error.what());
  }
  return decltype(work())();
}

template <typename Object>
Object* from_handle(jlong handle) {
  return std::bit_cast<Object*>(handle);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): JNI dictates these names.
extern "C" {

JNIEXPORT jobjectArray Java_cleave_spark_Native_list(JNIEnv* java, jclass native,
                                                     jobjectArray words, jobject surveys,
                                                     jobjectArray batch, jboolean may_be_empty) {
  return guarded(java, native, [&] {
    const Request request = request_from(java, words);
    FileSearch search = search_by(java, surveys, batch);
    search.may_be_empty = may_be_empty == JNI_TRUE;
    std::vector<Strings> files;
    for (const auto& [input, folders] :
         find_files(request.paths, read_settings(request.options), search)) {
      files.push_back({input->name(), std::to_string(input->stored_size().value_or(0))});
      for (const auto& [name, value] : folders)
        files.back().insert(files.back().end(), {name, value});
    }
    return to_java(java, files);
  });
}

JNIEXPORT jobjectArray Java_cleave_spark_Native_plan(JNIEnv* java, jclass native,
                                                     jobjectArray request, jobject surveys,
                                                     jobjectArray batch, jobjectArray files,
                                                     jint limit, jlong most_bytes,
                                                     jlong least_bytes, jint parallelism) {
  return guarded(java, native, [&] {
    const auto [plan, columns] =
        plan_source(request_from(java, request), from_java(java, files),
                    limit > 0 ? std::optional<std::uint64_t>(limit) : std::nullopt,
                    {static_cast<std::uint64_t>(most_bytes),
                     static_cast<std::uint64_t>(least_bytes), static_cast<unsigned>(parallelism)},
                    search_by(java, surveys, batch));
    Strings names;
    Strings types;
    for (const auto& [name, type] : columns) {
      names.push_back(name);
      types.push_back(type);
    }
    const Summary& summary = plan.summary;
    const bool is_notable =
        summary.counts.rejected + summary.counts.guessed_lines + summary.notes.size() > 0;
    std::string report = summary.describe();
    // If planning read no rows, drop the first line, which would say that there are none.
    if (!plan.is_checked) report.erase(0, report.find('\n') + 1);
    const Strings facts{std::to_string(plan.schema->num_fields()), is_notable ? "true" : "false",
                        report};
    Strings spellings;
    for (const auto& [key, value] : summary.spellings)
      spellings.insert(spellings.end(), {key, value});
    std::vector<Strings> answer{names, types, facts, spellings};
    for (const std::string& split : plan.splits) {
      answer.push_back({split});
      for (const std::size_t file : inputs_of(split)) answer.back().push_back(std::to_string(file));
    }
    return to_java(java, answer);
  });
}

JNIEXPORT jbyteArray Java_cleave_spark_Native_survey(JNIEnv* java, jclass native,
                                                     jobjectArray request, jbyteArray task) {
  return guarded(java, native, [&] {
    const SourceJob source(request_from(java, request));
    return to_java(java, run_survey(source.for_task(), from_java(java, task)));
  });
}

JNIEXPORT jlong Java_cleave_spark_Native_openInbox(JNIEnv* java, jclass native,
                                                   jobjectArray request) {
  return guarded(java, native,
                 [&] { return std::bit_cast<jlong>(new Inbox(request_from(java, request))); });
}

JNIEXPORT jint Java_cleave_spark_Native_mostFiles(JNIEnv* /*java*/, jclass /*native*/,
                                                  jlong inbox) {
  return static_cast<jint>(from_handle<Inbox>(inbox)->settings().most_files);
}

JNIEXPORT void Java_cleave_spark_Native_noteTaken(JNIEnv* java, jclass native, jlong inbox,
                                                  jobjectArray batch) {
  guarded(java, native, [&] {
    const Strings words = from_java(java, batch);
    for (std::size_t at = 0; at + 1 < words.size(); at += 2) {
      from_handle<Inbox>(inbox)->note_taken(words[at], words[at + 1]);
    }
  });
}

JNIEXPORT jobjectArray Java_cleave_spark_Native_look(JNIEnv* java, jclass native, jlong inbox,
                                                     jobject surveys, jboolean waits) {
  return guarded(java, native, [&] {
    std::vector<Strings> files;
    for (auto& [name, version, complaint] :
         from_handle<Inbox>(inbox)->look(waits == JNI_TRUE, search_by(java, surveys))) {
      files.push_back({std::move(name), std::move(version), std::move(complaint)});
    }
    return to_java(java, files);
  });
}

JNIEXPORT void Java_cleave_spark_Native_closeInbox(JNIEnv* /*java*/, jclass /*native*/,
                                                   jlong inbox) {
  delete from_handle<Inbox>(inbox);
}

JNIEXPORT jlong Java_cleave_spark_Native_openReader(JNIEnv* java, jclass native,
                                                    jobjectArray request, jbyteArray split,
                                                    jintArray columns, jint width) {
  return guarded(java, native, [&] {
    std::vector<int> wanted(java->GetArrayLength(columns));
    java->GetIntArrayRegion(columns, 0, static_cast<jsize>(wanted.size()), wanted.data());
    return std::bit_cast<jlong>(
        new TaskReader(request_from(java, request), from_java(java, split), wanted, width));
  });
}

JNIEXPORT jlong Java_cleave_spark_Native_nextBatch(JNIEnv* java, jclass native, jlong reader) {
  return guarded(java, native,
                 [&] { return std::bit_cast<jlong>(from_handle<TaskReader>(reader)->next()); });
}

JNIEXPORT jint Java_cleave_spark_Native_file(JNIEnv* /*java*/, jclass /*native*/, jlong reader) {
  return from_handle<TaskReader>(reader)->file();
}

JNIEXPORT jlong Java_cleave_spark_Native_count(JNIEnv* /*java*/, jclass /*native*/, jlong reader,
                                               jint which) {
  const Counts& counts = from_handle<TaskReader>(reader)->counts();
  return static_cast<jlong>(std::array{counts.rejected, counts.repaired, counts.skipped()}[which]);
}

JNIEXPORT void Java_cleave_spark_Native_closeReader(JNIEnv* /*java*/, jclass /*native*/,
                                                    jlong reader) {
  delete from_handle<TaskReader>(reader);
}

JNIEXPORT void Java_cleave_spark_Native_checkWriting(JNIEnv* java, jclass native,
                                                     jobjectArray request) {
  guarded(java, native, [&] { write_settings(request_from(java, request).options); });
}

JNIEXPORT jlong Java_cleave_spark_Native_openWriter(JNIEnv* java, jclass native,
                                                    jobjectArray request, jbyteArray folder,
                                                    jbyteArray stem, jobjectArray partition_by) {
  return guarded(java, native, [&] {
    return std::bit_cast<jlong>(new TaskWriter(request_from(java, request).options,
                                               from_java(java, folder), from_java(java, stem),
                                               from_java(java, partition_by)));
  });
}

JNIEXPORT void Java_cleave_spark_Native_write(JNIEnv* java, jclass native, jlong writer,
                                              jbyteArray stream) {
  guarded(java, native, [&] { from_handle<TaskWriter>(writer)->write(from_java(java, stream)); });
}

JNIEXPORT jobjectArray Java_cleave_spark_Native_finishWriter(JNIEnv* java, jclass native,
                                                             jlong writer) {
  return guarded(java, native,
                 [&] { return to_java(java, from_handle<TaskWriter>(writer)->finish()); });
}

JNIEXPORT void Java_cleave_spark_Native_closeWriter(JNIEnv* /*java*/, jclass /*native*/,
                                                    jlong writer) {
  delete from_handle<TaskWriter>(writer);
}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace cleave::spark
