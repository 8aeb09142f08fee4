package cleave.spark;

import java.util.List;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.Function;
import org.apache.spark.sql.SparkSession;

/** Has executors list, sniff and check the input, as the library asks while it plans. */
final class Surveys {
  /** The library reads this. */
  final int slots;

  private final JavaSparkContext context;
  private final byte[][] request;

  Surveys(SparkSession spark, byte[][] request) {
    context = JavaSparkContext.fromSparkContext(spark.sparkContext());
    slots = context.defaultParallelism();
    this.request = request;
  }

  /** Tasks that only list need no options. */
  static Surveys forListing(SparkSession spark) {
    return new Surveys(spark, new byte[0][]);
  }

  /** Called by the library. Runs one job, and returns the tasks' results in order. */
  byte[][] run(byte[][] tasks) {
    return context.parallelize(List.of(tasks), tasks.length)
        .map(new Task(request))
        .collect()
        .toArray(new byte[0][]);
  }

  private static final class Task implements Function<byte[], byte[]> {
    private final byte[][] request;

    Task(byte[][] request) {
      this.request = request;
    }

    @Override
    public byte[] call(byte[] task) {
      Library.load();
      return Native.survey(request, task);
    }
  }
}
