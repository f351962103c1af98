package io.tidemark.core;

import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Optional;

/**
 * An object store's unfinished uploads. One holds a file's bytes under its final name, and no
 * listing or read shows it until it is completed, which any process can do. They keep a job's files
 * out of sight until it commits.
 */
public interface Uploads {
  /**
   * An unfinished upload.
   *
   * @param ticket what the store needs to know of it. That of a listed upload need only serve to
   *     cancel it.
   */
  record Upload(String location, String ticket) {}

  /**
   * A file on its way up. Closing it sends the last bytes, and still shows nothing. Its memory is
   * bounded.
   */
  abstract class Output extends OutputStream {
    /** Only once it is closed. */
    public abstract Upload upload();

    /** Gives the upload up, whether or not it is closed. */
    public abstract void cancel() throws IOException;
  }

  /** False if a setting forbids new uploads. Those of others can still be listed and cancelled. */
  default boolean canStart() {
    return true;
  }

  Output start(String location) throws IOException;

  /**
   * Stands for the settings that this client applies to a new object, such as its encryption. A
   * task hands a small file to the driver, in place of an upload, only if both get the same text.
   * Empty if each task must send its own files.
   */
  default Optional<String> objectSettings() {
    return Optional.empty();
  }

  /**
   * Shows the file, whole.
   *
   * @throws java.io.FileNotFoundException if the upload is cancelled, or complete already
   */
  void complete(Upload upload) throws IOException;

  /** An upload that is complete or cancelled is no error, and its file stays. */
  void cancel(Upload upload) throws IOException;

  /** Those at any depth below a directory. */
  List<Upload> below(String directory) throws IOException;
}
