import java.io.File;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.MiniDFSCluster;

/** Serves HDFS from the current folder, on the given HTTP and RPC ports, until it is killed. */
public class Cluster {
  public static void main(String[] arguments) throws Exception {
    Configuration settings = new Configuration();
    settings.set("dfs.permissions.enabled", "false");
    new MiniDFSCluster.Builder(settings, new File("data").getAbsoluteFile())
        .nameNodeHttpPort(Integer.parseInt(arguments[0]))
        .nameNodePort(Integer.parseInt(arguments[1]))
        .build()
        .waitActive();
    new File("ready").createNewFile();
    Thread.sleep(Long.MAX_VALUE);
  }
}
