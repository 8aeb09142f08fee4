package cleave.spark;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.hadoop.fs.GlobFilter;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.StructFilters;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogUtils;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import scala.Option;

/** The files of one `load`, and the columns that their `name=value` folders make. */
final class Listing {
  private static final DataType[] INFERRED_TYPES = {DataTypes.IntegerType, DataTypes.LongType,
      DataTypes.DoubleType, DataTypes.DateType, DataTypes.TimestampNTZType};

  final StructType folderColumns;
  final SourceFile[] files;
  private final Option<String> zone;

  /** The files at the paths in `options`. `declared` gives some of the folders' columns a type. */
  static Listing of(
      SparkSession spark, Map<String, String> options, StructType declared, boolean mayBeEmpty) {
    return new Listing(spark, options, declared, new String[0], null, mayBeEmpty);
  }

  /** The files of a stream's batch, with the columns of `folders` even if they lie in none. */
  static Listing ofBatch(SparkSession spark, Map<String, String> options, StructType declared,
      String[] folders, byte[][] batch) {
    return new Listing(spark, options, declared, folders, batch, true);
  }

  private Listing(SparkSession spark, Map<String, String> options, StructType declared,
      String[] folders, byte[][] batch, boolean mayBeEmpty) {
    Library.load();
    zone = Option.apply(
        options.getOrDefault("timeZone", spark.conf().get("spark.sql.session.timeZone")));
    byte[][][] found = matching(options.get("pathGlobFilter"),
        Native.list(Request.forReading(spark, options, new StructType()), Surveys.forListing(spark),
            batch, mayBeEmpty));
    List<String> names = new ArrayList<>(List.of(folders));
    Map<String, String[]> texts = folderTexts(found, names);

    boolean infers = spark.sessionState().conf().partitionColumnTypeInferenceEnabled();
    StructField[] fields = new StructField[names.size()];
    for (int at = 0; at < fields.length; at++) {
      String name = names.get(at);
      int place = indexOf(name, declared);
      fields[at] = place >= 0
          ? declared.fields()[place]
          : DataTypes.createStructField(
                name, infers ? losslessType(texts.get(name)) : DataTypes.StringType, true);
    }
    folderColumns = new StructType(fields);

    files = new SourceFile[found.length];
    for (int file = 0; file < files.length; file++) {
      Object[] values = new Object[fields.length];
      for (int at = 0; at < values.length; at++) {
        values[at] = value(texts.get(names.get(at))[file], fields[at]);
      }
      long size = Long.parseLong(Native.decode(found[file])[1]);
      files[file] = new SourceFile(found[file][0], size, new GenericInternalRow(values));
    }
  }

  /** The files whose names match `glob`, as Hadoop reads it; all of them if it is null. */
  static byte[][][] matching(String glob, byte[][][] found) {
    if (glob == null)
      return found;
    try {
      GlobFilter filter = new GlobFilter(glob);
      // Without the slash, a colon in a name would end a scheme.
      return Arrays.stream(found)
          .filter(file
              -> filter.accept(new Path("/" + Native.decode(file)[0].replaceFirst("(?s).*/", ""))))
          .toArray(byte[][][] ::new);
    } catch (IOException fault) {
      throw new IllegalArgumentException("pathGlobFilter: " + fault.getMessage(), fault);
    }
  }

  /** Where `schema` has `name` in any letter case, or -1. */
  static int indexOf(String name, StructType schema) {
    StructField[] fields = schema.fields();
    return IntStream.range(0, fields.length)
        .filter(at -> fields[at].name().equalsIgnoreCase(name))
        .findFirst()
        .orElse(-1);
  }

  /** The files whose folders none of `filters` rules out. */
  SourceFile[] select(Filter[] filters) {
    List<Expression> tests = new ArrayList<>();
    for (Filter filter : filters) {
      Option<Expression> test = StructFilters.filterToExpression(filter, this::reference);
      if (test.isDefined())
        tests.add(test.get());
    }
    return Arrays.stream(files)
        .filter(file -> tests.stream().allMatch(test -> passes(test, file.folders)))
        .toArray(SourceFile[] ::new);
  }

  private static boolean passes(Expression test, InternalRow folders) {
    return Boolean.TRUE.equals(test.eval(folders));
  }

  // A name with a point or a backtick would be a path into a struct.
  private Option<BoundReference> reference(String name) {
    int at = Arrays.asList(folderColumns.fieldNames()).indexOf(name);
    if (at < 0 || name.contains(".") || name.contains("`"))
      return Option.empty();
    return Option.apply(new BoundReference(at, folderColumns.fields()[at].dataType(), true));
  }

  /** For each name, every file's value. Adds the names to `names` as they turn up. */
  private static Map<String, String[]> folderTexts(byte[][][] found, List<String> names) {
    Map<String, String[]> texts = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (String name : names) texts.put(name, new String[found.length]);
    for (int file = 0; file < found.length; file++) {
      String[] words = Native.decode(found[file]);
      for (int at = 2; at < words.length; at += 2) {
        if (!texts.containsKey(words[at])) {
          names.add(words[at]);
          texts.put(words[at], new String[found.length]);
        }
        String[] column = texts.get(words[at]);
        if (column[file] != null) {
          throw new IllegalArgumentException(String.format(
              "two folders of %s name the column '%s'; set basePath, or recursiveFileLookup",
              words[0], words[at]));
        }
        if (!words[at + 1].equals(ExternalCatalogUtils.DEFAULT_PARTITION_NAME()))
          column[file] = words[at + 1];
      }
    }
    return texts;
  }

  /** The first type through which every value round-trips, so that `00501` stays text. */
  private DataType losslessType(String[] texts) {
    String[] values =
        Arrays.stream(texts).filter(Objects::nonNull).distinct().toArray(String[] ::new);
    for (DataType type : INFERRED_TYPES) {
      if (values.length > 0 && Arrays.stream(values).allMatch(text -> roundTrips(text, type)))
        return type;
    }
    return DataTypes.StringType;
  }

  private boolean roundTrips(String text, DataType type) {
    Object spelled = cast(cast(literal(text), type), DataTypes.StringType).eval(null);
    return spelled != null && spelled.toString().equals(text);
  }

  private Object value(String text, StructField column) {
    Object value = cast(literal(text), column.dataType()).eval(null);
    if (value == null && text != null) {
      throw new CleaveException(String.format("the folder %s=%s does not hold a %s", column.name(),
          text, column.dataType().catalogString()));
    }
    return value;
  }

  private static Expression literal(String text) {
    return Literal.create(text, DataTypes.StringType);
  }

  private Expression cast(Expression value, DataType type) {
    return new Cast(value, type, zone, EvalMode.TRY());
  }
}
