package dipper.spark;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.catalog.TableProvider;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.connector.read.SupportsPushDownFilters;
import org.apache.spark.sql.connector.read.SupportsPushDownRequiredColumns;
import org.apache.spark.sql.execution.datasources.v2.python.PythonDataSourceV2;
import org.apache.spark.sql.sources.*;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** Learns a query's columns and filters, and hands them to the scan in dipper/spark/source.py. */
public final class DipperSource implements TableProvider, DataSourceRegister {
  @Override
  public String shortName() {
    return "dipper";
  }

  @Override
  public StructType inferSchema(CaseInsensitiveStringMap options) {
    return pythonScan().inferSchema(options);
  }

  @Override
  public Table getTable(StructType schema, Transform[] partitioning, Map<String, String> options) {
    return new Source(schema);
  }

  private static PythonDataSourceV2 pythonScan() {
    var source = new PythonDataSourceV2();
    source.setShortName("dipper-scan");
    return source;
  }

  private record Source(StructType schema) implements SupportsRead {
    @Override
    public String name() {
      return "dipper";
    }

    @Override
    public Set<TableCapability> capabilities() {
      return Set.of(TableCapability.BATCH_READ);
    }

    @Override
    public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
      return new Builder(schema, options);
    }
  }

  private static final class Builder implements SupportsPushDownFilters, SupportsPushDownRequiredColumns {
    private final CaseInsensitiveStringMap options;
    private StructType columns;
    private Filter[] filters = {};

    Builder(StructType columns, CaseInsensitiveStringMap options) {
      this.columns = columns;
      this.options = options;
    }

    /** Spark applies them all again. */
    @Override
    public Filter[] pushFilters(Filter[] given) {
      return filters = given;
    }

    @Override
    public Filter[] pushedFilters() {
      return filters;
    }

    /** It reads whole columns, and at least one. A topic's cheapest needs no decoding. */
    @Override
    public void pruneColumns(StructType needed) {
      var names = needed.isEmpty() ? List.of("__partition") : List.of(needed.fieldNames());
      var kept = new StructType();
      for (var field : columns.fields()) {
        if (names.contains(field.name())) kept = kept.add(field);
      }
      columns = kept.isEmpty() ? kept.add(columns.fields()[0]) : kept;
    }

    @Override
    public Scan build() {
      var all = new HashMap<>(options.asCaseSensitiveMap());
      var tests = Arrays.stream(filters).map(DipperSource::describe).toList();
      all.put("spark-filters", new ObjectMapper().valueToTree(tests).toString());
      var context = SparkSession.active().sparkContext();
      all.put("spark-slots", String.valueOf(context.defaultParallelism()));
      var switches = new HashMap<>(Map.of("spark.master", context.master()));
      for (var setting : context.getConf().getAll()) {
        if (setting._2().strip().equalsIgnoreCase("true")) switches.put(setting._1(), "true");
      }
      all.put("spark-settings", new ObjectMapper().valueToTree(switches).toString());
      var table = (SupportsRead) pythonScan().getTable(columns, new Transform[0], all);
      return table.newScanBuilder(new CaseInsensitiveStringMap(all)).build();
    }
  }

  private static Map<String, Object> describe(Filter filter) {
    var kind = filter.getClass().getSimpleName();
    if (filter instanceof And f) return Map.of("kind", kind, "parts", List.of(describe(f.left()), describe(f.right())));
    if (filter instanceof Or f) return Map.of("kind", kind, "parts", List.of(describe(f.left()), describe(f.right())));
    var values = valuesOf(filter);
    if (values == null || filter.v2references()[0].length > 1) return Map.of("kind", kind);
    var texts = Arrays.stream(values).filter(Objects::nonNull).map(Object::toString).toList();
    return Map.of("kind", kind, "column", filter.v2references()[0][0], "values", texts);
  }

  /** Null for a filter that is left to Spark. */
  private static Object[] valuesOf(Filter filter) {
    if (filter instanceof IsNull || filter instanceof IsNotNull) return new Object[0];
    if (filter instanceof In f) return f.values();
    if (filter instanceof EqualTo f) return new Object[] {f.value()};
    if (filter instanceof GreaterThan f) return new Object[] {f.value()};
    if (filter instanceof GreaterThanOrEqual f) return new Object[] {f.value()};
    if (filter instanceof LessThan f) return new Object[] {f.value()};
    if (filter instanceof LessThanOrEqual f) return new Object[] {f.value()};
    if (filter instanceof StringStartsWith f) return new Object[] {f.value()};
    if (filter instanceof StringEndsWith f) return new Object[] {f.value()};
    if (filter instanceof StringContains f) return new Object[] {f.value()};
    return null;
  }
}
