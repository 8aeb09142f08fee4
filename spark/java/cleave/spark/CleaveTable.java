package cleave.spark;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.MetadataColumn;
import org.apache.spark.sql.connector.catalog.SupportsMetadataColumns;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.SupportsWrite;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.SupportsTruncate;
import org.apache.spark.sql.connector.write.V1Write;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.sources.InsertableRelation;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * The files of one `load`. Nothing is listed or read before it is needed, since Spark also asks for
 * a table before it writes.
 */
final class CleaveTable implements SupportsRead, SupportsWrite, SupportsMetadataColumns {
  /** The driver reads the rows of a limit by itself, so a greater one is planned like no limit. */
  private static final int MOST_ROWS_ON_DRIVER = 100_000;
  private static final Duration LONGEST_PLAN_AGE = Duration.ofHours(6);

  private final SparkSession spark = SparkSession.active();
  private final Map<String, String> options;
  private final boolean isInCatalog;
  private final Transform[] partitioning;
  /** For each column renamed because a partition folder has its name, its name in the plan. */
  private final Map<String, String> renamed = new HashMap<>();

  private StructType declared;
  private StructType schema;
  private Listing listing;
  private Plan wholePlan;
  private Instant plannedAt = Instant.MAX;

  /** `declared` is null if the job gave no schema. */
  CleaveTable(Map<String, String> properties, StructType declared, Transform[] partitioning) {
    options = Request.withoutTableProperties(properties);
    isInCatalog = Request.isFromCatalog(properties);
    this.declared = declared;
    this.partitioning = partitioning;
  }

  @Override
  public String name() {
    return "cleave";
  }

  /** As in Spark, the folders' columns come last. Only a catalog has its own order. */
  @Override
  public synchronized StructType schema() {
    if (schema == null && declared != null && isInCatalog)
      schema = declared;
    if (schema == null) {
      List<StructField> fields = declared == null ? inferredFields() : declaredFields();
      fields.addAll(List.of(listing().folderColumns.fields()));
      schema = new StructType(fields.toArray(new StructField[0]));
    }
    return schema;
  }

  @Override
  public Transform[] partitioning() {
    return partitioning;
  }

  @Override
  public MetadataColumn[] metadataColumns() {
    return new MetadataColumn[] {SourceFile.METADATA};
  }

  @Override
  public Set<TableCapability> capabilities() {
    return Set.of(TableCapability.BATCH_READ, TableCapability.MICRO_BATCH_READ,
        TableCapability.V1_BATCH_WRITE, TableCapability.TRUNCATE);
  }

  @Override
  public ScanBuilder newScanBuilder(CaseInsensitiveStringMap unused) {
    return new CleaveScan.Builder(this);
  }

  @Override
  public WriteBuilder newWriteBuilder(LogicalWriteInfo unused) {
    return new Insertion(false);
  }

  /** With a schema, only the files and rows that the query can need are planned. */
  synchronized CleaveScan.Work scan(StructType wanted, Filter[] filters, int limit) {
    if (listing().files.length == 0)
      Listing.of(spark, options, new StructType(), false); // Throws if a path matches nothing.
    // The option counts the rows of all files.
    SourceFile[] files = listing.select(options.containsKey("limit") ? new Filter[0] : filters);
    // A plan carries the driver's delegation tokens, which by default expire after a day.
    if (Instant.now().minus(LONGEST_PLAN_AGE).isAfter(plannedAt))
      wholePlan = null;
    Plan plan = wholePlan;
    if (plan == null && limit > 0 && limit <= MOST_ROWS_ON_DRIVER)
      plan = planFirstRows(files, limit);
    if (plan == null)
      plan = files.length < listing.files.length ? plan(files, 0) : wholePlan();
    return new CleaveScan.Work(plan, files, wanted, columnsOf(wanted, listing, plan));
  }

  InboxStream stream(StructType wanted, String checkpoint) {
    return new InboxStream(spark, options, this, wanted, checkpoint);
  }

  /** Plans one batch of a stream, with the table's schema whether that was given or inferred. */
  synchronized CleaveScan.Work scanBatch(StructType wanted, byte[][] batch, byte[][] spellings) {
    Listing own =
        Listing.ofBatch(spark, options, schema(), listing().folderColumns.fieldNames(), batch);
    StructField[] fields = fieldsOfFiles(schema(), own)
                               .stream()
                               .map(field
                                   -> new StructField(nameInPlan(field.name()), field.dataType(),
                                       true, field.metadata()))
                               .toArray(StructField[] ::new);
    Map<String, String> reading = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    if (declared == null)
      reading.put("enforceSchema", "false"); // Inference has matched the files' columns by name.
    reading.putAll(options);
    byte[][] request =
        Request.forBatch(Request.forReading(spark, reading, new StructType(fields)), spellings);
    Plan plan = new Plan(spark, request, batch, own.files, 0);
    return new CleaveScan.Work(plan, own.files, wanted, columnsOf(wanted, own, plan));
  }

  private String nameInPlan(String name) {
    return renamed.getOrDefault(name, name);
  }

  private int[] columnsOf(StructType wanted, Listing files, Plan plan) {
    StructField[] fields = wanted.fields();
    int[] columns = new int[fields.length];
    List<String> folders = List.of(files.folderColumns.fieldNames());
    for (int at = 0; at < fields.length; at++) {
      String name = fields[at].name();
      if (folders.contains(name)) {
        columns[at] = SplitReader.FIRST_FOLDER - folders.indexOf(name);
      } else if (schema().getFieldIndex(name).isEmpty()) {
        columns[at] = SplitReader.METADATA;
      } else {
        columns[at] = plan.indexOf(nameInPlan(name));
      }
    }
    return columns;
  }

  synchronized void insert(Dataset<Row> rows, boolean overwrites) {
    Path folder = Locations.insertFolder(options.get("path"), hadoop());
    Map<String, String> writing = new TreeMap<>(options);
    writing.put("path", folder.toString());
    writing.put(WriteJob.PARTITION_OPTION, Request.toJsonList(partitionBy(folder, rows.columns())));
    new WriteJob(rows, writing).run(overwrites ? SaveMode.Overwrite : SaveMode.Append);
    // A view keeps its table, and with it the schema.
    if (declared == null)
      declared = schema;
    listing = null;
    wholePlan = null;
    renamed.clear();
  }

  /** The catalog's partition columns, or else those that the existing folders name. */
  private String[] partitionBy(Path folder, String[] columns) {
    Stream<String> names =
        Arrays.stream(partitioning).map(column -> column.references()[0].fieldNames()[0]);
    if (partitioning.length == 0 && Locations.hasPartitionFolders(folder, hadoop()))
      names =
          Arrays.stream(listing().folderColumns.fieldNames()).filter(List.of(columns)::contains);
    return names.toArray(String[] ::new);
  }

  private Configuration hadoop() {
    return spark.sessionState().newHadoopConf();
  }

  private Listing listing() {
    // With a schema, the table may be that of a stream whose files are yet to come.
    if (listing == null)
      listing = Listing.of(
          spark, options, declared == null ? new StructType() : declared, declared != null);
    return listing;
  }

  private List<StructField> declaredFields() {
    return fieldsOfFiles(declared, listing());
  }

  private static List<StructField> fieldsOfFiles(StructType all, Listing files) {
    List<StructField> fields = new ArrayList<>(List.of(all.fields()));
    fields.removeIf(field -> Listing.indexOf(field.name(), files.folderColumns) >= 0);
    return fields;
  }

  private List<StructField> inferredFields() {
    if (listing().files.length == 0)
      throw new CleaveException("no files found to infer a schema from; give a schema");
    StructType found = wholePlan().schema;
    List<StructField> fields = new ArrayList<>();
    for (StructField field : found.fields()) {
      String name = field.name();
      if (Listing.indexOf(name, listing.folderColumns) >= 0) {
        do {
          name += "_2";
        } while (Listing.indexOf(name, found) >= 0);
        renamed.put(name, field.name());
      }
      fields.add(new StructField(name, field.dataType(), true, field.metadata()));
    }
    return fields;
  }

  private Plan wholePlan() {
    if (wholePlan == null) {
      wholePlan = plan(listing().files, 0);
      plannedAt = Instant.now();
    }
    return wholePlan;
  }

  /** Null if those rows are not enough, as when only a later one tells days from months. */
  private Plan planFirstRows(SourceFile[] files, int limit) {
    try {
      return plan(files, limit);
    } catch (CleaveException undecided) {
      return null;
    }
  }

  private Plan plan(SourceFile[] files, int limit) {
    StructField[] fields =
        declared == null ? new StructField[0] : declaredFields().toArray(new StructField[0]);
    return new Plan(
        spark, Request.forReading(spark, options, new StructType(fields)), null, files, limit);
  }

  private final class Insertion implements SupportsTruncate, V1Write {
    private final boolean overwrites;

    Insertion(boolean overwrites) {
      this.overwrites = overwrites;
    }

    @Override
    public WriteBuilder truncate() {
      return new Insertion(true);
    }

    @Override
    public V1Write build() {
      return this;
    }

    @Override
    public InsertableRelation toInsertableRelation() {
      return (rows, unused) -> insert(rows.toDF(schema().fieldNames()), overwrites);
    }
  }
}
