package io.tidemark.it.compat;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.it.cluster.Distribution;
import io.tidemark.it.fixtures.ChildProcess;
import io.tidemark.it.fixtures.Minio;
import io.tidemark.it.fixtures.Rows;
import io.tidemark.it.fixtures.Scratch;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The archive and the wheel, away from the checkout. */
class PackagesTest {
  private static final String WROTE =
      "rows: [1, 2, 3, 4, 5]\nhistory: ['overwrite', 'append', 'overwrite']";

  @Tag("ci")
  @ParameterizedTest
  @EnumSource(TestStore.class)
  void theArchiveNeedsOnlyJava(TestStore store) throws IOException {
    Path home = Scratch.newDirectory("some where");
    Path archive = Programs.archive();
    String name = archive.getFileName().toString().replace("-bin.tar.gz", "");
    ChildProcess.start(new ProcessBuilder("tar", "-xzf", archive.toString(), "-C", home.toString()))
        .awaitSuccess();
    Path tools = Files.createDirectory(home.resolve("tools"));
    for (String tool : List.of("bash", "dirname", "readlink", "paste")) {
      Files.createSymbolicLink(
          tools.resolve(tool),
          Stream.of("/usr/bin", "/bin")
              .map(bin -> Path.of(bin, tool))
              .filter(Files::exists)
              .findFirst()
              .orElseThrow());
    }
    TestDir dir = store.newDir();
    Rows.range(Sparks.tidemark(), 0, 2, 2).write().parquet(dir.location());
    Function<String, String> tidemark =
        subcommand -> {
          ProcessBuilder command =
              new ProcessBuilder(
                      home.resolve(name + "/bin/tidemark").toString(), subcommand, dir.location())
                  .directory(tools.toFile());
          command.environment().clear();
          command
              .environment()
              .putAll(
                  Map.of(
                      "PATH",
                      tools.toString(),
                      "JAVA_HOME",
                      System.getProperty("java.home"),
                      "AWS_EC2_METADATA_DISABLED",
                      "true"));
          store
              .hadoopSettings()
              .forEach((key, value) -> command.command().addAll(List.of("-D", key + "=" + value)));
          return ChildProcess.start(command).awaitSuccess();
        };

    assertThat(tidemark.apply("status")).contains("committed", "2 files");
    assertThat(tidemark.apply("history")).contains("append");
    assertThat(tidemark.apply("vacuum")).doesNotContain("Exception");
    assertThat(tidemark.apply("index")).contains("Indexed 2 files");
  }

  @Tag("long")
  @ParameterizedTest
  @ValueSource(strings = {"3.5.5", Distribution.VERSION})
  void theWheelConfiguresARealSparkForMinio(String version) throws IOException {
    boolean isOld = version.startsWith("3.");
    Distribution spark =
        isOld
            ? new Distribution(
                version,
                Spark35.jars().stream()
                    .filter(jar -> jar.getFileName().toString().contains("aws"))
                    .toList())
            : new Distribution();
    Map<String, String> settings = spark.settings();
    settings.remove(Sparks.EXTENSIONS_KEY);
    Minio.hadoopSettings().forEach((key, value) -> settings.put("spark.hadoop." + key, value));
    String script = spark.file("configured.py");
    String wheel = Programs.wheel().toString();
    List<String> arguments =
        new ArrayList<>(List.of(script, wheel, TestStore.S3.newDir().location()));
    settings.forEach((key, value) -> arguments.add(key + "=" + value));
    assertThat(spark.python(arguments.toArray(String[]::new)).awaitSuccess())
        .contains(WROTE, "own jar kept: True");

    String table = TestStore.S3.newDir().location();
    ChildProcess withoutJar = spark.submit(settings, script, wheel, table);
    assertThat(withoutJar.waitFor()).isNotZero();
    assertThat(withoutJar.output()).contains("Give spark-submit --jars");
    Path jar = isOld ? Programs.spark35Jar() : Programs.runtimeJar(Programs.PROJECT);
    assertThat(
            spark.submit(settings, "--jars", jar.toString(), script, wheel, table).awaitSuccess())
        .contains(WROTE);
  }
}
