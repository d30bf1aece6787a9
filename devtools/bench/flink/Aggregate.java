// Flink's answer to a query on two of the workload's fields: Aggregate.java BROKERS TOPIC QUERY THREADS
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;

public class Aggregate {
  public static void main(String[] arguments) {
    TableEnvironment flink = TableEnvironment.create(Configuration.fromMap(Map.of(
        "execution.runtime-mode", "batch",
        "parallelism.default", arguments[3],
        "pipeline.object-reuse", "true",
        "taskmanager.numberOfTaskSlots", arguments[3],
        "jobmanager.bind-host", "127.0.0.1",
        "taskmanager.bind-host", "127.0.0.1",
        "rest.bind-address", "127.0.0.1")));
    flink.executeSql("""
        CREATE TABLE events (country STRING, added BIGINT) WITH (
          'connector' = 'kafka', 'properties.bootstrap.servers' = '%s', 'topic' = '%s', 'format' = 'json',
          'scan.startup.mode' = 'earliest-offset', 'scan.bounded.mode' = 'latest-offset',
          'properties.max.poll.records' = '20000', 'properties.max.partition.fetch.bytes' = '4194304',
          'properties.receive.buffer.bytes' = '-1')""".formatted(arguments[0], arguments[1]));
    flink.executeSql(arguments[2]).collect()
        .forEachRemaining(row -> System.out.println(row.getField(0) + "\t" + row.getField(1)));
    System.exit(0);
  }
}
