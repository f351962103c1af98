package io.tidemark.it.pipeline.model;

import java.util.List;

/**
 * A read of the table that an overwrite can be fed from. Spark may refresh it at any later time, so
 * this says only what it saw at first.
 *
 * @param source what a query names to get its rows
 * @param commits how many commits there had been
 */
public record Read(
    String source,
    boolean isByName,
    boolean isCached,
    List<String> columns,
    List<Row> rows,
    Definition definition,
    int commits) {
  public Read withColumns(List<String> others) {
    return new Read(source, isByName, isCached, others, rows, definition, commits);
  }
}
