package io.tidemark.core.internal.store.s3;

import io.tidemark.core.FileInfo;
import io.tidemark.core.SeekableInputStream;
import io.tidemark.core.Uploads;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.store.AccessErrors;
import io.tidemark.core.internal.store.HadoopStore;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.AccessDeniedException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.hadoop.fs.CommonPathCapabilities;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocatedFileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RemoteIterator;
import org.apache.hadoop.util.VersionInfo;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * S3A, with one request for each operation. The shortcuts live in classes of their own, so that a
 * Hadoop release which lacks one of them loses only that one.
 */
public final class S3AStore extends HadoopStore {
  private static final Logger LOG = LoggerFactory.getLogger(S3AStore.class);

  private final S3APuts puts;
  private final @Nullable S3Requests client;

  /** The same client, or null if this bucket's settings require S3A's own methods. */
  private final @Nullable S3Requests requests;

  private final @Nullable BulkDeletes deletes;

  public S3AStore(FileSystem fs) {
    super(fs);
    this.client = clientIfPossible(fs);
    this.requests = client != null && suits(fs) ? client : null;
    this.puts = new S3APuts(fs, requests);
    this.deletes = bulkDeletesIfPossible(fs, requests);
  }

  static @Nullable S3Requests clientIfPossible(FileSystem fs) {
    try {
      return VersionInfo.getVersion().startsWith("3.3.")
          ? ServiceLoader.load(S3Requests.OfHadoop33.class, S3AStore.class.getClassLoader())
              .findFirst()
              .orElseThrow()
              .of(fs)
          : new S3RequestsV2(fs);
    } catch (RuntimeException | LinkageError | ServiceConfigurationError e) {
      LOG.debug("Cannot use the S3 client of {}", fs.getUri(), e);
      return null;
    }
  }

  private static boolean suits(FileSystem fs) {
    try {
      return S3Requests.suit(fs);
    } catch (IOException | RuntimeException | LinkageError e) {
      LOG.debug("Cannot tell how {} is set up", fs.getUri(), e);
      return false;
    }
  }

  private static @Nullable BulkDeletes bulkDeletesIfPossible(
      FileSystem fs, @Nullable S3Requests requests) {
    try {
      return BulkDeletes.ofHadoop(fs);
    } catch (IOException | RuntimeException | LinkageError e) {
      LOG.debug("Hadoop has no bulk delete on {}", fs.getUri(), e);
      return requests != null && fs.getConf().getBoolean("fs.s3a.multiobjectdelete.enable", true)
          ? BulkDeletes.of(fs, requests)
          : null;
    }
  }

  @Override
  protected SeekableInputStream open(String location, long length) throws IOException {
    S3Requests direct = requests;
    if (direct == null) {
      return super.open(location, length);
    }
    return new OneGetInput(
        () -> direct.get(path(location)), () -> ranged(location, length, direct));
  }

  /**
   * Opens S3A's own stream. That happens in the middle of a read, outside {@code Stores.call}, so a
   * refusal is translated here.
   */
  private SeekableInputStream ranged(String location, long length, S3Requests direct)
      throws IOException {
    try {
      return super.open(location, length);
    } catch (AccessDeniedException e) {
      throw AccessErrors.judge(
          location,
          e,
          () -> {
            try (InputStream body = direct.get(path(location))) {
              return body != null;
            }
          });
    }
  }

  @Override
  protected OutputStream create(String location) throws IOException {
    return new S3Output(location, puts.create(path(location)));
  }

  /** A marker is always a file, so one HEAD settles whether it is there. */
  @Override
  public Optional<FileInfo> stat(String location) throws IOException {
    String name = Locations.name(location);
    if (requests == null || !(FileNames.isMarker(name) || FileNames.isWitness(name))) {
      return super.stat(location);
    }
    try {
      return Optional.of(requests.head(location));
    } catch (FileNotFoundException absent) {
      return Optional.empty();
    } catch (RuntimeException | LinkageError e) {
      LOG.debug("Asking S3A for {} instead", location, e);
      return super.stat(location);
    }
  }

  @Override
  public List<FileInfo> listDirectory(String directory) throws IOException {
    List<FileInfo> entries = new ArrayList<>();
    return listed(directory, "", false, name -> false, entries::add)
        ? entries
        : super.listDirectory(directory);
  }

  @Override
  public List<FileInfo> listMarkers(String directory, String start) throws IOException {
    List<FileInfo> entries = new ArrayList<>();
    return listed(directory, start, false, name -> false, entries::add)
        ? entries
        : super.listMarkers(directory, start);
  }

  @Override
  public boolean listRange(String directory, String start, Consumer<FileInfo> consumer)
      throws IOException {
    return listRange(directory, start, name -> false, consumer);
  }

  @Override
  public boolean listRange(
      String directory, String start, Predicate<String> unwanted, Consumer<FileInfo> consumer)
      throws IOException {
    return listed(directory, start, true, unwanted, consumer);
  }

  @Override
  public boolean hasFlatListing(String directory) {
    return true;
  }

  @Override
  public void listPrefix(String directory, Consumer<FileInfo> consumer) throws IOException {
    listPrefix(directory, name -> false, consumer);
  }

  @Override
  public void listPrefix(String directory, Predicate<String> unwanted, Consumer<FileInfo> consumer)
      throws IOException {
    if (listed(directory, "", true, unwanted, consumer)) {
      return;
    }
    Path path = path(directory);
    String prefix = path.toUri().getPath().replaceFirst("/?$", "/");
    RemoteIterator<LocatedFileStatus> files;
    try {
      files = fs.listFiles(path, true);
    } catch (FileNotFoundException e) {
      return;
    }
    while (files.hasNext()) {
      LocatedFileStatus file = files.next();
      String name = file.getPath().toUri().getPath();
      if (name.startsWith(prefix)) {
        consumer.accept(info(Locations.child(directory, name.substring(prefix.length())), file));
      }
    }
  }

  private boolean listed(
      String directory,
      String start,
      boolean deep,
      Predicate<String> unwanted,
      Consumer<FileInfo> consumer)
      throws IOException {
    return requests != null && requests.list(directory, start, deep, unwanted, consumer);
  }

  @Override
  public boolean putIfAbsent(String location, Content content) throws IOException {
    return puts.putIfAbsent(path(location), content);
  }

  @Override
  public boolean isPutAtomic(String directory) throws IOException {
    return puts.isAtomic(directory, this);
  }

  @Override
  public void touch(String location, Content content) throws IOException {
    writeWhole(puts.create(path(location)), content);
  }

  @Override
  public void copy(FileInfo file, String location) throws IOException {
    if (requests == null || !requests.copy(path(file.location()), file.length(), path(location))) {
      super.copy(file, location);
    }
  }

  @Override
  public Optional<Uploads> uploads(String directory) throws IOException {
    // S3A has no uploader if it encrypts on the client.
    return client != null
            && fs.hasPathCapability(new Path("/"), CommonPathCapabilities.FS_MULTIPART_UPLOADER)
        ? Optional.of(new S3Uploads(fs, client))
        : Optional.empty();
  }

  @Override
  public void deleteFile(String location) throws IOException {
    if (deletes == null) {
      super.deleteFile(location);
      return;
    }
    IOException failure = deletes.delete(List.of(location)).get(location);
    if (failure != null) {
      throw failure;
    }
  }

  @Override
  public boolean deleteDirectoryIfEmpty(String directory) throws IOException {
    return requests != null && requests.deletePlaceholder(directory);
  }

  @Override
  public int deleteBatchSize(String location) {
    return deletes == null ? 1 : deletes.pageSize();
  }

  @Override
  public Map<String, IOException> deleteFiles(List<String> locations) {
    return deletes == null ? super.deleteFiles(locations) : deletes.delete(locations);
  }
}
