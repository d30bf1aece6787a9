import java.io.*;
import java.lang.reflect.*;
import java.nio.charset.StandardCharsets;
import java.security.PrivilegedExceptionAction;
import java.sql.*;
import java.util.*;
import java.util.stream.Collectors;
import javax.security.auth.Subject;

/** Drives whichever JDBC driver is on the class path. It reads commands with tabs in them, and answers each in JSON. */
public class Probe {
  private final Subject subject = new Subject();
  private Connection connection;

  public static void main(String[] arguments) throws Exception {
    PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    System.setOut(System.err);
    Probe probe = new Probe();
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = in.readLine()) != null; ) {
      String[] words = line.split("\t", -1);
      PrivilegedExceptionAction<Object> command = () -> probe.run(words[0], Arrays.copyOfRange(words, 1, words.length));
      try {
        out.println("{\"answer\":" + json(Subject.doAs(probe.subject, command)) + "}");
      } catch (Exception wrapped) {
        Throwable failure = wrapped.getCause() == null ? wrapped : wrapped.getCause();
        if (failure instanceof InvocationTargetException) failure = failure.getCause();
        String state = failure instanceof SQLException sql ? sql.getSQLState() : null;
        out.println("{\"error\":" + json(failure.toString()) + ",\"state\":" + json(state) + "}");
      }
    }
  }

  private Object run(String command, String[] words) throws Exception {
    switch (command) {
      case "kinit":
        var module = new com.sun.security.auth.module.Krb5LoginModule();
        subject.getPrincipals().clear();
        subject.getPrivateCredentials().clear();
        module.initialize(
            subject, null, Map.of(), Map.of("useKeyTab", "true", "principal", words[0], "keyTab", words[1]));
        return module.login() && module.commit();
      case "connect":
        try {
          if (connection != null) connection.close();
        } catch (SQLException serverHasStopped) {
          connection = null;
        }
        connection = DriverManager.getConnection(words[0], words[1], words[2]);
        return connection.isValid(30);
      case "describe":
        return describe(words[0], Arrays.copyOfRange(words, 1, words.length));
      case "prepared":
        return prepared(words[0]);
      case "interleave":
        return interleave(words[0]);
      default:
        return execute(command, words[0]);
    }
  }

  /** Calls a method of DatabaseMetaData. An empty word is null. */
  private Object describe(String name, String[] words) throws Exception {
    Method method =
        Arrays.stream(DatabaseMetaData.class.getMethods())
            .filter(each -> each.getName().equals(name) && each.getParameterCount() == words.length)
            .findFirst()
            .orElseThrow();
    Object[] values = new Object[words.length];
    for (int at = 0; at < words.length; at++) {
      if (!words[at].isEmpty()) values[at] = method.getParameterTypes()[at].isArray() ? words[at].split(",") : words[at];
    }
    Object result = method.invoke(connection.getMetaData(), values);
    return result instanceof ResultSet rows ? table(rows) : result;
  }

  private Object execute(String how, String sql) throws Exception {
    try (Statement statement = connection.createStatement()) {
      if (how.equals("timeout")) statement.setQueryTimeout(1);
      Timer timer = new Timer(true);
      if (how.equals("cancel")) timer.schedule(cancelling(statement), 500, 500);
      try {
        return statement.execute(sql) ? table(statement.getResultSet()) : statement.getUpdateCount();
      } finally {
        timer.cancel();
      }
    }
  }

  static TimerTask cancelling(Statement statement) {
    return new TimerTask() {
      public void run() {
        try {
          if (canBeCancelled(statement)) statement.cancel();
        } catch (SQLException | ReflectiveOperationException failure) {
          failure.printStackTrace();
        }
      }
    };
  }

  /** Hive's driver loses a cancel that comes before the statement has its handle, and ignores all later ones. */
  private static boolean canBeCancelled(Statement statement) throws ReflectiveOperationException {
    Class<?> kind = statement.getClass();
    return !kind.getSimpleName().equals("HiveStatement") || kind.getMethod("getYarnATSGuid").invoke(statement) != null;
  }

  /** Often enough for pgJDBC to turn to a named statement and binary values. */
  private Object prepared(String sql) throws SQLException {
    List<Object> results = new ArrayList<>();
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int round = 0; round < 8; round++) {
        statement.setLong(1, 9007199254740993L);
        statement.setString(2, "it's \\ a \"text\"; \u00e9");
        statement.setBigDecimal(3, new java.math.BigDecimal("-12345.678"));
        statement.setDate(4, java.sql.Date.valueOf("2031-04-09"));
        statement.setTimestamp(5, Timestamp.valueOf("2031-04-09 07:05:00.25"));
        results.add(table(statement.executeQuery()));
      }
    }
    return results;
  }

  /** Reads two results of one connection by turns, and sums the first column of each. */
  private Object interleave(String sql) throws SQLException {
    connection.setAutoCommit(false);
    long[] sums = new long[2];
    try (Statement first = connection.createStatement(); Statement second = connection.createStatement()) {
      first.setFetchSize(700);
      second.setFetchSize(1100);
      ResultSet[] results = {first.executeQuery(sql), second.executeQuery(sql)};
      while (results[0].next() & results[1].next()) {
        for (int at = 0; at < 2; at++) sums[at] += results[at].getLong(1);
      }
    }
    connection.setAutoCommit(true);
    return List.of(sums[0], sums[1]);
  }

  /** The names, then the types, then the rows. */
  private static Object table(ResultSet rows) throws SQLException {
    ResultSetMetaData columns = rows.getMetaData();
    List<List<Object>> table = new ArrayList<>(List.of(new ArrayList<>(), new ArrayList<>()));
    for (int at = 1; at <= columns.getColumnCount(); at++) {
      table.get(0).add(columns.getColumnName(at));
      table.get(1).add(columns.getColumnTypeName(at));
    }
    while (rows.next()) {
      List<Object> row = new ArrayList<>();
      for (int at = 1; at <= columns.getColumnCount(); at++) row.add(rows.getObject(at));
      table.add(row);
    }
    rows.close();
    return table;
  }

  private static String json(Object value) {
    if (value == null) return "null";
    if (value instanceof List<?> list) return list.stream().map(Probe::json).collect(Collectors.joining(",", "[", "]"));
    String text = value instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : value.toString();
    return text.chars().mapToObj(c -> String.format("\\u%04x", c)).collect(Collectors.joining("", "\"", "\""));
  }
}
