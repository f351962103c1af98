package io.tidemark.it.storage;

import io.tidemark.core.internal.store.S3Endpoint;
import io.tidemark.it.fixtures.Minio;
import org.junit.jupiter.api.Test;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.conf.Configuration;
import java.net.URI;
import java.io.IOException;
import static org.assertj.core.api.Assertions.assertThat;
import io.tidemark.core.FileIO;
import io.tidemark.core.HadoopFileIO;
import io.tidemark.core.testing.FileIOContract;
import io.tidemark.it.fixtures.TestStore;

class S3AFileIOTest extends FileIOContract {
  @Override
  protected FileIO io() {
    return new HadoopFileIO(TestStore.S3.conf());
  }

  @Override
  protected String root() {
    return TestStore.S3.newDir().location();
  }

  /** Only a client that tells its endpoint can be known for Amazon's. This runs on each Hadoop. */
  @Test
  void theClientTellsItsEndpoint() throws IOException {
    Configuration conf = TestStore.S3.conf();
    try (FileSystem fs = FileSystem.newInstance(URI.create(root()), conf)) {
      S3Endpoint endpoint = S3Endpoint.of(fs);

      assertThat(endpoint.name()).contains("[" + Minio.proxy().endpoint());
      assertThat(endpoint.isAmazon()).isFalse();
    }
  }
}
