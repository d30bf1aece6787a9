import java.sql.*;
import java.util.*;
import java.util.concurrent.*;

/** The server's benchmark: Load MODE NUMBER URL... It prints times in milliseconds, and fails on a wrong answer. */
public class Load {
  /** In the table `counted`, each of 8 partitions has this many records, whose `n` says where they lie. */
  private static final int OFFSETS = 250_000;

  private static final Map<String, List<Double>> times = new TreeMap<>();
  private static final ScheduledExecutorService timer = Executors.newScheduledThreadPool(8);

  private interface Step {
    void run() throws Exception;
  }

  public static void main(String[] arguments) {
    int number = Integer.parseInt(arguments[1]);
    List<String> urls = List.of(arguments).subList(2, arguments.length);
    try {
      switch (arguments[0]) {
        case "idle" -> idle(urls.get(0), number);
        case "fetch" -> fetch(urls.get(0), number);
        default -> crowd(urls, number);
      }
    } catch (Exception failure) {
      failure.printStackTrace();
      System.exit(1);
    }
    times.forEach(
        (name, all) -> {
          Collections.sort(all);
          System.out.printf(
              Locale.ROOT, "%s\t%d\t%.3f\t%.2f%n", name, all.size(), all.get(all.size() / 2), all.get(all.size() * 99 / 100));
        });
    System.exit(0);
  }

  private static void idle(String url, int rounds) throws Exception {
    Random random = new Random(1);
    String lookUp = "SELECT `__offset`, %s FROM events WHERE `__partition` = ? AND `__offset` = ?";
    try (Connection connection = DriverManager.getConnection(url, "ann", "");
        PreparedStatement one = connection.prepareStatement("SELECT 1");
        PreparedStatement page = connection.prepareStatement(lookUp.formatted("page"));
        PreparedStatement all = connection.prepareStatement(lookUp.formatted("*"))) {
      for (int round = -rounds; round < rounds; round++) {
        if (round == 0) times.clear();
        timed("SELECT 1", () -> expect(one.executeQuery(), "SELECT 1", 1));
        for (PreparedStatement statement : List.of(page, all)) {
          long offset = random.nextInt(OFFSETS / 10);
          statement.setInt(1, random.nextInt(8));
          statement.setLong(2, offset);
          timed(statement == page ? "look-up page" : "look-up *", () -> expect(statement.executeQuery(), lookUp, offset));
        }
      }
    }
  }

  /** It stops for 10 seconds at the first row and at the millionth. */
  private static void fetch(String url, int expected) throws Exception {
    try (Connection connection = DriverManager.getConnection(url, "ann", "");
        Statement statement = connection.createStatement()) {
      connection.setAutoCommit(!url.contains("postgresql"));
      statement.setFetchSize(10_000);
      timed(
          "fetch",
          () -> {
            ResultSet rows = statement.executeQuery("SELECT * FROM events");
            int count = 0;
            for (; rows.next(); count++) {
              if (count == 0 || count == 1_000_000) Thread.sleep(10_000);
            }
            if (count != expected) throw new IllegalStateException(count + " rows came");
          });
    }
  }

  private static void crowd(List<String> urls, int seconds) throws Exception {
    long end = System.nanoTime() + TimeUnit.SECONDS.toNanos(seconds);
    List<Callable<Void>> clients = new ArrayList<>();
    for (int client = 0; client < 100; client++) {
      Random random = new Random(client);
      String url = urls.get(client % urls.size());
      clients.add(
          () -> {
            while (System.nanoTime() < end) visit(url, random, end);
            return null;
          });
    }
    for (Future<Void> client : Executors.newCachedThreadPool().invokeAll(clients)) client.get();
  }

  /** One connection's statements, with a pause of up to a second before each. */
  private static void visit(String url, Random random, long end) throws Exception {
    try (Connection connection = DriverManager.getConnection(url, "user" + random.nextInt(20), "")) {
      for (int step = 0; step < 50 && System.nanoTime() < end; step++) {
        Thread.sleep(random.nextInt(1000));
        int kind = random.nextInt(100), partition = random.nextInt(8), offset = random.nextInt(OFFSETS / 2);
        long first = (long) partition * OFFSETS + offset, count = OFFSETS / 2;
        String where = " FROM counted WHERE `__partition` = " + partition + " AND `__offset` ";
        if (kind < 89) {
          timed("look-up", () -> expect(connection, "SELECT n" + where + "= " + offset, first));
        } else if (kind < 99) {
          String sql = "SELECT sum(n)" + where + "BETWEEN " + offset + " AND " + (offset + count - 1);
          timed("scan", () -> expect(connection, sql, first * count + count * (count - 1) / 2));
        } else {
          timed("cancel", () -> cancel(connection));
        }
      }
    }
  }

  private static void expect(Connection connection, String sql, long value) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      expect(statement.executeQuery(sql), sql, value);
    }
  }

  private static void expect(ResultSet rows, String sql, long value) throws SQLException {
    try (rows) {
      if (!rows.next() || rows.getLong(1) != value || rows.next()) throw new IllegalStateException("wrong: " + sql);
    }
  }

  /** After 100 milliseconds. */
  private static void cancel(Connection connection) throws Exception {
    try (Statement statement = connection.createStatement()) {
      Future<?> cancelling = timer.scheduleWithFixedDelay(Probe.cancelling(statement), 100, 100, TimeUnit.MILLISECONDS);
      try {
        statement.executeQuery("SELECT max(a.n ^ b.n) FROM counted a, counted b").next();
        throw new IllegalStateException("a query outlived its cancelling");
      } catch (SQLException failure) {
        if (!failure.getMessage().contains("cancelled")) throw failure;
      } finally {
        cancelling.cancel(false);
      }
    }
  }

  private static void timed(String name, Step step) throws Exception {
    long began = System.nanoTime();
    step.run();
    double milliseconds = (System.nanoTime() - began) / 1e6;
    synchronized (times) {
      times.computeIfAbsent(name, key -> new ArrayList<>()).add(milliseconds);
    }
  }
}
