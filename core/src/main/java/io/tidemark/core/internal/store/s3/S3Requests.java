package io.tidemark.core.internal.store.s3;

import io.tidemark.core.FileInfo;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.s3a.S3AFileSystem;
import org.jspecify.annotations.Nullable;

/**
 * What Hadoop's API cannot ask for, sent through S3A's own client, request factory and audit spans.
 */
public interface S3Requests {
  /**
   * A service that serves Hadoop 3.3, whose S3A has the first version of the AWS SDK. Only the jar
   * for Spark 3.5 has one.
   */
  interface OfHadoop33 {
    S3Requests of(FileSystem fs);
  }

  /**
   * Lists the entries whose names begin with {@code start}.
   *
   * @param unwanted tests the names of directories whose trees may be left out
   * @return false, having passed nothing on, if the caller should try S3A's own listing
   */
  boolean list(
      String directory,
      String start,
      boolean deep,
      Predicate<String> unwanted,
      Consumer<FileInfo> consumer)
      throws IOException;

  /**
   * One PUT with {@code If-None-Match}. S3A's stream would log a long warning for each lost race,
   * which is routine.
   */
  ConditionalPuts.Answer sendConditionalPut(Path path, PartBuffer bytes) throws IOException;

  /** One plain PUT. Returns false, having sent nothing, if the caller should use S3A's stream. */
  boolean put(Path path, byte[] bytes) throws IOException;

  /**
   * One HEAD. Where S3A finds no object, it goes on to look for a directory of that name.
   *
   * @throws java.io.FileNotFoundException if there is no such object
   */
  FileInfo head(String location) throws IOException;

  /** Copies on the server. Returns false if the caller should move the bytes itself. */
  boolean copy(Path from, long length, Path to) throws IOException;

  /** Deletes the key that stands for a directory, if no other lies below it. */
  boolean deletePlaceholder(String directory) throws IOException;

  /**
   * One request, for a Hadoop that has no bulk delete. Returns S3's code for each key that failed.
   */
  Map<Path, String> delete(List<Path> files) throws IOException;

  /** The whole object with no HEAD before it, or null if the caller should try S3A's own stream. */
  @Nullable InputStream get(Path path) throws IOException;

  /** Where the client sends its requests. Empty if the SDK chooses one of Amazon's endpoints. */
  Optional<URI> endpoint();

  /** Passes on the key and the id of each unfinished upload. */
  void listUploads(String prefix, BiConsumer<String, String> consumer) throws IOException;

  /** Directory buckets list only whole directories, and client-side encryption alters lengths. */
  static boolean suit(FileSystem fs) throws IOException {
    Configuration conf = fs.getConf();
    return !fs.hasPathCapability(new Path("/"), "fs.s3a.capability.s3express.storage")
        && conf.getInt("fs.s3a.list.version", 2) != 1
        && !((S3AFileSystem) fs).getS3EncryptionAlgorithm().getMethod().startsWith("CSE");
  }
}
