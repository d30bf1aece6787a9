import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.sql.Timestamp;
import java.util.GregorianCalendar;
import java.util.TimeZone;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.hive.common.type.HiveDecimal;
import org.apache.hadoop.hive.ql.exec.vector.*;
import org.apache.orc.OrcFile;
import org.apache.orc.TypeDescription;
import org.apache.orc.Writer;

/**
 * Writes files with Java's ORC library as Hive 2 and Spark do, in the JVM's time zone and Java's hybrid calendar. Each
 * file is a line with its path, schema, zone and settings, then a line for each row, then an empty line. Tabs separate.
 */
public class WriteOrcFiles {
  public static void main(String[] arguments) throws Exception {
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = in.readLine()) != null; ) {
      String[] head = line.split("\t");
      TimeZone.setDefault(TimeZone.getTimeZone(head[2]));
      var settings = new Configuration(false);
      for (int i = 3; i < head.length; i++) settings.set(head[i].split("=")[0], head[i].split("=")[1]);
      var files = new RawLocalFileSystem();
      files.initialize(files.getUri(), settings);
      var schema = TypeDescription.fromString(head[1]);
      var options = OrcFile.writerOptions(settings).setSchema(schema).fileSystem(files);
      try (Writer writer = OrcFile.createWriter(new Path(head[0]), options)) {
        VectorizedRowBatch batch = schema.createRowBatch();
        while (!(line = in.readLine()).isEmpty()) {
          String[] cells = line.split("\t", -1);
          for (int i = 0; i < cells.length; i++) set(batch.cols[i], batch.size, cells[i]);
          if (++batch.size < batch.getMaxSize()) continue;
          writer.addRowBatch(batch);
          batch.reset();
        }
        writer.addRowBatch(batch);
      }
    }
  }

  static void set(ColumnVector column, int row, String text) {
    if (text.equals("NULL")) {
      column.noNulls = false;
      column.isNull[row] = true;
    } else if (column instanceof DateColumnVector days) {
      var calendar = new GregorianCalendar(TimeZone.getTimeZone("UTC"));
      String[] parts = text.split("-");
      calendar.clear();
      calendar.set(Integer.parseInt(parts[0]), Integer.parseInt(parts[1]) - 1, Integer.parseInt(parts[2]));
      days.vector[row] = calendar.getTimeInMillis() / 86_400_000;
    } else if (column instanceof TimestampColumnVector times) {
      times.set(row, Timestamp.valueOf(text));
    } else if (column instanceof DecimalColumnVector decimals) {
      decimals.set(row, HiveDecimal.create(text));
    } else if (column instanceof BytesColumnVector texts) {
      texts.setVal(row, text.getBytes(StandardCharsets.UTF_8));
    } else if (column instanceof DoubleColumnVector reals) {
      reals.vector[row] = Double.parseDouble(text);
    } else {
      ((LongColumnVector) column).vector[row] = Long.parseLong(text);
    }
  }
}
