package io.tidemark.it.pipeline.world;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import scala.collection.Iterator;
import scala.reflect.ClassTag;
import scala.runtime.AbstractFunction2;

/** What a reader got. Each row maps its columns to their values, and leaves the nulls out. */
public record Contents(List<String> columns, List<Map<String, Long>> rows) implements Serializable {
  /** As {@code collect}, which spends a seventh of a step on inspecting its closures' bytecode. */
  public static Contents of(Dataset<Row> query) {
    RDD<InternalRow> rdd = query.queryExecution().toRdd();
    Collector collector = new Collector(query.schema());
    List<Map<String, Long>> rows = new ArrayList<>();
    for (Contents part :
        (Contents[])
            rdd.context().runJob(rdd, collector, ClassTag.<Contents>apply(Contents.class))) {
      rows.addAll(part.rows());
    }
    return new Contents(List.of(query.columns()), rows);
  }

  private static final class Collector
      extends AbstractFunction2<TaskContext, Iterator<InternalRow>, Contents>
      implements Serializable {
    private static final long serialVersionUID = 1;

    private final StructType schema;

    Collector(StructType schema) {
      this.schema = schema;
    }

    @Override
    public Contents apply(TaskContext task, Iterator<InternalRow> partition) {
      List<Map<String, Long>> rows = new ArrayList<>();
      while (partition.hasNext()) {
        rows.add(values(partition.next()));
      }
      return new Contents(List.of(schema.fieldNames()), rows);
    }

    private Map<String, Long> values(InternalRow row) {
      Map<String, Long> values = new HashMap<>();
      for (int i = 0; i < schema.size(); i++) {
        StructField field = schema.apply(i);
        if (!row.isNullAt(i)) {
          values.put(field.name(), ((Number) row.get(i, field.dataType())).longValue());
        }
      }
      return values;
    }
  }
}
