package io.tidemark.core.internal.store.s3;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import com.amazonaws.services.s3.AmazonS3;
import com.amazonaws.services.s3.model.AmazonS3Exception;
import com.amazonaws.services.s3.model.DeleteObjectsRequest;
import com.amazonaws.services.s3.model.GetObjectMetadataRequest;
import com.amazonaws.services.s3.model.ListObjectsV2Result;
import com.amazonaws.services.s3.model.MultiObjectDeleteException;
import com.amazonaws.services.s3.model.MultipartUpload;
import com.amazonaws.services.s3.model.ObjectMetadata;
import com.amazonaws.services.s3.model.PutObjectRequest;
import com.amazonaws.services.s3.model.S3ObjectSummary;
import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.store.AccessErrors;
import io.tidemark.core.internal.store.StorePaths;
import io.tidemark.core.internal.store.s3.KeyListing.Position;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.net.URI;
import java.nio.file.AccessDeniedException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RemoteIterator;
import org.apache.hadoop.fs.s3a.Invoker;
import org.apache.hadoop.fs.s3a.S3AFileSystem;
import org.apache.hadoop.fs.s3a.S3ARetryPolicy;
import org.apache.hadoop.fs.s3a.api.RequestFactory;
import org.apache.hadoop.fs.store.audit.AuditSpan;
import org.apache.hadoop.util.functional.CallableRaisingIOE;

/** Through the first version of the AWS SDK, which S3A has in Hadoop 3.3. */
public final class S3RequestsV1 implements S3Requests {
  private static final long MAX_COPY_BYTES = 5L << 30;

  /** The service. */
  public static final class Provider implements OfHadoop33 {
    @Override
    public S3Requests of(FileSystem fs) {
      return new S3RequestsV1((S3AFileSystem) fs);
    }
  }

  /** S3A logs a warning each time that it is asked for one. */
  private static final Map<S3AFileSystem, WeakReference<AmazonS3>> CLIENTS =
      Collections.synchronizedMap(new WeakHashMap<>());

  private final S3AFileSystem fs;
  private final AmazonS3 client;
  private final RequestFactory requests;
  private final int pageSize;
  private final Invoker retries;

  private S3RequestsV1(S3AFileSystem fs) {
    this.fs = fs;
    this.client =
        requireNonNull(
            CLIENTS
                .computeIfAbsent(
                    fs,
                    each ->
                        new WeakReference<>(
                            each.getAmazonS3ClientForTesting(
                                "Tidemark reads and writes its markers")))
                .get());
    this.requests = fs.getRequestFactory();
    this.pageSize = fs.getConf().getInt("fs.s3a.paging.maximum", 5000);
    this.retries = new Invoker(new S3ARetryPolicy(fs.getConf()), Invoker.LOG_EVENT);
  }

  @Override
  public boolean list(
      String directory,
      String start,
      boolean deep,
      Predicate<String> unwanted,
      Consumer<FileInfo> consumer)
      throws IOException {
    String base = prefixOf(directory);
    KeyListing listing = new KeyListing(directory, base, unwanted, consumer);
    Position at = Position.START;
    while (true) {
      ListObjectsV2Result page = page(directory, base + start, deep, at);
      for (S3ObjectSummary object : page.getObjectSummaries()) {
        listing.passObject(
            object.getKey(), object.getSize(), object.getLastModified().toInstant().toEpochMilli());
      }
      page.getCommonPrefixes().forEach(listing::passCommonPrefix);
      if (!page.isTruncated()) {
        return true;
      }
      at = listing.next(page.getNextContinuationToken());
    }
  }

  @Override
  public ConditionalPuts.Answer sendConditionalPut(Path path, PartBuffer bytes) throws IOException {
    return send(
        "op_create",
        path.toString(),
        () -> {
          PutObjectRequest request = newPut(path, bytes.read(), bytes.size());
          request.putCustomRequestHeader(ConditionalPuts.HEADER, "*");
          try {
            client.putObject(request);
            return ConditionalPuts.Answer.CREATED;
          } catch (AmazonS3Exception e) {
            return ConditionalPuts.Answer.ofStatus(e.getStatusCode()).orElseThrow(() -> e);
          }
        });
  }

  @Override
  public boolean put(Path path, byte[] bytes) throws IOException {
    if (!fs.getConf().getTrimmed("fs.s3a.create.storage.class", "").isEmpty()) {
      return false;
    }
    send(
        "op_create",
        path.toString(),
        () -> client.putObject(newPut(path, new ByteArrayInputStream(bytes), bytes.length)));
    return true;
  }

  /** The factory's own method for this differs among the releases of Hadoop 3.3. */
  private PutObjectRequest newPut(Path path, InputStream bytes, long length) {
    PutObjectRequest request =
        new PutObjectRequest(
            fs.getBucket(), fs.pathToKey(path), bytes, requests.newObjectMetadata(length));
    requests.generateSSEAwsKeyParams().ifPresent(request::setSSEAwsKeyManagementParams);
    requests.generateSSECustomerKey().ifPresent(request::setSSECustomerKey);
    request.setCannedAcl(requests.getCannedACL());
    return request;
  }

  @Override
  @SuppressWarnings("JavaUtilDate") // This client gives times as dates.
  public FileInfo head(String location) throws IOException {
    String key = fs.pathToKey(fs.makeQualified(StorePaths.path(location)));
    ObjectMetadata head =
        send(
            "op_get_file_status",
            location,
            () -> client.getObjectMetadata(requests.newGetObjectMetadataRequest(key)));
    return FileInfo.file(location, head.getContentLength(), head.getLastModified().getTime());
  }

  @Override
  public boolean copy(Path from, long length, Path to) throws IOException {
    if (length > MAX_COPY_BYTES) {
      return false;
    }
    GetObjectMetadataRequest head = requests.newGetObjectMetadataRequest(fs.pathToKey(from));
    ObjectMetadata metadata =
        send("op_copy", from.toString(), () -> client.getObjectMetadata(head));
    send(
        "op_copy",
        to.toString(),
        () ->
            client.copyObject(
                requests.newCopyObjectRequest(fs.pathToKey(from), fs.pathToKey(to), metadata)));
    return true;
  }

  @Override
  public boolean deletePlaceholder(String directory) throws IOException {
    String key = prefixOf(directory);
    ListObjectsV2Result below = page(directory, key, false, Position.START);
    return below.getCommonPrefixes().isEmpty()
        && below.getObjectSummaries().stream()
            .map(S3ObjectSummary::getKey)
            .toList()
            .equals(List.of(key))
        && send(
            "op_delete",
            directory,
            () -> {
              client.deleteObject(requests.newDeleteObjectRequest(key));
              return true;
            });
  }

  @Override
  public Map<Path, String> delete(List<Path> files) throws IOException {
    Map<String, Path> byKey = files.stream().collect(toMap(fs::pathToKey, file -> file));
    return send(
        "op_delete",
        files.get(0).toString(),
        () -> {
          try {
            client.deleteObjects(
                new DeleteObjectsRequest(fs.getBucket())
                    .withKeys(byKey.keySet().toArray(String[]::new))
                    .withQuiet(true));
            return Map.of();
          } catch (MultiObjectDeleteException e) {
            return e.getErrors().stream()
                .collect(
                    toMap(
                        error -> byKey.getOrDefault(error.getKey(), new Path("/")),
                        error -> error.getCode(),
                        (one, other) -> one));
          }
        });
  }

  @Override
  public InputStream get(Path path) throws IOException {
    try {
      return send(
          "op_open",
          path.toString(),
          () ->
              client
                  .getObject(requests.newGetObjectRequest(fs.pathToKey(path)))
                  .getObjectContent());
    } catch (AccessDeniedException e) {
      throw AccessErrors.judge(path.toString(), e);
    }
  }

  /** This SDK tells it only in an object's URL. No host can have that bucket's name in its own. */
  @Override
  public Optional<URI> endpoint() {
    return Optional.of(URI.create(client.getUrl("_", "_").toString()).resolve("/"));
  }

  @Override
  public void listUploads(String prefix, BiConsumer<String, String> consumer) throws IOException {
    RemoteIterator<MultipartUpload> listed = fs.listUploads(prefix);
    while (listed.hasNext()) {
      MultipartUpload each = listed.next();
      consumer.accept(each.getKey(), each.getUploadId());
    }
  }

  private String prefixOf(String directory) {
    String key = fs.pathToKey(fs.makeQualified(StorePaths.path(directory)));
    return key.isEmpty() ? "" : key + "/";
  }

  private ListObjectsV2Result page(String directory, String prefix, boolean deep, Position at)
      throws IOException {
    return send(
        "op_list_status",
        directory,
        () ->
            client.listObjectsV2(
                requests
                    .newListObjectsV2Request(prefix, deep ? null : "/", pageSize)
                    .withContinuationToken(at.token())
                    .withStartAfter(at.after())));
  }

  private <T> T send(String operation, String location, CallableRaisingIOE<T> request)
      throws IOException {
    try (AuditSpan ignored = fs.createSpan(operation, location, null)) {
      return retries.retry(operation, location, true, request);
    }
  }
}
