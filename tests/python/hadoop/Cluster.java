import java.io.File;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.http.server.HttpFSServerWebServer;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.authorize.ProxyUsers;

/**
 * Serves HDFS from the current folder, on the given WebHDFS, RPC and HttpFS ports, until it is
 * killed. The user tester is in the group audit.
 */
public class Cluster {
  public static void main(String[] arguments) throws Exception {
    String user = System.getProperty("user.name");
    Configuration settings = new Configuration();
    settings.set("hadoop.proxyuser." + user + ".hosts", "127.0.0.1");
    settings.set("hadoop.proxyuser." + user + ".groups", "*");
    MiniDFSCluster cluster =
        new MiniDFSCluster.Builder(settings, new File("data").getAbsoluteFile())
            .nameNodeHttpPort(Integer.parseInt(arguments[0]))
            .nameNodePort(Integer.parseInt(arguments[1]))
            .build();
    cluster.waitActive();
    var top = new org.apache.hadoop.fs.Path("/");
    cluster.getFileSystem().setPermission(top, new FsPermission("777"));
    startGateway(cluster, arguments[2]);
    ProxyUsers.refreshSuperUserGroupsConfiguration(settings);
    UserGroupInformation.createUserForTesting("tester", new String[] {"audit"});
    new File("ready").createNewFile();
    Thread.sleep(Long.MAX_VALUE);
  }

  private static void startGateway(MiniDFSCluster cluster, String port) throws Exception {
    Path folder = Files.createDirectory(Path.of("httpfs").toAbsolutePath());
    for (String kind : new String[] {"home", "config", "log", "temp"}) {
      System.setProperty("httpfs." + kind + ".dir", folder.toString());
    }
    Configuration client = new Configuration(false);
    client.set("fs.defaultFS", cluster.getURI().toString());
    try (Writer file = Files.newBufferedWriter(folder.resolve("core-site.xml"))) {
      client.writeXml(file);
    }
    Files.writeString(folder.resolve("httpfs-signature.secret"), "for tests");
    Configuration server = new Configuration();
    server.set("httpfs.http.hostname", "127.0.0.1");
    server.set("httpfs.http.port", port);
    // Its main method would take these from the class path.
    var make = HttpFSServerWebServer.class.getDeclaredConstructors()[0];
    make.setAccessible(true);
    ((HttpFSServerWebServer) make.newInstance(server, server)).start();
  }
}
