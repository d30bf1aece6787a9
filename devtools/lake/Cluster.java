import java.io.BufferedReader;
import java.io.InputStreamReader;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * Runs HDFS in one process: a data node, and the name service `lake` with an active and a standby name node.
 * Usage: Cluster RPC0 WEB0 RPC1 WEB1. Each line on standard input names the node to make active.
 */
public final class Cluster {
  public static void main(String[] args) throws Exception {
    var conf = new HdfsConfiguration();
    UserGroupInformation.setConfiguration(conf);
    var service = new MiniDFSNNTopology.NSConf("lake");
    for (int node = 0; node < 2; node++) {
      service.addNN(new MiniDFSNNTopology.NNConf("nn" + node)
          .setIpcPort(Integer.parseInt(args[2 * node])).setHttpPort(Integer.parseInt(args[2 * node + 1])));
    }
    var cluster = new MiniDFSCluster.Builder(conf).nnTopology(new MiniDFSNNTopology().addNameservice(service)).build();
    cluster.transitionToActive(0);
    cluster.waitActive(0);
    cluster.getFileSystem(0).setPermission(new Path("/"), new FsPermission((short) 0777));
    var commands = new BufferedReader(new InputStreamReader(System.in));
    for (String line = "0"; line != null; line = commands.readLine()) {
      int node = Integer.parseInt(line);
      cluster.transitionToStandby(1 - node);
      cluster.transitionToActive(node);
      System.out.println("The active node is " + node);
    }
    Runtime.getRuntime().halt(0);
  }
}
