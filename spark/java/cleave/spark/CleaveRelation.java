package cleave.spark;

import java.util.Arrays;
import java.util.Map;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.sources.BaseRelation;
import org.apache.spark.sql.sources.EqualTo;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.sources.GreaterThan;
import org.apache.spark.sql.sources.GreaterThanOrEqual;
import org.apache.spark.sql.sources.In;
import org.apache.spark.sql.sources.InsertableRelation;
import org.apache.spark.sql.sources.LessThan;
import org.apache.spark.sql.sources.LessThanOrEqual;
import org.apache.spark.sql.sources.PrunedFilteredScan;
import org.apache.spark.sql.types.StructType;

/** A {@link CleaveTable} for Spark's first source API. */
final class CleaveRelation extends BaseRelation implements PrunedFilteredScan, InsertableRelation {
  private final SQLContext context;
  private final Map<String, String> options;
  private final StructType schema;

  CleaveRelation(SQLContext context, Map<String, String> options, StructType schema) {
    this.context = context;
    this.options = options;
    this.schema = schema;
  }

  static Column column(String name) {
    return functions.col("`" + name.replace("`", "``") + "`");
  }

  @Override
  public SQLContext sqlContext() {
    return context;
  }

  @Override
  public StructType schema() {
    return schema;
  }

  // The rows of buildScan are Spark's internal ones already.
  @Override
  public boolean needConversion() {
    return false;
  }

  @Override
  @SuppressWarnings("unchecked")
  public RDD<Row> buildScan(String[] names, Filter[] filters) {
    Dataset<Row> rows = context.read().format("cleave").schema(schema).options(options).load();
    for (Filter filter : filters) rows = rows.where(condition(filter));
    Column[] columns = Arrays.stream(names).map(CleaveRelation::column).toArray(Column[] ::new);
    return (RDD<Row>) (RDD<?>) rows.select(columns).queryExecution().toRdd();
  }

  @Override
  public void insert(Dataset<Row> rows, boolean overwrites) {
    new CleaveTable(options, schema, new Transform[0])
        .insert(rows.toDF(schema.fieldNames()), overwrites);
  }

  /** The filters that commonly choose folders. Spark applies all of them again. */
  private static Column condition(Filter filter) {
    String[] names = filter.references();
    if (names.length != 1 || !names[0].matches("\\w+"))
      return functions.lit(true);
    Column column = column(names[0]);
    if (filter instanceof EqualTo)
      return column.equalTo(((EqualTo) filter).value());
    if (filter instanceof In)
      return column.isin(((In) filter).values());
    if (filter instanceof GreaterThan)
      return column.gt(((GreaterThan) filter).value());
    if (filter instanceof GreaterThanOrEqual)
      return column.geq(((GreaterThanOrEqual) filter).value());
    if (filter instanceof LessThan)
      return column.lt(((LessThan) filter).value());
    if (filter instanceof LessThanOrEqual)
      return column.leq(((LessThanOrEqual) filter).value());
    return functions.lit(true);
  }
}
