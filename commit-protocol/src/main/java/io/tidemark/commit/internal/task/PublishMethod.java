package io.tidemark.commit.internal.task;

import io.tidemark.core.Uploads;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.marker.CommitInfo;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.marker.PublishMode;
import io.tidemark.core.internal.settings.Setting;
import java.io.IOException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * When a transaction's data files come into sight of a plain listing, and by what means. The user's
 * wish is a {@link PublishMode}; this is what the store makes of it.
 */
public enum PublishMethod {
  /** As its tasks write them. */
  AT_WRITE,
  /**
   * Tasks leave their uploads unfinished or {@link HandOver hand small files over}, and the driver
   * completes or writes them.
   */
  BY_UPLOAD,
  /** Tasks write under hidden names, and the driver renames. */
  BY_RENAME;

  private static final Logger LOG = LoggerFactory.getLogger(PublishMethod.class);

  /** Throws if the job must hide its files, and the directory's store cannot. */
  public static PublishMethod of(Storage storage, CommitInfo commitInfo, String directory)
      throws IOException {
    if (!commitInfo.publish().mayHideFiles()) {
      return AT_WRITE;
    }
    if (storage.io().uploads(directory).filter(Uploads::canStart).isPresent()) {
      return BY_UPLOAD;
    }
    if (storage.io().hasCheapRename(directory)) {
      return BY_RENAME;
    }
    if (commitInfo.publish() == PublishMode.COMMIT) {
      throw new IOException(
          Text.format(
              "%1$s=commit cannot hide files: %2$s. Unset %1$s.",
              Setting.PUBLISH, whyNot(storage, directory)));
    }
    return AT_WRITE;
  }

  /** As {@link #of}, but warns if the default falls back to writing in place. */
  public static PublishMethod choose(Storage storage, CommitInfo commitInfo, String directory)
      throws IOException {
    PublishMethod way = of(storage, commitInfo, directory);
    if (way == AT_WRITE && commitInfo.publish() == PublishMode.AUTO) {
      warnOfWritingInPlace(whyNot(storage, directory));
    }
    return way;
  }

  /** For a job whose way of writing would break if its files were hidden by default. */
  public static CommitInfo inPlaceUnlessAsked(CommitInfo commitInfo, String because) {
    if (commitInfo.publish() != PublishMode.AUTO) {
      return commitInfo;
    }
    warnOfWritingInPlace(because);
    return commitInfo.withPublish(PublishMode.WRITE);
  }

  public static void warnOfWritingInPlace(String because) {
    Text.warnOnce(
        LOG,
        "Files are written in place, since %s. Readers without Tidemark can see those of a job that is running or has crashed. Set %s=write to accept that without this warning."
            .formatted(because, Setting.PUBLISH));
  }

  private static String whyNot(Storage storage, String directory) {
    return ("%s has neither unfinished uploads (S3A, with fs.s3a.multipart.uploads.enabled and without client-side encryption) nor a cheap rename (disk, HDFS,"
            + " ABFS with a hierarchical namespace, GCS with fs.gs.operation.move.enable) on %s")
        .formatted(storage.ioClass().getSimpleName(), Locations.top(directory));
  }

  /** Where a task puts the bytes of the file at a location. */
  public String whileWritten(String location) {
    String name = Locations.name(location);
    String id = FileNames.dataFileId(name);
    return this == BY_RENAME && id != null
        ? Locations.child(Locations.parent(location), FileNames.pending(id, name))
        : location;
  }
}
