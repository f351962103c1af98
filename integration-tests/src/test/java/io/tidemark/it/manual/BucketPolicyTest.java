package io.tidemark.it.manual;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.it.fixtures.Gate;
import io.tidemark.it.fixtures.Minio;
import io.tidemark.it.fixtures.Rows;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.Tasks;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.http.apache.ApacheHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.model.BucketVersioningStatus;
import software.amazon.awssdk.services.sts.StsClient;
import software.amazon.awssdk.services.sts.model.Credentials;

/** The policies of docs/reference/s3.md, as MinIO enforces them on temporary credentials. */
@Tag("ci")
class BucketPolicyTest {
  private static final String READER = Page.named("reference/s3.md").codeBlocks("json").get(0);
  private static final String WRITER = Page.named("reference/s3.md").codeBlocks("json").get(1);
  private static final int SMALLEST_PART = 5 << 20;

  private final String bucket = "policy-" + UUID.randomUUID();
  private final String table = "s3a://" + bucket + "/events";

  @BeforeEach
  void createTheBucket() {
    Minio.client().createBucket(request -> request.bucket(bucket));
  }

  @ParameterizedTest(name = "versioned: {0}")
  @ValueSource(booleans = {false, true})
  void thePoliciesAreEnough(boolean isVersioned) throws IOException {
    if (isVersioned) {
      Minio.client()
          .putBucketVersioning(
              request ->
                  request
                      .bucket(bucket)
                      .versioningConfiguration(to -> to.status(BucketVersioningStatus.ENABLED)));
    }

    doAWritersWork(WRITER);

    assertThat(read(READER, table)).isEqualTo(Rows.ids(20, 24));
    assertThat(read(READER, table + "/p=1")).containsExactly(21L, 23L);
    assertThat(Minio.client().listObjectsV2(request -> request.bucket(bucket)).contents())
        .filteredOn(object -> object.key().endsWith(".parquet"))
        .hasSize(2);
    assertThat(Minio.client().listObjectVersions(request -> request.bucket(bucket)).versions())
        .filteredOn(version -> version.key().endsWith(".parquet"))
        .hasSize(isVersioned ? 6 : 2);
  }

  static List<String> writersActions() {
    return actionsOf(WRITER);
  }

  @ParameterizedTest
  @MethodSource("writersActions")
  void aWriterNeedsEachAction(String action) {
    assertDenied(() -> doAWritersWork(without(action, WRITER)));
  }

  @Test
  void aReaderNeedsEachActionAndCannotWrite() {
    write(session(WRITER), "append", 0);

    for (String action : actionsOf(READER)) {
      assertDenied(() -> read(without(action, READER), table));
    }
    assertDenied(() -> write(session(READER), "overwrite", 10));
    assertThat(read(READER, table)).isEqualTo(Rows.ids(0, 4));
  }

  private void doAWritersWork(String policy) throws IOException {
    SparkSession spark = session(policy);
    write(spark, "append", 0);
    write(spark, "overwrite", 10);
    spark.conf().set("tidemark.retain-replaced", "1h");
    write(spark, "overwrite", 20);
    spark.sql("VACUUM '" + table + "' RETAIN 0 HOURS").collect();
    assertThat(Rows.ids(spark.read().parquet(table))).isEqualTo(Rows.ids(20, 24));
    cancelALargeUpload(spark.sessionState().newHadoopConf());
    vacuumAStuckJob(spark);
  }

  /** A vacuum only warns of a refusal. */
  private void vacuumAStuckJob(SparkSession spark) throws IOException {
    try (Gate gate = new Gate()) {
      CompletableFuture<Void> job =
          Tasks.inBackground(
              () ->
                  Tasks.blockAt(Rows.partitioned(spark, 30, 34, 1, "id DIV 2"), "id = 33", gate)
                      .write()
                      .option(Sparks.THROUGH_DRIVER_KEY, false)
                      .partitionBy("p")
                      .mode("append")
                      .parquet(table));
      gate.awaitArrivals(1);
      spark.sql("VACUUM '" + table + "' RETAIN 0 HOURS").collect();
      boolean isLeft =
          Minio.client().listMultipartUploads(request -> request.bucket(bucket)).uploads().stream()
              .anyMatch(upload -> upload.key().startsWith("events/p=15/"));
      gate.open();
      assertThatThrownBy(job::join).hasStackTraceContaining("took it for dead");
      if (isLeft) {
        throw new IOException("Denied: the upload of its finished file is still open");
      }
    }
  }

  /** As a task does that is killed. S3A only logs a refusal, so ask the server what is left. */
  private void cancelALargeUpload(Configuration conf) throws IOException {
    conf.setInt("fs.s3a.multipart.size", SMALLEST_PART);
    Path file = new Path(table, "large");
    try (FileSystem store = file.getFileSystem(conf);
        FSDataOutputStream out = store.create(file)) {
      out.write(new byte[SMALLEST_PART + 1]);
      assertThat(isUploading()).isTrue();
      out.abort();
    }
    if (isUploading()) {
      throw new IOException("Denied: the upload is still open");
    }
  }

  private boolean isUploading() {
    return !Minio.client()
        .listMultipartUploads(request -> request.bucket(bucket).prefix("events/large"))
        .uploads()
        .isEmpty();
  }

  private void write(SparkSession spark, String mode, long from) {
    Rows.partitioned(spark, from, from + 4, 1, "id % 2")
        .write()
        .partitionBy("p")
        .mode(mode)
        .parquet(table);
  }

  private List<Long> read(String policy, String location) {
    return Rows.ids(session(policy).read().parquet(location));
  }

  private static void assertDenied(ThrowingCallable work) {
    assertThatThrownBy(work)
        .extracting(ExceptionUtils::getStackTrace)
        .asString()
        .containsPattern("Denied|Status Code: 403");
  }

  private static List<String> actionsOf(String policy) {
    return Page.firstGroups("\"(s3:\\w+)\"", policy);
  }

  /** A statement must have an action, so one that nothing uses takes its place. */
  private static String without(String action, String policy) {
    return policy.replace(
        action, action.contains("Bucket") ? "s3:GetBucketTagging" : "s3:GetObjectTagging");
  }

  private SparkSession session(String policy) {
    Credentials credentials = credentials(policy.replace(":::bucket", ":::" + bucket));
    return Sparks.session(
        Map.of(
            "fs.s3a.impl.disable.cache", "true",
            "fs.s3a.aws.credentials.provider",
                "org.apache.hadoop.fs.s3a.TemporaryAWSCredentialsProvider",
            "fs.s3a.access.key", credentials.accessKeyId(),
            "fs.s3a.secret.key", credentials.secretAccessKey(),
            "fs.s3a.session.token", credentials.sessionToken()),
        Sparks.TIDEMARK);
  }

  private static Credentials credentials(String policy) {
    URI minio = Minio.client().serviceClientConfiguration().endpointOverride().orElseThrow();
    try (StsClient tokens =
        StsClient.builder()
            .endpointOverride(minio)
            .region(Region.of(Minio.REGION))
            .credentialsProvider(
                StaticCredentialsProvider.create(
                    AwsBasicCredentials.create(Minio.ACCESS_KEY, Minio.SECRET_KEY)))
            .httpClientBuilder(ApacheHttpClient.builder())
            .build()) {
      return tokens.assumeRole(request -> request.policy(policy)).credentials();
    }
  }
}
