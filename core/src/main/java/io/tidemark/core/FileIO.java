package io.tidemark.core;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * All that Tidemark needs from a store. A rename and unfinished uploads are optional. If a store
 * has neither, readers without Tidemark can see a job's files before it commits.
 *
 * <p>A location is a qualified, decoded path with no trailing slash, as Hadoop's {@code
 * Path.toString()} prints it: {@code s3a://bucket/t/p=a b}. Listings spell their results with the
 * directory as it was given. Reads and listings must see earlier writes, and a listing must hold
 * every file that exists throughout it.
 *
 * <p>An implementation named in {@code tidemark.io-impl} needs a public constructor without
 * arguments and must be thread-safe. If it is Hadoop's {@code Configurable}, it gets the
 * configuration before {@link #initialize}. It throws {@link java.nio.file.AccessDeniedException}
 * only if its identity may not use a path, which Tidemark may work round, and never for credentials
 * that are missing, wrong or expired.
 */
public interface FileIO extends Closeable {

  /** Receives the settings under {@code tidemark.io.}, with that prefix taken off. */
  default void initialize(Map<String, String> properties) {}

  /** Names a file to read. Makes no request. */
  InputFile newInputFile(String location);

  /** Names a file whose length is known, which saves some stores a request. */
  default InputFile newInputFile(String location, long length) {
    return newInputFile(location);
  }

  /** Names a file to write. Makes no request. */
  OutputFile newOutputFile(String location);

  /** Describes the file or directory at a location, if there is one. */
  Optional<FileInfo> stat(String location) throws IOException;

  /** Returns the one spelling of a location that may have several, such as through links. */
  default String canonical(String location) throws IOException {
    return location;
  }

  /**
   * Lists one level, in any order. Empty if the location is absent or is a file. It should look at
   * names with a leading underscore first, as a sorted listing of {@code part-} files does: having
   * missed a deleted marker, it then holds no file that was deleted before that marker.
   */
  List<FileInfo> listDirectory(String directory) throws IOException;

  /** Lists the entries of one level whose names begin with an underscore. */
  default List<FileInfo> listMarkers(String directory) throws IOException {
    return listDirectory(directory).stream().filter(info -> info.name().startsWith("_")).toList();
  }

  /**
   * Lists those of {@link #listMarkers(String)} whose names begin with a text, such as {@code
   * _staged_}.
   */
  default List<FileInfo> listMarkers(String directory, String start) throws IOException {
    return listMarkers(directory).stream().filter(info -> info.name().startsWith(start)).toList();
  }

  /** Whether {@link #listPrefix} is cheaper here than listing directory by directory. */
  default boolean hasFlatListing(String directory) throws IOException {
    return false;
  }

  /**
   * Passes every file at any depth below a directory to the consumer, from the calling thread. It
   * may pass directories too. Passes nothing if the location is absent or is a file.
   */
  default void listPrefix(String directory, Consumer<FileInfo> consumer) throws IOException {
    for (FileInfo entry : listDirectory(directory)) {
      consumer.accept(entry);
      if (entry.kind() == FileInfo.Kind.DIRECTORY) {
        listPrefix(entry.location(), consumer);
      }
    }
  }

  /**
   * The same for a caller that wants nothing below the directories whose names pass a test. A store
   * may leave that out, but must still pass each such directory, or something below it.
   */
  default void listPrefix(String directory, Predicate<String> unwanted, Consumer<FileInfo> consumer)
      throws IOException {
    listPrefix(directory, consumer);
  }

  /**
   * As {@link #listPrefix}, for just the entries whose names begin with a text, and all below
   * those. What lies below any one directory must be passed without a break. The consumer may end
   * the listing by throwing, so pages should be fetched as they are needed.
   *
   * @return false, having passed nothing, if the store has no such listing
   */
  default boolean listRange(String directory, String start, Consumer<FileInfo> consumer)
      throws IOException {
    return false;
  }

  /** The same with unwanted directories, as in {@link #listPrefix(String, Predicate, Consumer)}. */
  default boolean listRange(
      String directory, String start, Predicate<String> unwanted, Consumer<FileInfo> consumer)
      throws IOException {
    return listRange(directory, start, consumer);
  }

  /**
   * Creates a file, and its parents, unless it exists. The file appears whole or not at all.
   *
   * @return false if it existed, which may be the work of this call's own retry
   * @throws IOException if the outcome is unknown: the file may exist, or appear later
   */
  boolean putIfAbsent(String location, Content content) throws IOException;

  /**
   * Whether, of racing {@link #putIfAbsent} calls in this directory, exactly one wins. Where not,
   * Tidemark runs in cautious mode. May write and delete a scratch file to find out.
   */
  boolean isPutAtomic(String directory) throws IOException;

  /**
   * Sets a file's modification time to the store's present. No reader may see it cut short.
   *
   * @param content what the file holds, for stores that can only write it again
   */
  void touch(String location, Content content) throws IOException;

  /**
   * Waits until these closed files of one store would survive a power loss, their names included.
   * An absent file is no error. A store that holds a file safely once it is closed does nothing.
   */
  default void sync(Collection<String> files) throws IOException {}

  /**
   * Copies a file to a new name in the same store, and creates the parents. A store that can should
   * do it on its server. A failure may leave part of the copy.
   */
  default void copy(FileInfo file, String location) throws IOException {
    try (InputStream in = newInputFile(file.location(), file.length()).newStream();
        OutputStream out = newOutputFile(location).createOrOverwrite()) {
      in.transferTo(out);
    }
  }

  /** The unfinished uploads of this directory's store, if it has such. */
  default Optional<Uploads> uploads(String directory) throws IOException {
    return Optional.empty();
  }

  /** Whether {@link #rename} is atomic here, and copies nothing. */
  default boolean hasCheapRename(String directory) throws IOException {
    return false;
  }

  /**
   * Gives a file a name in its own directory that no other file has.
   *
   * @throws java.io.FileNotFoundException if the file is not there
   */
  default void rename(String file, String location) throws IOException {
    throw new IOException(getClass().getName() + " cannot rename " + file);
  }

  /** Deletes a file, never a directory. An absent file is no error. */
  void deleteFile(String location) throws IOException;

  /** The most files that {@link #deleteFiles} can delete with one request at this location. */
  default int deleteBatchSize(String location) throws IOException {
    return 1;
  }

  /** Deletes files of one store in any order, and returns those that failed, with the cause. */
  default Map<String, IOException> deleteFiles(List<String> locations) {
    Map<String, IOException> failures = new LinkedHashMap<>();
    for (String location : locations) {
      try {
        deleteFile(location);
      } catch (IOException e) {
        failures.put(location, e);
      }
    }
    return failures;
  }

  /** Deletes a directory if it is empty, and says whether it did. Object stores need not. */
  default boolean deleteDirectoryIfEmpty(String directory) throws IOException {
    return false;
  }

  @Override
  default void close() throws IOException {}

  /** The bytes of a file, streamed so that a large one is never held whole. */
  @FunctionalInterface
  interface Content {
    /** Writes the same bytes on every call, and leaves the stream open. */
    void writeTo(OutputStream out) throws IOException;
  }
}
