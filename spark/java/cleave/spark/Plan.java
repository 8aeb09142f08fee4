package cleave.spark;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The types and splits of one read. Unless the input is small, making it runs Spark jobs. */
final class Plan {
  private static final Logger LOG = LoggerFactory.getLogger("cleave");

  final byte[][] request;
  /** What the files hold, without what their folders add. */
  final StructType schema;

  final List<SplitReader.Split> splits = new ArrayList<>();
  /** How many columns come from the input, and so not counting one for corrupt records. */
  final int width;

  /** For a stream: the keys and values of what this batch and earlier ones have settled. */
  final byte[][] spellings;

  private final Map<String, Integer> indices = new HashMap<>();

  /** With a `limit` above 0, the plan may end after so many rows. `batch` is as in Native. */
  Plan(SparkSession spark, byte[][] request, byte[][] batch, SourceFile[] files, int limit) {
    this.request = request;
    if (files.length == 0) {
      schema = new StructType();
      width = 0;
      spellings = null;
      return;
    }
    SQLConf conf = spark.sessionState().conf();
    Surveys surveys = new Surveys(spark, request);
    int parallelism = Integer.parseInt(
        conf.getConfString("spark.sql.files.minPartitionNum", Integer.toString(surveys.slots)));
    byte[][] fileNames = Arrays.stream(files).map(file -> file.name).toArray(byte[][] ::new);
    byte[][][] answer = Native.plan(request, surveys, batch, fileNames, limit,
        conf.filesMaxPartitionBytes(), conf.filesOpenCostInBytes(), parallelism);

    String[] names = Native.decode(answer[0]);
    String[] types = Native.decode(answer[1]);
    Map<String, DataType> parsed = new HashMap<>();
    StructField[] fields = new StructField[names.length];
    for (int at = 0; at < names.length; at++) {
      DataType type = parsed.computeIfAbsent(types[at], DataType::fromDDL);
      fields[at] = DataTypes.createStructField(names[at], type, true);
      indices.put(names[at], at);
    }
    schema = new StructType(fields);

    String[] facts = Native.decode(answer[2]);
    width = Integer.parseInt(facts[0]);
    if (Boolean.parseBoolean(facts[1])) {
      LOG.warn(facts[2].strip());
    } else {
      LOG.info(facts[2].strip());
    }

    spellings = answer[3];
    for (byte[][] split : Arrays.copyOfRange(answer, 4, answer.length)) {
      SourceFile[] own = Arrays.stream(Native.decode(split))
                             .skip(1)
                             .map(place -> files[Integer.parseInt(place)])
                             .toArray(SourceFile[] ::new);
      splits.add(new SplitReader.Split(split[0], own));
    }
  }

  /** The only column that a schema can have and a plan lack is that for corrupt records. */
  int indexOf(String name) {
    return indices.getOrDefault(name, width);
  }
}
