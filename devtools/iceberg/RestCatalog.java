import java.io.File;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.net.InetSocketAddress;
import java.util.Map;
import org.apache.iceberg.Files;
import org.apache.iceberg.inmemory.InMemoryCatalog;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.ee10.servlet.ServletHolder;
import org.eclipse.jetty.http.UriCompliance;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.Server;

/** Serves Iceberg's own REST catalog on loopback. Its arguments are the port and the warehouse. */
public class RestCatalog {
  /** A table in S3 has its metadata files in the working folder, since clients get the metadata from the catalog. */
  static class LocalFiles implements FileIO {
    static File file(String location) {
      return new File(location.replaceFirst("^file:(//)?", "").replaceFirst("^s3a?://", "s3/")).getAbsoluteFile();
    }

    /** The same file, which gives its location as the table spells it. */
    static <T> T at(String location, Class<T> type, T local) {
      InvocationHandler calls = (self, method, arguments) -> {
        try {
          return method.getName().equals("location") ? location : method.invoke(local, arguments);
        } catch (InvocationTargetException failure) {
          throw failure.getCause();
        }
      };
      return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, calls));
    }

    public InputFile newInputFile(String location) {
      return at(location, InputFile.class, Files.localInput(file(location)));
    }

    public OutputFile newOutputFile(String location) {
      return at(location, OutputFile.class, Files.localOutput(file(location)));
    }

    public void deleteFile(String location) {
      file(location).delete();
    }
  }

  public static void main(String[] arguments) throws Exception {
    var catalog = new InMemoryCatalog();
    catalog.initialize("rest", Map.of("warehouse", arguments[1]));
    var files = InMemoryCatalog.class.getDeclaredField("io");
    files.setAccessible(true);
    files.set(catalog, new LocalFiles());

    var context = new ServletContextHandler();
    context.addServlet(new ServletHolder(new RESTCatalogServlet(new RESTCatalogAdapter(catalog))), "/*");
    context.setDefaultRequestCharacterEncoding("UTF-8");
    context.setDefaultResponseCharacterEncoding("UTF-8");
    context.getServletHandler().setDecodeAmbiguousURIs(true);
    var server = new Server(new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[0])));
    // A name may hold any character.
    var http = server.getConnectors()[0].getConnectionFactory(HttpConnectionFactory.class);
    http.getHttpConfiguration().setUriCompliance(UriCompliance.UNSAFE);
    server.setHandler(context);
    server.start();
    System.in.read(); // It ends with its parent.
    System.exit(0);
  }
}
