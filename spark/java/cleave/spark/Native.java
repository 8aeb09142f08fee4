package cleave.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;

/** The C++ library; see native/jni.cc. Text crosses as UTF-8. */
final class Native {
  private static final String SPARK_ADVICE =
      "\nIn Spark, give options without their dashes. To go on past bad records, set "
      + "badRecordsPath, or set mode to PERMISSIVE and have a string column _corrupt_record "
      + "in any schema that you give.";

  private static final String CONTRACT_ADVICE =
      "\nIn Spark, the settings under `format` are options of the same names.";

  private Native() {}

  /**
   * For each file: its name, its size, and the name and value of each of its folders. `batch` is
   * null, or has the name and version of each file that a stream has taken for one batch.
   */
  static native byte[][][] list(
      byte[][] request, Surveys surveys, byte[][] batch, boolean mayBeEmpty);

  /**
   * Returns the columns' names, their types, the facts that Plan reads, the keys and values of the
   * spellings, and then each split with the indices of its files among `files`. A `limit` of 0 is
   * none.
   */
  static native byte[][][] plan(byte[][] request, Surveys surveys, byte[][] batch, byte[][] files,
      int limit, long mostBytes, long leastBytes, int parallelism);

  static native byte[] survey(byte[][] request, byte[] task);

  static native long openInbox(byte[][] request);

  /** The option maxFilesPerTrigger, or 0. */
  static native int mostFiles(long inbox);

  static native void noteTaken(long inbox, byte[][] batch);

  /** The name, version and complaint of each file that is ready or has changed. */
  static native byte[][][] look(long inbox, Surveys surveys, boolean waits);

  static native void closeInbox(long inbox);

  static native long openReader(byte[][] request, byte[] split, int[] columns, int width);

  /** The address of an ArrowArray that lasts until the next call, or 0 at the end. */
  static native long nextBatch(long reader);

  /** Which of the split's files the last batch came from. */
  static native int file(long reader);

  /** `which` is an index into {@link Metrics#all}. */
  static native long count(long reader, int which);

  static native void closeReader(long reader);

  static native void checkWriting(byte[][] request);

  static native long openWriter(byte[][] request, byte[] folder, byte[] stem, byte[][] partitionBy);

  static native void write(long writer, byte[] arrowStream);

  static native byte[][] finishWriter(long writer);

  static native void closeWriter(long writer);

  /** Called by the library, to turn its error into an exception. */
  static void fail(boolean isUsage, byte[] utf8) {
    String message = new String(utf8, UTF_8);
    if (isUsage)
      throw new IllegalArgumentException(message);
    if (message.contains("`format"))
      message += CONTRACT_ADVICE;
    throw new CleaveException(message.contains("--rejects") ? message + SPARK_ADVICE : message);
  }

  static byte[][] encode(String... texts) {
    return Arrays.stream(texts).map(text -> text.getBytes(UTF_8)).toArray(byte[][] ::new);
  }

  static String[] decode(byte[][] texts) {
    return Arrays.stream(texts).map(text -> new String(text, UTF_8)).toArray(String[] ::new);
  }
}
