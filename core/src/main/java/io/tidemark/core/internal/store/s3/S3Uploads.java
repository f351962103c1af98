package io.tidemark.core.internal.store.s3;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.tidemark.core.Uploads;
import io.tidemark.core.Uploads.Upload;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.store.StorePaths;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.hadoop.fs.BBPartHandle;
import org.apache.hadoop.fs.BBUploadHandle;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.MultipartUploader;
import org.apache.hadoop.fs.PartHandle;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.UploadHandle;
import org.apache.hadoop.fs.s3a.S3AFileSystem;
import org.apache.hadoop.util.functional.FutureIO;

/**
 * S3's multipart uploads, through Hadoop's uploader. A ticket is the upload's handle, and then
 * those of its parts.
 */
record S3Uploads(FileSystem fs, S3Requests requests) implements Uploads {
  private static final String SEPARATOR = ",";

  /** The settings of S3A that shape a new object, beside the algorithm of its encryption. */
  private static final List<String> OBJECT_SETTINGS =
      List.of(
          "fs.s3a.encryption.key",
          "fs.s3a.server-side-encryption.key",
          "fs.s3a.encryption.context",
          "fs.s3a.acl.default",
          "fs.s3a.create.storage.class",
          "fs.s3a.object.content.encoding");

  static String ticket(UploadHandle upload, List<PartHandle> parts) {
    return Stream.concat(
            Stream.of(upload.toByteArray()), parts.stream().map(PartHandle::toByteArray))
        .map(Base64.getEncoder()::encodeToString)
        .collect(joining(SEPARATOR));
  }

  /**
   * S3A claims to have an uploader even if this setting is off, and then fails when an upload
   * starts.
   */
  @Override
  public boolean canStart() {
    return fs.getConf().getBoolean("fs.s3a.multipart.uploads.enabled", true);
  }

  /** A hash, since one of the settings may be a secret key. */
  @Override
  public Optional<String> objectSettings() {
    String settings =
        ((S3AFileSystem) fs).getS3EncryptionAlgorithm().getMethod()
            + OBJECT_SETTINGS.stream().map(key -> fs.getConf().getTrimmed(key, "")).toList();
    return Optional.of(UUID.nameUUIDFromBytes(settings.getBytes(UTF_8)).toString());
  }

  @Override
  public Output start(String location) throws IOException {
    return new S3UploadStream(location, path(location), uploader(location), fs.getConf());
  }

  @Override
  public void complete(Upload upload) throws IOException {
    List<ByteBuffer> handles = handles(upload);
    Map<Integer, PartHandle> parts = new HashMap<>();
    for (int number = 1; number < handles.size(); number++) {
      parts.put(number, BBPartHandle.from(handles.get(number)));
    }
    try (MultipartUploader uploader = uploader(upload.location())) {
      FutureIO.awaitFuture(
          uploader.complete(BBUploadHandle.from(handles.get(0)), path(upload.location()), parts));
    }
  }

  @Override
  public void cancel(Upload upload) throws IOException {
    try (MultipartUploader uploader = uploader(upload.location())) {
      cancel(uploader, BBUploadHandle.from(handles(upload).get(0)), path(upload.location()));
    }
  }

  static void cancel(MultipartUploader uploader, UploadHandle upload, Path path)
      throws IOException {
    try {
      FutureIO.awaitFuture(uploader.abort(upload, path));
    } catch (FileNotFoundException ended) {
      // It is complete, or cancelled already.
    }
  }

  @Override
  public List<Upload> below(String directory) throws IOException {
    String key = ((S3AFileSystem) fs).pathToKey(path(directory));
    String prefix = key.isEmpty() ? "" : key + "/";
    List<Upload> found = list(prefix, directory, prefix);
    // MinIO lists the uploads of one whole key or of the whole bucket, and none by a prefix.
    return found.isEmpty() && !prefix.isEmpty() && !S3Endpoint.of(fs).isAmazon()
        ? list("", directory, prefix)
        : found;
  }

  private List<Upload> list(String asked, String directory, String prefix) throws IOException {
    List<Upload> found = new ArrayList<>();
    requests.listUploads(
        asked,
        (key, id) -> {
          if (key.startsWith(prefix)) {
            UploadHandle handle = BBUploadHandle.from(ByteBuffer.wrap(id.getBytes(UTF_8)));
            found.add(
                new Upload(
                    Locations.child(directory, key.substring(prefix.length())),
                    ticket(handle, List.of())));
          }
        });
    return found;
  }

  private static List<ByteBuffer> handles(Upload upload) {
    return Stream.of(upload.ticket().split(SEPARATOR, -1))
        .map(Base64.getDecoder()::decode)
        .map(ByteBuffer::wrap)
        .toList();
  }

  private MultipartUploader uploader(String location) throws IOException {
    return fs.createMultipartUploader(path(location)).build();
  }

  private Path path(String location) {
    return fs.makeQualified(StorePaths.path(location));
  }
}
