package io.tidemark.it.pipeline.model;

import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * A row's values by column, without the nulls. Each row has a column {@code id}, which no other row
 * of the sequence shares, and a column {@code p}, by which the table may be partitioned.
 */
public record Row(Map<String, Long> values) {
  /** Every value of {@code p}. As the scope of a write, it stands for the whole table. */
  public static final Set<Integer> ALL_PARTITIONS = Set.of(0, 1, 2);

  public Row {
    values = new TreeMap<>(values);
  }

  public long id() {
    return values.get("id");
  }

  public int partition() {
    return values.get("p").intValue();
  }

  public Row with(String column, long value) {
    Map<String, Long> changed = new TreeMap<>(values);
    changed.put(column, value);
    return new Row(changed);
  }

  public Row only(Collection<String> columns) {
    Map<String, Long> kept = new TreeMap<>(values);
    kept.keySet().retainAll(columns);
    return new Row(kept);
  }

  public static Set<Integer> partitionsOf(Collection<Row> rows) {
    return rows.stream().map(Row::partition).collect(Collectors.toCollection(TreeSet::new));
  }

  @Override
  public String toString() {
    return values.toString();
  }
}
