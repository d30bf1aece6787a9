import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.util.ReflectionUtils;

/**
 * Writes SequenceFiles with Hadoop's own writer. Each five arguments are: the new file, a file of values that each end
 * in a NUL, the values' class, the type of compression, and the codec's class.
 */
public final class WriteSequenceFiles {
  public static void main(String[] arguments) throws Exception {
    var settings = new Configuration();
    settings.setInt("io.seqfile.compress.blocksize", 20_000);
    var files = FileSystem.getLocal(settings).getRawFileSystem();
    var metadata = new SequenceFile.Metadata();
    metadata.set(new Text("made by"), new Text("a test"));
    for (int at = 0; at < arguments.length; at += 5) {
      var type = Class.forName("org.apache.hadoop.io." + arguments[at + 2]);
      var codec = Class.forName("org.apache.hadoop.io.compress." + arguments[at + 4]);
      try (var out = files.create(new Path(arguments[at]));
          var writer = SequenceFile.createWriter(settings, SequenceFile.Writer.stream(out),
              SequenceFile.Writer.keyClass(LongWritable.class), SequenceFile.Writer.valueClass(type),
              SequenceFile.Writer.metadata(metadata),
              SequenceFile.Writer.compression(SequenceFile.CompressionType.valueOf(arguments[at + 3]),
                  (CompressionCodec) ReflectionUtils.newInstance(codec, settings)))) {
        var values = Files.readString(Paths.get(arguments[at + 1]), StandardCharsets.ISO_8859_1).split("\0", -1);
        for (int row = 0; row < values.length - 1; row++) {
          byte[] bytes = values[row].getBytes(StandardCharsets.ISO_8859_1);
          Writable value = type == Text.class ? new Text(bytes)
              : type == BytesWritable.class ? new BytesWritable(bytes) : new IntWritable(row);
          writer.append(new LongWritable(row), value);
        }
      }
    }
  }
}
