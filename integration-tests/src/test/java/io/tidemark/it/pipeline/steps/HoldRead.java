package io.tidemark.it.pipeline.steps;

import io.tidemark.it.pipeline.model.Definition;
import io.tidemark.it.pipeline.model.Model;
import io.tidemark.it.pipeline.model.Read;
import io.tidemark.it.pipeline.model.Transaction;
import io.tidemark.it.pipeline.world.Application;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Reads the table, and keeps the read for the application's next {@link Rewrite}. */
final class HoldRead implements Step {
  private static final String VIEW = "held";

  enum Way {
    PATH,
    CACHED_PATH,
    TABLE,
    CACHED_TABLE,
    CACHE_TABLE_STATEMENT
  }

  private final Scene scene;
  private final Way way;
  private final boolean mergesSchemas;
  private List<String> columns;

  HoldRead(Scene scene, Way way) {
    this.scene = scene;
    this.way = way;
    this.mergesSchemas = scene.dice().oneIn(2);
  }

  static Optional<Step> draw(Scene scene) {
    Model model = scene.model();
    return model.rows().isEmpty() || model.heldRead(scene.application().name()).isPresent()
        ? Optional.empty()
        : Optional.of(new HoldRead(scene, scene.dice().pick(List.of(Way.values()))));
  }

  @Override
  public void run() {
    Application application = scene.application();
    Definition definition = scene.definition();
    String table = scene.world().table();
    if (way == Way.CACHE_TABLE_STATEMENT) {
      application.sql("CACHE TABLE " + table);
      columns = definition.columns();
      return;
    }
    application.note(
        "df = spark.%s; %sdf.createOrReplaceTempView('%s')"
            .formatted(
                isByName()
                    ? "table('" + table + "')"
                    : "read.option('mergeSchema', %s).%s('%s')"
                        .formatted(mergesSchemas, definition.format(), definition.location()),
                isCached() ? "df.cache().collect(); " : "",
                VIEW));
    Dataset<Row> rows =
        isByName()
            ? application.session().table(table)
            : application
                .session()
                .read()
                .option("mergeSchema", mergesSchemas)
                .format(definition.format())
                .load(definition.location().toString());
    if (isCached()) {
      rows.cache().collectAsList();
    }
    rows.createOrReplaceTempView(VIEW);
    columns = List.of(rows.columns()); // By path, they depend on which file Spark looks at.
  }

  @Override
  public String apply(Transaction transaction) {
    scene.model().hold(scene.application().name(), read());
    return "done";
  }

  @Override
  public List<String> traits() {
    return List.of("read of " + way);
  }

  /** What {@link #run} has read. */
  Read read() {
    Model model = scene.model();
    return new Read(
        way == Way.CACHE_TABLE_STATEMENT ? scene.world().table() : VIEW,
        isByName(),
        isCached(),
        columns,
        isByName() ? model.listedRows() : model.rows(),
        model.definition(),
        model.commits().size());
  }

  private boolean isByName() {
    return way != Way.PATH && way != Way.CACHED_PATH;
  }

  private boolean isCached() {
    return way != Way.PATH && way != Way.TABLE;
  }
}
