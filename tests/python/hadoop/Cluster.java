import java.io.File;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.MiniDFSCluster;

/** Serves HDFS from the current folder, with WebHDFS on the given port, until it is killed. */
public class Cluster {
  public static void main(String[] arguments) throws Exception {
    Configuration settings = new Configuration();
    settings.set("dfs.permissions.enabled", "false");
    new MiniDFSCluster.Builder(settings, new File("data").getAbsoluteFile())
        .nameNodeHttpPort(Integer.parseInt(arguments[0]))
        .build()
        .waitActive();
    new File("ready").createNewFile();
    Thread.sleep(Long.MAX_VALUE);
  }
}
