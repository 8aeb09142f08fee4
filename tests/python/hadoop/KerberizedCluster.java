import java.io.File;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivilegedExceptionAction;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.http.server.HttpFSServerWebServer;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.authorize.ProxyUsers;

/**
 * Serves HDFS with Kerberos from the current folder, until it is killed. The clients' settings are
 * in the folder conf. The arguments are a keytab, the RPC and WebHDFS ports of the standby name
 * node, those of the active one, and the port of HttpFS. The file token gets a delegation token of
 * the user tester.
 */
public class KerberizedCluster {
  private static final String HDFS = "hdfs/localhost@CLEAVE.TEST";
  private static final String HTTP = "HTTP/localhost@CLEAVE.TEST";

  public static void main(String[] arguments) throws Exception {
    String keytab = arguments[0];
    Path secret = Files.writeString(Path.of("secret").toAbsolutePath(), "for tests");
    Configuration settings = new Configuration();
    settings.addResource(new File("conf/core-site.xml").toURI().toURL());
    settings.addResource(new File("conf/hdfs-site.xml").toURI().toURL());
    for (String part : new String[] {"namenode", "datanode"}) {
      settings.set("dfs." + part + ".keytab.file", keytab);
    }
    settings.set("dfs.web.authentication.kerberos.principal", HTTP);
    settings.set("dfs.web.authentication.kerberos.keytab", keytab);
    askForKerberos(settings, "hadoop.http.authentication.", keytab, secret);
    settings.set("dfs.block.access.token.enable", "true");
    settings.set("ignore.secure.ports.for.testing", "true"); // Or it would demand HTTPS.
    for (String user : new String[] {"hdfs", "hive"}) {
      settings.set("hadoop.proxyuser." + user + ".hosts", "127.0.0.1");
      settings.set("hadoop.proxyuser." + user + ".users", "*");
    }
    UserGroupInformation.setConfiguration(settings);

    var nodes = new MiniDFSNNTopology.NSConf(settings.get("dfs.nameservices"));
    for (int node = 0; node < 2; node++) {
      nodes.addNN(new MiniDFSNNTopology.NNConf("nn" + node)
              .setIpcPort(Integer.parseInt(arguments[1 + 2 * node]))
              .setHttpPort(Integer.parseInt(arguments[2 + 2 * node])));
    }
    MiniDFSCluster cluster =
        new MiniDFSCluster.Builder(settings, new File("data").getAbsoluteFile())
            .nnTopology(new MiniDFSNNTopology().addNameservice(nodes))
            .build();
    cluster.transitionToActive(1);
    cluster.waitActive();
    var top = new org.apache.hadoop.fs.Path("/");
    cluster.getFileSystem(1).setPermission(top, new FsPermission("777"));
    var tester =
        UserGroupInformation.createProxyUser("tester", UserGroupInformation.getLoginUser());
    PrivilegedExceptionAction<String> fetch =
        () -> cluster.getFileSystem(1).getDelegationToken("tester").encodeToUrlString();
    Files.writeString(Path.of("token"), tester.doAs(fetch));
    startGateway(keytab, secret, arguments[5]);
    ProxyUsers.refreshSuperUserGroupsConfiguration(settings); // HttpFS has replaced them.
    new File("ready").createNewFile();
    Thread.sleep(Long.MAX_VALUE);
  }

  private static void askForKerberos(
      Configuration settings, String prefix, String keytab, Path secret) {
    settings.set(prefix + "type", "kerberos");
    settings.set(prefix + "kerberos.principal", HTTP);
    settings.set(prefix + "kerberos.keytab", keytab);
    settings.set(prefix + "signature.secret.file", secret.toString());
  }

  private static void startGateway(String keytab, Path secret, String port) throws Exception {
    Path folder = Files.createDirectory(Path.of("httpfs").toAbsolutePath());
    for (String kind : new String[] {"home", "config", "log", "temp"}) {
      System.setProperty("httpfs." + kind + ".dir", folder.toString());
    }
    Configuration site = new Configuration(false);
    askForKerberos(site, "httpfs.authentication.", keytab, secret);
    askForKerberos(site, "hadoop.http.authentication.", keytab, secret);
    site.set("httpfs.hadoop.config.dir", new File("conf").getAbsolutePath());
    site.set("httpfs.hadoop.authentication.type", "kerberos");
    site.set("httpfs.hadoop.authentication.kerberos.principal", HDFS);
    site.set("httpfs.hadoop.authentication.kerberos.keytab", keytab);
    try (Writer file = Files.newBufferedWriter(folder.resolve("httpfs-site.xml"))) {
      site.writeXml(file);
    }
    Configuration server = new Configuration();
    server.set("httpfs.http.hostname", "127.0.0.1");
    server.set("httpfs.http.port", port);
    // Its main method would take these from the class path.
    var make = HttpFSServerWebServer.class.getDeclaredConstructors()[0];
    make.setAccessible(true);
    ((HttpFSServerWebServer) make.newInstance(server, server)).start();
  }
}
