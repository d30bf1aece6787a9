import java.net.InetSocketAddress;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.api.ThriftHiveMetastore;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;

/** Serves the metastore of Hive 2 or 3 on loopback, which their own main classes cannot. Usage: OldMetastore PORT. */
public final class OldMetastore {
  public static void main(String[] args) throws Exception {
    // The tables for locks are not among those that the metastore makes by itself.
    if (Boolean.getBoolean("locks")) {
      var settings = Class.forName("org.apache.hadoop.hive.conf.HiveConf");
      var tables = Class.forName("org.apache.hadoop.hive.metastore.txn.TxnDbUtil");
      tables.getMethod("prepDb", settings).invoke(null, settings.getConstructor().newInstance());
    }
    var calls = new ThriftHiveMetastore.Processor<>(new HiveMetaStore.HMSHandler("tests"));
    var socket = new TServerSocket(new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0])));
    new TThreadPoolServer(new TThreadPoolServer.Args(socket).processor(calls)).serve();
  }
}
