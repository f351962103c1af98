package io.tidemark.it.readers;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.it.fixtures.ChildProcess;
import io.tidemark.it.fixtures.Gate;
import io.tidemark.it.fixtures.Minio;
import io.tidemark.it.fixtures.Scratch;
import io.tidemark.it.fixtures.TestDir;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;

/** A reader in Python that reads a directory over and over. */
final class Poller implements AutoCloseable {
  private final java.nio.file.Path stop = Scratch.newDirectory("poller").resolve("stop");
  private final ChildProcess process;

  /** Returns after its first read. */
  Poller(String way, TestDir dir) {
    List<String> arguments = new ArrayList<>(List.of(way, dir.location(), stop.toString()));
    if (dir.location().startsWith("s3a:")) {
      arguments.addAll(
          List.of(
              Minio.proxy().endpoint().toString(),
              Minio.REGION,
              Minio.ACCESS_KEY,
              Minio.SECRET_KEY));
    }
    process = Python.start("poll.py", arguments.toArray(String[]::new));
    awaitRead();
  }

  /** Waits for a whole read that begins after this call. */
  void awaitRead() {
    long before = reads();
    Gate.await("a read", () -> !process.isAlive() || reads() > before + 1);
    assertThat(process.isAlive()).as(process::output).isTrue();
  }

  /** Stops it, and returns each different result in the order in which it first came. */
  List<String> results() throws IOException {
    Files.createFile(stop);
    return Python.after("seen: ", process.awaitSuccess().lines().toList());
  }

  private long reads() {
    return process.output().lines().filter("polled"::equals).count();
  }

  @Override
  public void close() {
    process.close();
  }
}
