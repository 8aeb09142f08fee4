package cleave.spark;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.util.SerializableConfiguration;

/** One `save`, on the driver. Only the files of attempts whose results Spark took are published. */
final class WriteJob {
  /** Where Spark puts the names of `partitionBy`. */
  static final String PARTITION_OPTION = "__partition_columns";

  private final Map<String, String> options = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final String path;
  private final String[] partitionBy;
  private final boolean overwritesPartitions;
  private final String zone;
  private final Dataset<Row> rows;

  WriteJob(Dataset<Row> given, Map<String, String> allOptions) {
    options.putAll(allOptions);
    path = options.remove("path");
    if (path == null)
      throw new IllegalArgumentException("cleave needs a path to save to");
    partitionBy = Request.parseList(take(PARTITION_OPTION, "[]"));
    String sessionMode =
        given.sparkSession().conf().get("spark.sql.sources.partitionOverwriteMode");
    overwritesPartitions = take("partitionOverwriteMode", sessionMode).equalsIgnoreCase("dynamic");
    zone = take("timeZone", given.sparkSession().conf().get("spark.sql.session.timeZone"));
    rows = withTimesFormatted(given);
  }

  void run(SaveMode mode) {
    Library.load();
    byte[][] request = Request.forWriting(options);
    Native.checkWriting(request);
    Configuration hadoop = rows.sparkSession().sessionState().newHadoopConf();
    String id = UUID.randomUUID().toString();
    try (OutputFolder output = new OutputFolder(path, id, hadoop)) {
      if (output.exists() && mode == SaveMode.Ignore)
        return;
      if (output.exists() && mode == SaveMode.ErrorIfExists) {
        throw new IllegalArgumentException(
            path + " already exists; set the mode to overwrite or append, or choose another path");
      }
      SerializableConfiguration shared = new SerializableConfiguration(hadoop);
      WriteTask task =
          new WriteTask(request, rows.schema(), partitionBy, output.staging, id, shared);
      JavaRDD<InternalRow> parts = rows.queryExecution().toRdd().toJavaRDD();
      if (parts.getNumPartitions() == 0)
        parts = parts.repartition(1);
      List<WriteTask.Written> files = parts.mapPartitions(task).collect();
      if (mode == SaveMode.Append && output.exists()) {
        output.append(files);
      } else if (overwritesPartitions && partitionBy.length > 0 && output.exists()) {
        output.replacePartitions(files);
      } else {
        output.replace(files);
      }
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private String take(String option, String otherwise) {
    String value = options.remove(option);
    return value == null ? otherwise : value;
  }

  // The library writes dates and times in one format, so Spark applies any other.
  private Dataset<Row> withTimesFormatted(Dataset<Row> given) {
    String timestamps = take("timestampFormat", "");
    Map<DataType, String> formats =
        Map.of(DataTypes.DateType, take("dateFormat", ""), DataTypes.TimestampType, timestamps,
            DataTypes.TimestampNTZType, take("timestampNTZFormat", timestamps));
    if (formats.values().stream().allMatch(String::isEmpty))
      return given;
    return given.select(Arrays.stream(given.schema().fields())
            .map(field -> formatted(field, formats.getOrDefault(field.dataType(), "")))
            .toArray(Column[] ::new));
  }

  private Column formatted(StructField field, String format) {
    Column column = CleaveRelation.column(field.name());
    if (format.isEmpty() || Arrays.asList(partitionBy).contains(field.name()))
      return column;
    // Unlike date_format, to_csv does not pass a zoneless time through the session's zone.
    Map<String, String> spelling = Map.of("dateFormat", format, "timestampFormat", format,
        "timestampNTZFormat", format, "timeZone", zone, "sep", "\u0001", "quote", "\u0002");
    Column text = functions.to_csv(functions.struct(column), spelling);
    return functions.when(column.isNotNull(), text).as(field.name());
  }
}
