package io.tidemark.it.pipeline.model;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A table's entry in the catalog. If the table is partitioned, {@code p} is its last column. */
public record Definition(
    String format, boolean isPartitioned, List<String> columns, Path location, boolean isManaged) {

  /** As {@code ALTER TABLE ... ADD COLUMNS} leaves it. */
  public Definition withColumn(String column) {
    List<String> more = new ArrayList<>(columns);
    more.add(isPartitioned ? more.size() - 1 : more.size(), column);
    return new Definition(format, isPartitioned, more, location, isManaged);
  }

  /** Whether the files of one can lie beside those of the other. */
  public boolean hasLayoutOf(Definition other) {
    return format.equals(other.format)
        && isPartitioned == other.isPartitioned
        && location.equals(other.location);
  }
}
