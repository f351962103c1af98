package io.tidemark.commit.internal;

import io.tidemark.core.Uploads;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Settings;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.marker.Names;
import java.io.IOException;

/** When a job's data files come into sight, and by what means. */
public enum Publishing {
  /** As its tasks write them. */
  AT_WRITE,
  /** Tasks leave their uploads unfinished, and the driver completes them. */
  BY_UPLOAD,
  /** Tasks write under hidden names, and the driver renames. */
  BY_RENAME;

  /** Throws if the directory's store cannot do what the job asks. */
  public static Publishing of(Storage storage, JobSpec job, String directory) throws IOException {
    if (!job.label().publishesAtCommit()) {
      return AT_WRITE;
    }
    if (storage.io().uploads(directory).filter(Uploads::canStart).isPresent()) {
      return BY_UPLOAD;
    }
    if (storage.io().hasCheapRename(directory)) {
      return BY_RENAME;
    }
    throw new IOException(
        Text.printable(
            ("%1$s=commit needs unfinished uploads (S3A, with fs.s3a.multipart.uploads.enabled and without client-side encryption) or a cheap rename (disk, HDFS,"
                    + " ABFS with a hierarchical namespace), and %2$s has neither at %3$s. Set %1$s=write.")
                .formatted(Settings.PUBLISH, storage.ioClass().getSimpleName(), directory)));
  }

  /** Where a task puts the bytes of the file at a location. */
  public String whileWritten(String location) {
    String name = Locations.name(location);
    String id = Names.dataFileId(name);
    return this == BY_RENAME && id != null
        ? Locations.child(Locations.parent(location), Names.pending(id, name))
        : location;
  }
}
