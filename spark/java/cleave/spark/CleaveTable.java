package cleave.spark;

import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.connector.read.SupportsPushDownRequiredColumns;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** The files of one `load`, which all of its queries read by one plan. */
final class CleaveTable implements SupportsRead {
  private final SparkSession spark;
  private final Map<String, String> options;
  private final StructType schema;
  private Plan plan;

  /** Without a plan, the first scan makes one: Spark also asks for a table before it writes. */
  CleaveTable(SparkSession spark, Map<String, String> options, StructType schema, Plan plan) {
    this.spark = spark;
    this.options = options;
    this.schema = schema;
    this.plan = plan;
  }

  @Override
  public String name() {
    return "cleave";
  }

  @Override
  public StructType schema() {
    return schema;
  }

  @Override
  public Set<TableCapability> capabilities() {
    return Set.of(TableCapability.BATCH_READ);
  }

  @Override
  public ScanBuilder newScanBuilder(CaseInsensitiveStringMap unused) {
    return new SupportsPushDownRequiredColumns() {
      private StructType wanted = schema;

      @Override
      public void pruneColumns(StructType required) {
        wanted = required;
      }

      @Override
      public Scan build() {
        return new CleaveScan(plan(), wanted);
      }
    };
  }

  private synchronized Plan plan() {
    if (plan == null)
      plan = new Plan(spark, options, schema);
    return plan;
  }
}
