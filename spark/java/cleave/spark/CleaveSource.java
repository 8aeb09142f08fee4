package cleave.spark;

import java.util.HashMap;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableProvider;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.sources.BaseRelation;
import org.apache.spark.sql.sources.CreatableRelationProvider;
import org.apache.spark.sql.sources.DataSourceRegister;
import org.apache.spark.sql.sources.RelationProvider;
import org.apache.spark.sql.sources.SchemaRelationProvider;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * The format "cleave". Reading uses Spark's second source API. Only the first has save modes for a
 * path, and in Spark 3.5 only the first can stand behind a table in the catalog.
 */
public final class CleaveSource implements DataSourceRegister, TableProvider, RelationProvider,
                                           SchemaRelationProvider, CreatableRelationProvider {
  /** Spark asks for the schema and then for the table, and one pass should serve both. */
  private CleaveTable inferred;

  @Override
  public String shortName() {
    return "cleave";
  }

  @Override
  public boolean supportsExternalMetadata() {
    return true;
  }

  @Override
  public StructType inferSchema(CaseInsensitiveStringMap options) {
    inferred = new CleaveTable(options.asCaseSensitiveMap(), null, new Transform[0]);
    return inferred.schema();
  }

  @Override
  public Table getTable(StructType schema, Transform[] partitioning, Map<String, String> options) {
    if (inferred != null && inferred.schema() == schema)
      return inferred;
    return new CleaveTable(options, schema.asNullable(), partitioning);
  }

  @Override
  public BaseRelation createRelation(
      SQLContext context, scala.collection.immutable.Map<String, String> options) {
    StructType schema = inferSchema(new CaseInsensitiveStringMap(toJava(options)));
    return createRelation(context, options, schema);
  }

  @Override
  public BaseRelation createRelation(SQLContext context,
      scala.collection.immutable.Map<String, String> options, StructType schema) {
    return new CleaveRelation(context, toJava(options), schema);
  }

  @Override
  public BaseRelation createRelation(SQLContext context, SaveMode mode,
      scala.collection.immutable.Map<String, String> options, Dataset<Row> rows) {
    new WriteJob(rows, toJava(options)).run(mode);
    return createRelation(context, options, rows.schema());
  }

  // Scala's own converters differ between 2.12 and 2.13.
  private static Map<String, String> toJava(scala.collection.Map<String, String> options) {
    Map<String, String> copy = new HashMap<>();
    scala.collection.Iterator<String> names = options.keysIterator();
    while (names.hasNext()) {
      String name = names.next();
      if (options.apply(name) != null)
        copy.put(name, options.apply(name));
    }
    return copy;
  }
}
