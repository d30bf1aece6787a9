import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.concurrent.ForkJoinPool;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;
import org.apache.hadoop.hdfs.server.namenode.EditLogFileOutputStream;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * Runs HDFS in one process: a data node, and the name service `lake` with an active and a standby name node.
 * Usage: Cluster RPC0 WEB0 RPC1 WEB1. It obeys each line of standard input with Hadoop's own client, and prints "Done."
 */
public final class Cluster {
  private static final FsPermission OPEN = new FsPermission((short) 0777);

  public static void main(String[] args) throws Exception {
    var conf = new HdfsConfiguration();
    UserGroupInformation.setConfiguration(conf);
    EditLogFileOutputStream.setShouldSkipFsyncForTesting(true);
    var service = new MiniDFSNNTopology.NSConf("lake");
    for (int node = 0; node < 2; node++) {
      service.addNN(new MiniDFSNNTopology.NNConf("nn" + node)
          .setIpcPort(Integer.parseInt(args[2 * node])).setHttpPort(Integer.parseInt(args[2 * node + 1])));
    }
    var cluster = new MiniDFSCluster.Builder(conf).nnTopology(new MiniDFSNNTopology().addNameservice(service)).build();
    cluster.transitionToActive(0);
    cluster.waitActive(0);
    FileSystem files = cluster.getFileSystem(0);
    files.setPermission(new Path("/"), OPEN);
    System.out.println("Done.");
    var commands = new BufferedReader(new InputStreamReader(System.in));
    try {
      for (String line; (line = commands.readLine()) != null; System.out.println("Done.")) {
        String[] words = line.split("\t");
        switch (words[0]) {
          case "activate" -> {
            int node = Integer.parseInt(words[1]);
            cluster.transitionToStandby(1 - node);
            cluster.transitionToActive(node);
            files = cluster.getFileSystem(node);
          }
          case "upload" -> upload(files, Paths.get(words[1]), words[2]);
          case "download" -> {
            if (files.exists(new Path(words[1]))) {
              files.copyToLocalFile(false, new Path(words[1]), new Path(words[2]), true);
            }
          }
          case "reserve" -> {
            files.mkdirs(new Path(words[1]));
            files.setOwner(new Path(words[1]), words[2], null);
            files.setPermission(new Path(words[1]), new FsPermission((short) 0700));
          }
          default -> throw new IllegalArgumentException(line);
        }
      }
    } catch (Exception failure) {
      failure.printStackTrace();
    }
    Runtime.getRuntime().halt(0);
  }

  /** What it makes is open to all. */
  private static void upload(FileSystem files, java.nio.file.Path from, String to) throws Exception {
    var sources = Files.walk(from).filter(Files::isRegularFile).toList();
    for (var folder : Files.walk(from).filter(Files::isDirectory).toList()) {
      FileSystem.mkdirs(files, new Path(to + "/" + from.relativize(folder)), OPEN);
    }
    new ForkJoinPool(8).submit(() -> sources.parallelStream().forEach(source -> {
      try (var out = files.create(new Path(to + "/" + from.relativize(source)))) {
        Files.copy(source, out);
      } catch (IOException failure) {
        throw new UncheckedIOException(failure);
      }
    })).get();
  }
}
