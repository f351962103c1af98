package io.tidemark.it.storage;

import static io.tidemark.it.storage.IcebergS3FileIOTest.S3_FILE_IO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.core.HadoopFileIO;
import io.tidemark.core.Uploads;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.testing.InMemoryFileIO;
import io.tidemark.it.fixtures.Debris;
import io.tidemark.it.fixtures.Minio;
import io.tidemark.it.fixtures.RequestLog;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import io.tidemark.table.TidemarkTable;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.services.s3.model.HeadObjectResponse;

/** What Hadoop's settings ask of a store holds for all that Tidemark writes, or nothing is. */
class StoreSettingsTest {
  private static final String S3A_KMS =
      "fs.s3a.encryption.algorithm=SSE-KMS fs.s3a.encryption.key=" + Minio.KMS_KEY;
  private static final String ICEBERG_KMS =
      "tidemark.io.s3.sse.type=kms tidemark.io.s3.sse.key=" + Minio.KMS_KEY;

  private final TestDir dir = TestStore.S3.newDir();

  @ParameterizedTest
  @ValueSource(strings = {"", S3_FILE_IO, "org.apache.iceberg.hadoop.HadoopFileIO"})
  void dataFilesAndARevertsCopiesAreStoredAsHadoopSays(String className) throws IOException {
    Map<String, String> settings =
        settings(
            S3A_KMS,
            "fs.s3a.create.storage.class=reduced_redundancy tidemark.retain-replaced=1d",
            className.equals(S3_FILE_IO) ? ICEBERG_KMS : "");
    if (!className.isEmpty()) { // Without one, each data file is a multipart upload.
      settings.putAll(IcebergS3FileIOTest.settings(className));
    }
    TidemarkTable table = TidemarkTable.of(dir.location(), conf(settings));

    overwrite(settings);
    overwrite(settings);
    table.revert(table.history().get(0).id());

    assertThat(dir.dataFiles())
        .hasSize(3)
        .allSatisfy(
            file -> assertThat(head(file).storageClassAsString()).isEqualTo("REDUCED_REDUNDANCY"));
    assertThat(dir.files())
        .allSatisfy(file -> assertThat(head(file).ssekmsKeyId()).endsWith(Minio.KMS_KEY));
  }

  @ParameterizedTest
  @CsvSource({
    S3A_KMS + ", tidemark.io.s3.sse.type",
    ICEBERG_KMS + ", fs.s3a.encryption.algorithm",
    S3A_KMS + " tidemark.io.s3.sse.type=kms tidemark.io.s3.sse.key=other, tidemark.io.s3.sse.key",
    "fs.s3a.bucket.tidemark.encryption.algorithm=AES256, tidemark.io.s3.sse.type",
    "fs.s3a.server-side-encryption-algorithm=AES256, tidemark.io.s3.sse.type",
    S3A_KMS + " " + ICEBERG_KMS + " fs.s3a.encryption.context=a=b, fs.s3a.encryption.context",
    "fs.s3a.acl.default=BucketOwnerFullControl, tidemark.io.s3.acl"
  })
  void markersThatWouldBeProtectedOtherwiseAreRefused(String given, String named) {
    Map<String, String> settings = settings(given);
    settings.putAll(IcebergS3FileIOTest.settings(S3_FILE_IO));

    assertThatThrownBy(() -> overwrite(settings)).hasMessageContainingAll(named, "io-impl");
    assertThat(dir.files()).isEmpty();

    Debris.openJob(dir, "7", "p=1");
    List<String> before = dir.files();
    assertThatThrownBy(() -> TidemarkTable.of(dir.location(), conf(settings)).abort("7"))
        .hasMessageContaining(named);
    assertThat(dir.files()).isEqualTo(before);
  }

  /** No connector is loaded: the store is a map. */
  @ParameterizedTest
  @CsvSource({
    "gs://bucket/_a, fs.gs.encryption.key",
    "abfss://c@account.example/_a, fs.azure.encryption.encoded.client-provided-key",
    "abfss://c@account.example/_a, fs.azure.encryption.context.provider.type.account.example"
  })
  void soAreThoseOfOtherClouds(String marker, String key) {
    Configuration conf = new Configuration(false);
    conf.set("tidemark.io-impl", InMemoryFileIO.class.getName());
    conf.set(key, "secret");

    assertThatThrownBy(() -> Storage.of(conf).io().putIfAbsent(marker, out -> {}))
        .hasMessageContaining(key.replace(".account.example", ""))
        .hasMessageNotContaining("secret");
  }

  @ParameterizedTest
  @ValueSource(strings = {"fs.s3a.", "fs.s3a.bucket.tidemark."})
  void publishingAtTheCommitWithoutMultipartUploadsIsRefusedBeforeAnyWrite(String prefix) {
    Map<String, String> settings =
        settings(prefix + "multipart.uploads.enabled=false tidemark.publish=commit");

    try (RequestLog log = dir.record()) {
      assertThatThrownBy(() -> overwrite(settings))
          .hasMessageContainingAll("fs.s3a.multipart.uploads.enabled", "Unset tidemark.publish");
      assertThat(log.requests()).allMatch(each -> each.kind().name().matches("HEAD|LIST"));
    }
  }

  @Test
  void whoeverMayStartNoUploadStillCancelsThoseOfOthers() throws IOException {
    Uploads.Output unfinished =
        new HadoopFileIO(TestStore.S3.conf())
            .uploads(dir.location())
            .orElseThrow()
            .start(dir.location() + "/a");
    unfinished.write(1);
    unfinished.close();

    try (HadoopFileIO io =
        new HadoopFileIO(conf(settings("fs.s3a.multipart.uploads.enabled=false")))) {
      Uploads uploads = io.uploads(dir.location()).orElseThrow();
      uploads.cancel(uploads.below(dir.location()).get(0));
      assertThat(uploads.below(dir.location())).isEmpty();
    }
  }

  /** Hadoop's cached file system would not take them. */
  private static Map<String, String> settings(String... texts) {
    Map<String, String> settings = new HashMap<>(Map.of("fs.s3a.impl.disable.cache", "true"));
    for (String pair : String.join(" ", texts).strip().split(" +", -1)) {
      String[] parts = pair.split("=", 2);
      settings.put(parts[0], parts[1]);
    }
    return settings;
  }

  private static Configuration conf(Map<String, String> settings) {
    Configuration conf = TestStore.S3.conf();
    settings.forEach(conf::set);
    return conf;
  }

  private void overwrite(Map<String, String> settings) {
    Sparks.tidemark()
        .range(0, 3, 1, 1)
        .write()
        .options(settings)
        .mode("overwrite")
        .csv(dir.location());
  }

  private HeadObjectResponse head(String file) {
    String key = dir.path().toUri().getPath().substring(1) + "/" + file;
    return Minio.client().headObject(head -> head.bucket(Minio.BUCKET).key(key));
  }
}
