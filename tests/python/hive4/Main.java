import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStoreClient;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.ql.DriverFactory;
import org.apache.hadoop.hive.ql.IDriver;
import org.apache.hadoop.hive.ql.metadata.Hive;
import org.apache.hadoop.hive.ql.metadata.Table;
import org.apache.hadoop.hive.ql.session.SessionState;

/** Hive 4's embedded driver, which opens no port. */
public class Main extends Shell {
  private final HiveConf settings = new HiveConf();

  @Override
  List<String> rows(String statement) throws Exception {
    if (SessionState.get() == null)
      SessionState.start(settings);
    List<String> rows = new ArrayList<>();
    if (statement.startsWith("SET ")) {
      String[] pair = statement.substring("SET ".length()).split("=", 2);
      settings.set(pair[0], pair[1]);
      return rows;
    }
    if (statement.startsWith("TRANSACTIONAL ")) {
      createTransactional(statement.split(" ")[1], statement.split(" ")[2]);
      return rows;
    }
    try (IDriver driver = DriverFactory.newDriver(settings)) {
      driver.run(statement);
      while (driver.getResults(rows)) {
      }
      return rows;
    }
  }

  /** SQL could do this only with a transaction manager, whose tables this Metastore lacks. */
  private void createTransactional(String name, String kind) throws Exception {
    Hive hive = Hive.get(settings);
    Table table = hive.newTable(name);
    table.setFields(Arrays.asList(new FieldSchema("id", "int", "")));
    table.setInputFormatClass("org.apache.hadoop.hive.ql.io.orc.OrcInputFormat");
    table.setOutputFormatClass("org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat");
    table.setProperty("transactional", "true");
    table.setProperty("transactional_properties", kind);
    HiveMetaStoreClient.setProcessorCapabilities(
        new String[] {"HIVEFULLACIDWRITE", "HIVEMANAGEDINSERTWRITE"});
    try {
      hive.getMSC().createTable(table.getTTable());
    } finally {
      HiveMetaStoreClient.setProcessorCapabilities(null);
    }
  }

  public static void main(String[] arguments) throws Exception {
    new Main().serve(arguments[0]);
  }
}
