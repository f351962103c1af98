package io.tidemark.core.internal.store.s3;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.store.AccessErrors;
import io.tidemark.core.internal.store.StorePaths;
import io.tidemark.core.internal.store.s3.KeyListing.Position;
import java.io.FileNotFoundException;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.AccessDeniedException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RemoteIterator;
import org.apache.hadoop.fs.s3a.AWSBadRequestException;
import org.apache.hadoop.fs.s3a.AWSUnsupportedFeatureException;
import org.apache.hadoop.fs.s3a.Invoker;
import org.apache.hadoop.fs.s3a.S3AFileSystem;
import org.apache.hadoop.fs.s3a.S3ARetryPolicy;
import org.apache.hadoop.fs.s3a.api.RequestFactory;
import org.apache.hadoop.fs.s3a.api.UnsupportedRequestException;
import org.apache.hadoop.fs.store.audit.AuditSpan;
import org.apache.hadoop.util.functional.CallableRaisingIOE;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.core.ResponseInputStream;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.CommonPrefix;
import software.amazon.awssdk.services.s3.model.CopyObjectRequest;
import software.amazon.awssdk.services.s3.model.DeleteObjectsRequest;
import software.amazon.awssdk.services.s3.model.GetObjectRequest;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;
import software.amazon.awssdk.services.s3.model.HeadObjectRequest;
import software.amazon.awssdk.services.s3.model.HeadObjectResponse;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Response;
import software.amazon.awssdk.services.s3.model.MultipartUpload;
import software.amazon.awssdk.services.s3.model.ObjectIdentifier;
import software.amazon.awssdk.services.s3.model.PutObjectRequest;
import software.amazon.awssdk.services.s3.model.S3Error;
import software.amazon.awssdk.services.s3.model.S3Exception;
import software.amazon.awssdk.services.s3.model.S3Object;

/** Sends the requests through the second version of the AWS SDK, which S3A has from Hadoop 3.4. */
final class S3RequestsV2 implements S3Requests {
  private static final Logger LOG = LoggerFactory.getLogger(S3RequestsV2.class);

  /** S3 copies no more than this with one request. */
  private static final long MAX_COPY_BYTES = 5L << 30;

  private final S3AFileSystem fs;
  private final S3Client client;
  private final int pageSize;
  private final Invoker retries;

  S3RequestsV2(FileSystem fs) {
    this.fs = (S3AFileSystem) fs;
    this.client = this.fs.getS3AInternals().getAmazonS3Client("Tidemark reads its markers");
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
    String key = fs.pathToKey(fs.makeQualified(StorePaths.path(directory)));
    String base = key.isEmpty() ? "" : key + "/";
    ListObjectsV2Response page;
    try {
      page = retry("list", directory, () -> page(base + start, deep, Position.START));
    } catch (AWSBadRequestException
        | AWSUnsupportedFeatureException
        | UnsupportedRequestException
        | FileNotFoundException
        | RuntimeException
        | LinkageError e) {
      // Fall back only if the request was not understood. A busy store would not be helped by a
      // longer listing.
      LOG.debug("Listing {} through S3A instead", directory, e);
      return false;
    }
    KeyListing listing = new KeyListing(directory, base, unwanted, consumer);
    pass(page, listing);
    while (Boolean.TRUE.equals(page.isTruncated())) {
      Position next = listing.next(page.nextContinuationToken());
      page = retry("list", directory, () -> page(base + start, deep, next));
      pass(page, listing);
    }
    return true;
  }

  @Override
  public ConditionalPuts.Answer sendConditionalPut(Path path, PartBuffer bytes) throws IOException {
    String key = fs.pathToKey(path);
    try (AuditSpan ignored = fs.createSpan("op_create", key, null)) {
      PutObjectRequest.Builder request = newPut(key, bytes.size());
      if (request == null) {
        return ConditionalPuts.Answer.NOT_SENT;
      }
      request.overrideConfiguration(more -> more.putHeader(ConditionalPuts.HEADER, "*"));
      return retry("put", path, () -> putOnce(request.build(), bytes));
    }
  }

  private ConditionalPuts.Answer putOnce(PutObjectRequest request, PartBuffer bytes)
      throws IOException {
    try {
      client.putObject(request, RequestBody.fromInputStream(bytes.read(), bytes.size()));
      return ConditionalPuts.Answer.CREATED;
    } catch (S3Exception e) {
      return ConditionalPuts.Answer.ofStatus(e.statusCode()).orElseThrow(() -> e);
    }
  }

  @Override
  public boolean put(Path path, byte[] bytes) throws IOException {
    String key = fs.pathToKey(path);
    try (AuditSpan ignored = fs.createSpan("op_create", key, null)) {
      PutObjectRequest.Builder request = newPut(key, bytes.length);
      if (request != null) {
        retry("put", path, () -> client.putObject(request.build(), RequestBody.fromBytes(bytes)));
      }
      return request != null;
    }
  }

  /**
   * A PUT with the file system's encryption, ACL and storage class, or null if this Hadoop cannot
   * build one.
   */
  private PutObjectRequest.@Nullable Builder newPut(String key, long length) {
    try {
      return fs.getRequestFactory().newPutObjectRequestBuilder(key, null, length, false);
    } catch (LinkageError e) {
      LOG.debug("Cannot build a PUT for {}", key, e);
      return null;
    }
  }

  @Override
  public Map<Path, String> delete(List<Path> files) throws IOException {
    Map<String, Path> byKey = files.stream().collect(Collectors.toMap(fs::pathToKey, file -> file));
    List<ObjectIdentifier> keys =
        byKey.keySet().stream().map(key -> ObjectIdentifier.builder().key(key).build()).toList();
    try (AuditSpan ignored = fs.createSpan("op_delete", keys.get(0).key(), null)) {
      DeleteObjectsRequest request =
          fs.getRequestFactory().newBulkDeleteRequestBuilder(keys).build();
      Map<Path, String> codes = new HashMap<>();
      for (S3Error error :
          retry("delete", files.get(0), () -> client.deleteObjects(request)).errors()) {
        codes.putIfAbsent(byKey.getOrDefault(error.key(), new Path("/")), error.code());
      }
      return codes;
    }
  }

  @Override
  public Optional<URI> endpoint() {
    return client.serviceClientConfiguration().endpointOverride();
  }

  @Override
  public void listUploads(String prefix, BiConsumer<String, String> consumer) throws IOException {
    RemoteIterator<MultipartUpload> listed = fs.listUploads(prefix);
    while (listed.hasNext()) {
      MultipartUpload each = listed.next();
      consumer.accept(each.key(), each.uploadId());
    }
  }

  @Override
  public FileInfo head(String location) throws IOException {
    String key = fs.pathToKey(fs.makeQualified(StorePaths.path(location)));
    try (AuditSpan ignored = fs.createSpan("op_get_file_status", key, null)) {
      HeadObjectRequest request = fs.getRequestFactory().newHeadObjectRequestBuilder(key).build();
      HeadObjectResponse head = retry("head", location, () -> client.headObject(request));
      return FileInfo.file(location, head.contentLength(), head.lastModified().toEpochMilli());
    } catch (UnsupportedRequestException e) {
      // Hadoop 3.3.4 lacks that class, so a caller that named it could not be loaded there.
      throw new UnsupportedOperationException(e);
    }
  }

  @Override
  public boolean copy(Path from, long length, Path to) throws IOException {
    if (length > MAX_COPY_BYTES) {
      return false;
    }
    String source = fs.pathToKey(from);
    String key = fs.pathToKey(to);
    try (AuditSpan ignored = fs.createSpan("op_copy", source, key)) {
      RequestFactory requests = fs.getRequestFactory();
      HeadObjectRequest look = requests.newHeadObjectRequestBuilder(source).build();
      HeadObjectResponse head = retry("head", from, () -> client.headObject(look));
      CopyObjectRequest copy = requests.newCopyObjectRequestBuilder(source, key, head).build();
      retry("copy", to, () -> client.copyObject(copy));
      return true;
    } catch (AWSBadRequestException
        | AWSUnsupportedFeatureException
        | UnsupportedRequestException
        | RuntimeException
        | LinkageError e) {
      LOG.debug("Copying {} through S3A instead", from, e);
      return false;
    }
  }

  @Override
  public boolean deletePlaceholder(String directory) throws IOException {
    String key = fs.pathToKey(fs.makeQualified(StorePaths.path(directory))) + "/";
    return retry("delete", directory, () -> deleteIfAlone(key));
  }

  private boolean deleteIfAlone(String key) throws IOException {
    ListObjectsV2Response below = page(key, false, Position.START);
    if (below.hasCommonPrefixes()
        || !below.contents().stream().map(S3Object::key).toList().equals(List.of(key))) {
      return false;
    }
    try (AuditSpan ignored = fs.createSpan("op_delete", key, null)) {
      client.deleteObject(fs.getRequestFactory().newDeleteObjectRequestBuilder(key).build());
    }
    return true;
  }

  /**
   * Sends a request with S3A's retry policy, which also turns the SDK's exceptions into Hadoop's.
   */
  private <T> T retry(String verb, Object subject, CallableRaisingIOE<T> request)
      throws IOException {
    return retries.retry(verb, subject.toString(), true, request);
  }

  private ListObjectsV2Response page(String prefix, boolean deep, Position at) throws IOException {
    try (AuditSpan ignored = fs.createSpan("op_list_status", prefix, null)) {
      return client.listObjectsV2(
          fs.getRequestFactory()
              .newListObjectsV2RequestBuilder(prefix, deep ? null : "/", pageSize)
              .continuationToken(at.token())
              .startAfter(at.after())
              .build());
    }
  }

  private static void pass(ListObjectsV2Response page, KeyListing listing) {
    for (S3Object object : page.contents()) {
      listing.passObject(object.key(), object.size(), object.lastModified().toEpochMilli());
    }
    for (CommonPrefix prefix : page.commonPrefixes()) {
      listing.passCommonPrefix(prefix.prefix());
    }
  }

  @Override
  public @Nullable InputStream get(Path path) throws IOException {
    String key = fs.pathToKey(path);
    try (AuditSpan ignored = fs.createSpan("op_open", key, null)) {
      GetObjectRequest request = fs.getRequestFactory().newGetObjectRequestBuilder(key).build();
      return new Body(retry("open", path, () -> client.getObject(request)));
    } catch (AccessDeniedException e) {
      throw AccessErrors.judge(path.toString(), e);
    } catch (AWSBadRequestException
        | AWSUnsupportedFeatureException
        | UnsupportedRequestException
        | RuntimeException
        | LinkageError e) {
      LOG.debug("Reading {} through S3A instead", path, e);
      return null;
    }
  }

  /** Closing a response reads it to its end, which is worth it only to keep the connection. */
  private static final class Body extends FilterInputStream {
    private static final long DRAIN_LIMIT = 64 * 1024;

    private final ResponseInputStream<GetObjectResponse> response;

    Body(ResponseInputStream<GetObjectResponse> response) {
      super(response);
      this.response = response;
    }

    @Override
    public void close() throws IOException {
      Long length = response.response().contentLength();
      if (length == null || length > DRAIN_LIMIT) {
        response.abort();
      } else {
        response.close();
      }
    }
  }
}
