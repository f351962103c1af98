package io.tidemark.core.internal.store;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Locations;
import java.io.FileNotFoundException;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.util.List;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.s3a.AWSBadRequestException;
import org.apache.hadoop.fs.s3a.AWSUnsupportedFeatureException;
import org.apache.hadoop.fs.s3a.Invoker;
import org.apache.hadoop.fs.s3a.S3AFileSystem;
import org.apache.hadoop.fs.s3a.S3ARetryPolicy;
import org.apache.hadoop.fs.s3a.api.UnsupportedRequestException;
import org.apache.hadoop.fs.store.audit.AuditSpan;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.core.ResponseInputStream;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.CommonPrefix;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;
import software.amazon.awssdk.services.s3.model.HeadObjectResponse;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Response;
import software.amazon.awssdk.services.s3.model.PutObjectRequest;
import software.amazon.awssdk.services.s3.model.S3Object;

/**
 * What Hadoop's API cannot ask for, sent through S3A's own client, request factory and audit spans:
 * a listing by prefix, a GET with no HEAD before it, a PUT from memory, and a copy.
 */
final class S3Requests {
  private static final Logger LOG = LoggerFactory.getLogger(S3Requests.class);

  /** S3 copies no more than this with one request. */
  private static final long MAX_COPY_BYTES = 5L << 30;

  private final S3AFileSystem fs;
  private final S3Client client;
  private final int pageSize;
  private final Invoker retries;

  S3Requests(FileSystem fs) {
    this.fs = (S3AFileSystem) fs;
    this.client = this.fs.getS3AInternals().getAmazonS3Client("Tidemark reads its markers");
    this.pageSize = fs.getConf().getInt("fs.s3a.paging.maximum", 5000);
    this.retries = new Invoker(new S3ARetryPolicy(fs.getConf()), Invoker.LOG_EVENT);
  }

  /** Directory buckets list only whole directories, and client-side encryption alters lengths. */
  static boolean suits(FileSystem fs) throws IOException {
    Configuration conf = fs.getConf();
    return !fs.hasPathCapability(new Path("/"), "fs.s3a.capability.s3express.storage")
        && conf.getInt("fs.s3a.list.version", 2) != 1
        && !((S3AFileSystem) fs).getS3EncryptionAlgorithm().getMethod().startsWith("CSE");
  }

  /**
   * Lists the entries whose names begin with {@code start}.
   *
   * @return false, having passed nothing on, if the caller should try S3A's own listing
   */
  boolean list(String directory, String start, boolean deep, Consumer<FileInfo> consumer)
      throws IOException {
    String key = fs.pathToKey(fs.makeQualified(StorePaths.path(directory)));
    String base = key.isEmpty() ? "" : key + "/";
    ListObjectsV2Response page;
    try {
      page = retries.retry("list", directory, true, () -> page(base + start, deep, null));
    } catch (AWSBadRequestException
        | AWSUnsupportedFeatureException
        | UnsupportedRequestException
        | FileNotFoundException
        | RuntimeException
        | LinkageError e) {
      // Only if the request is not understood. A busy store is not helped by a longer listing.
      LOG.debug("Listing {} through S3A instead", directory, e);
      return false;
    }
    pass(page, directory, base, consumer);
    while (Boolean.TRUE.equals(page.isTruncated())) {
      String token = page.nextContinuationToken();
      if (token == null) {
        throw new IOException("The listing of " + directory + " broke off with no way to go on");
      }
      page = retries.retry("list", directory, true, () -> page(base + start, deep, token));
      pass(page, directory, base, consumer);
    }
    return true;
  }

  /**
   * One conditional PUT from memory. S3A's stream would go through a file on disk, and log a long
   * warning for each lost race, which is routine when executors mark the same directory.
   *
   * @return false, having sent nothing, if the caller should use that stream all the same
   */
  boolean sendConditionalPut(Path path, byte[] bytes) throws IOException {
    String key = fs.pathToKey(path);
    try (AuditSpan ignored = fs.createSpan("op_create", key, null)) {
      PutObjectRequest request;
      try {
        request =
            fs.getRequestFactory()
                .newPutObjectRequestBuilder(key, null, bytes.length, false)
                .ifNoneMatch("*")
                .build();
      } catch (LinkageError e) {
        LOG.debug("Writing {} through S3A instead", path, e);
        return false;
      }
      retries.retry(
          "put",
          path.toString(),
          true,
          () -> client.putObject(request, RequestBody.fromBytes(bytes)));
      return true;
    }
  }

  /** Copies on the server. Returns false if the caller should move the bytes itself. */
  boolean copy(Path from, long length, Path to) throws IOException {
    if (length > MAX_COPY_BYTES) {
      return false;
    }
    String source = fs.pathToKey(from);
    String key = fs.pathToKey(to);
    try (AuditSpan ignored = fs.createSpan("op_copy", source, key)) {
      HeadObjectResponse head =
          retries.retry(
              "head",
              from.toString(),
              true,
              () ->
                  client.headObject(
                      fs.getRequestFactory().newHeadObjectRequestBuilder(source).build()));
      retries.retry(
          "copy",
          to.toString(),
          true,
          () ->
              client.copyObject(
                  fs.getRequestFactory().newCopyObjectRequestBuilder(source, key, head).build()));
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

  /** Deletes the key that stands for a directory, if no other lies below it. */
  boolean deletePlaceholder(String directory) throws IOException {
    String key = fs.pathToKey(fs.makeQualified(StorePaths.path(directory))) + "/";
    return retries.retry(
        "delete",
        directory,
        true,
        () -> {
          ListObjectsV2Response below = page(key, false, null);
          if (below.hasCommonPrefixes()
              || !below.contents().stream().map(S3Object::key).toList().equals(List.of(key))) {
            return false;
          }
          try (AuditSpan ignored = fs.createSpan("op_delete", key, null)) {
            client.deleteObject(fs.getRequestFactory().newDeleteObjectRequestBuilder(key).build());
          }
          return true;
        });
  }

  private ListObjectsV2Response page(String prefix, boolean deep, @Nullable String token)
      throws IOException {
    try (AuditSpan ignored = fs.createSpan("op_list_status", prefix, null)) {
      return client.listObjectsV2(
          fs.getRequestFactory()
              .newListObjectsV2RequestBuilder(prefix, deep ? null : "/", pageSize)
              .continuationToken(token)
              .build());
    }
  }

  private static void pass(
      ListObjectsV2Response page, String directory, String base, Consumer<FileInfo> consumer) {
    for (S3Object object : page.contents()) {
      String relative = object.key().substring(base.length());
      if (relative.endsWith("/")) {
        passDirectory(directory, relative, consumer);
      } else if (isAddressable(relative) && !relative.endsWith("_$folder$")) {
        long modified = object.lastModified().toEpochMilli();
        consumer.accept(
            FileInfo.file(Locations.child(directory, relative), object.size(), modified));
      }
    }
    for (CommonPrefix prefix : page.commonPrefixes()) {
      passDirectory(directory, prefix.prefix().substring(base.length()), consumer);
    }
  }

  private static void passDirectory(String parent, String withSlash, Consumer<FileInfo> consumer) {
    String relative = withSlash.substring(0, withSlash.length() - 1);
    if (isAddressable(relative)) {
      consumer.accept(FileInfo.directory(Locations.child(parent, relative)));
    }
  }

  /** Hadoop would turn a key with an empty, "." or ".." segment into the path of another. */
  private static boolean isAddressable(String relative) {
    String framed = "/" + relative + "/";
    return !framed.contains("//") && !framed.contains("/./") && !framed.contains("/../");
  }

  /** The whole object, or null if the caller should try S3A's own stream. */
  @Nullable InputStream get(Path path) throws IOException {
    String key = fs.pathToKey(path);
    try (AuditSpan ignored = fs.createSpan("op_open", key, null)) {
      return new Body(
          retries.retry(
              "open",
              path.toString(),
              true,
              () ->
                  client.getObject(
                      fs.getRequestFactory().newGetObjectRequestBuilder(key).build())));
    } catch (AccessDeniedException e) {
      throw Denials.judge(path.toString(), e);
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
