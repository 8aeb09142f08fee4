package cleave.spark;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** What a job asked for, as the triples of kind, name and value that the library reads. */
final class Request {
  private static final Set<String> FOLDER_OPTIONS =
      Set.of("badrecordspath", "basepath", "rejects", "repairs");

  private static final String OPTION_PREFIX = "option.";

  private final List<String> words = new ArrayList<>();

  private Request() {}

  /** `options` are a table's own. `schema` is empty if the job gave none. */
  static byte[][] forReading(SparkSession spark, Map<String, String> options, StructType schema) {
    Configuration hadoop = spark.sessionState().newHadoopConf();
    Request request = new Request();
    for (Map.Entry<String, String> option : options.entrySet()) {
      String key = option.getKey().toLowerCase(Locale.ROOT);
      if (key.equals("path") || key.equals("paths")) {
        String value = option.getValue();
        for (String path : key.equals("path") ? new String[] {value} : parseList(value)) {
          for (String found : Locations.expand(path, hadoop)) request.add("path", "", found);
        }
      } else if (FOLDER_OPTIONS.contains(key)) {
        request.add("option", option.getKey(), Locations.resolve(option.getValue(), hadoop));
      } else if (option.getValue() != null) {
        request.add("option", option.getKey(), option.getValue());
      }
    }
    for (StructField field : schema.fields()) {
      request.add("column", field.name(), typeName(field.dataType()));
    }
    ZoneId zone = DateTimeUtils.getZoneId(spark.conf().get("spark.sql.session.timeZone"));
    String zoneName = zone.normalized().getId();
    request.add("zone", "", zoneName.equals("Z") ? "+00:00" : zoneName);
    request.add("corrupt", "", spark.conf().get("spark.sql.columnNameOfCorruptRecord"));
    return request.encode();
  }

  /** `request` for a batch of a stream. `spellings` are keys and values. */
  static byte[][] forBatch(byte[][] request, byte[][] spellings) {
    List<byte[]> words = new ArrayList<>(List.of(request));
    words.addAll(List.of(Native.encode("stream", "", "")));
    for (int at = 0; at < spellings.length; at += 2) {
      words.addAll(List.of(Native.encode("spelling")[0], spellings[at], spellings[at + 1]));
    }
    return words.toArray(new byte[0][]);
  }

  static byte[][] forWriting(Map<String, String> options) {
    Request request = new Request();
    options.forEach((name, value) -> request.add("option", name, value));
    return request.encode();
  }

  static String toJsonList(String[] items) {
    return new ObjectMapper().valueToTree(items).toString();
  }

  /** Reads the JSON in which Spark puts a list into one option. */
  static String[] parseList(String json) {
    try {
      return new ObjectMapper().readValue(json, String[].class);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  static boolean isFromCatalog(Map<String, String> options) {
    return options.getOrDefault("provider", "").toLowerCase(Locale.ROOT).startsWith("cleave");
  }

  /** A catalog passes all of a table's properties, and marks its OPTIONS with a prefix. */
  static Map<String, String> withoutTableProperties(Map<String, String> all) {
    Map<String, String> options = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    boolean isTable = isFromCatalog(all);
    all.forEach((name, value) -> {
      if (!isTable || name.equals("path"))
        options.put(name, value);
      else if (name.startsWith(OPTION_PREFIX))
        options.put(name.substring(OPTION_PREFIX.length()), value);
    });
    return options;
  }

  // Spark's `catalogString` does not quote the names of a struct's members.
  private static String typeName(DataType type) {
    if (type instanceof ArrayType)
      return "array<" + typeName(((ArrayType) type).elementType()) + ">";
    if (type instanceof MapType) {
      MapType map = (MapType) type;
      return "map<" + typeName(map.keyType()) + "," + typeName(map.valueType()) + ">";
    }
    if (!(type instanceof StructType))
      return type.catalogString();
    return Arrays.stream(((StructType) type).fields())
        .map(member
            -> QuotingUtils.quoteIdentifier(member.name()) + ":" + typeName(member.dataType()))
        .collect(Collectors.joining(",", "struct<", ">"));
  }

  private void add(String kind, String name, String value) {
    words.addAll(List.of(kind, name, value));
  }

  private byte[][] encode() {
    return Native.encode(words.toArray(new String[0]));
  }
}
