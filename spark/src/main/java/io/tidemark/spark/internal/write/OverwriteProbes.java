package io.tidemark.spark.internal.write;

import io.tidemark.commit.internal.fs.Redirect;
import io.tidemark.core.internal.Locations;
import io.tidemark.spark.internal.Enabled;
import io.tidemark.spark.internal.Installation;
import io.tidemark.spark.internal.shim.CaseClasses;
import io.tidemark.spark.internal.shim.Scala;
import java.io.IOException;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FilterFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import org.apache.spark.sql.execution.command.DataWritingCommandExec;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;
import scala.collection.immutable.Seq;

/**
 * Spares an overwrite on an object store the four round trips in which Spark asks whether its
 * directory exists. Spark asks so that it can delete the directory. With Tidemark nothing is
 * deleted before the commit, whose own listing shows what is there, so the answer changes nothing.
 *
 * <p>Only the physical plan is changed, and its path equals the one that the user gave.
 */
public final class OverwriteProbes extends SparkStrategy {
  private final SparkSession session;

  public OverwriteProbes(SparkSession session) {
    this.session = session;
  }

  @Override
  public Seq<SparkPlan> apply(LogicalPlan plan) {
    if (plan instanceof InsertIntoHadoopFsRelationCommand insert
        && insert.mode() == SaveMode.Overwrite
        && !insert.ifPartitionNotExists()
        && Redirect.isObjectStore(insert.outputPath().toString())
        && Installation.commitsIn(session)
        && Enabled.in(session)) {
      InsertIntoHadoopFsRelationCommand unprobed =
          CaseClasses.copy(insert, "outputPath", new ExistingDirectory(insert.outputPath()));
      unprobed.copyTagsFrom(insert);
      return Scala.seq(List.of(new DataWritingCommandExec(unprobed, planLater(insert.query()))));
    }
    return Scala.seq(List.of());
  }

  /** A path whose file system says, without a request, that it and all below it exist. */
  private static final class ExistingDirectory extends Path {
    private static final long serialVersionUID = 1;

    ExistingDirectory(Path path) {
      super(path.toUri());
    }

    @Override
    public FileSystem getFileSystem(Configuration conf) throws IOException {
      FileSystem real = super.getFileSystem(conf);
      String directory = Locations.of(real.makeQualified(this));
      return new FilterFileSystem(real) {
        @Override
        public boolean exists(Path path) throws IOException {
          return Locations.isWithin(Locations.of(makeQualified(path)), directory)
              || real.exists(path);
        }
      };
    }
  }
}
