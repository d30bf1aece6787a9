import java.io.*;
import java.sql.*;

/** Fetch URL: runs each line of its input as a query, reads every value, and prints the number of rows. */
public class Fetch {
  public static void main(String[] arguments) throws Exception {
    String url = arguments[0];
    try (Connection connection = DriverManager.getConnection(url, "ann", "");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in))) {
      // pgJDBC heeds the fetch size only inside a transaction.
      connection.setAutoCommit(!url.contains("postgresql"));
      for (String sql; (sql = input.readLine()) != null; ) System.out.println(fetch(connection, sql));
    }
  }

  private static long fetch(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.setFetchSize(10_000);
      ResultSet rows = statement.executeQuery(sql);
      int width = rows.getMetaData().getColumnCount();
      long count = 0;
      for (; rows.next(); count++) {
        for (int column = 1; column <= width; column++) rows.getObject(column);
      }
      return count;
    }
  }
}
