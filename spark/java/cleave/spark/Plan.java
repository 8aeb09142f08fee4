package cleave.spark;

import java.util.HashMap;
import java.util.Map;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The types and splits of one read. Making it reads the input once, on the driver. */
final class Plan {
  private static final Logger LOG = LoggerFactory.getLogger("cleave");

  final byte[][] request;
  final StructType schema;
  final byte[][] splits;
  /** How many columns come from the input, and so not counting one for corrupt records. */
  final int width;

  final long inputBytes;
  private final Map<String, Integer> places = new HashMap<>();

  /** `declared` is null if the job gave no schema. */
  Plan(SparkSession spark, Map<String, String> options, StructType declared) {
    Library.load();
    request = Request.forReading(spark, options, declared);
    SQLConf conf = spark.sessionState().conf();
    int cores = spark.sparkContext().defaultParallelism();
    int parallelism = Integer.parseInt(
        conf.getConfString("spark.sql.files.minPartitionNum", Integer.toString(cores)));
    byte[][][] answer = Native.plan(
        request, conf.filesMaxPartitionBytes(), conf.filesOpenCostInBytes(), parallelism);

    String[] names = Native.decode(answer[0]);
    String[] types = Native.decode(answer[1]);
    Map<String, DataType> parsed = new HashMap<>();
    StructField[] fields = new StructField[names.length];
    for (int at = 0; at < names.length; at++) {
      DataType type = parsed.computeIfAbsent(types[at], Plan::parseType);
      fields[at] = DataTypes.createStructField(names[at], type, true);
      places.put(names[at], at);
    }
    schema = new StructType(fields);
    splits = answer[2];

    String[] facts = Native.decode(answer[3]);
    width = Integer.parseInt(facts[0]);
    inputBytes = Long.parseLong(facts[1]);
    if (Boolean.parseBoolean(facts[2])) {
      LOG.warn(facts[3].strip());
    } else {
      LOG.info(facts[3].strip());
    }
  }

  /** The only column that a schema can have and a plan lack is that for corrupt records. */
  int placeOf(String name) {
    return places.getOrDefault(name, width);
  }

  // What plain `timestamp` means depends on a setting of the session.
  private static DataType parseType(String name) {
    return DataType.fromDDL(name.replaceAll("timestamp\\b", "timestamp_ltz"));
  }
}
