package io.tidemark.it.compat;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.it.fixtures.ChildProcess;
import io.tidemark.it.fixtures.Scratch;
import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Finds the built jar, and fetches what runs it: Spark releases, JDKs and conda packages. */
public final class Programs {
  public static final Path PROJECT = Path.of(System.getProperty("tidemark.project"));
  public static final Path TEST_PROJECTS = PROJECT.resolve("integration-tests/src/test/projects");

  private Programs() {}

  /** The jar that users install. */
  public static Path runtimeJar(Path checkout) throws IOException {
    try (Stream<Path> files = Files.list(checkout.resolve("runtime/target"))) {
      List<Path> jars =
          files
              .filter(
                  file -> file.getFileName().toString().matches("tidemark-runtime-.*[0-9T]\\.jar"))
              .toList();
      assertThat(jars).as("the jar of `mvn clean package`").hasSize(1);
      return jars.get(0);
    }
  }

  /** The one for Spark 3.5. */
  public static Path spark35Jar() throws IOException {
    String name =
        runtimeJar(PROJECT).getFileName().toString().replace("runtime-", "runtime-spark3.5_2.12-");
    return PROJECT.resolve("runtime-spark3.5/target").resolve(name);
  }

  /** The archive of the command. */
  public static Path archive() throws IOException {
    Path jar = runtimeJar(PROJECT);
    String name = jar.getFileName().toString();
    return jar.resolveSibling(name.replace("-runtime", "").replace(".jar", "-bin.tar.gz"));
  }

  /** Builds the wheel, with both jars in it. */
  public static Path wheel() throws IOException {
    Path out = Scratch.newDirectory("wheel");
    String python =
        ChildProcess.start(new ProcessBuilder(PROJECT + "/.ci/python"))
            .awaitSuccess()
            .lines()
            .reduce("", (earlier, last) -> last);
    ProcessBuilder build =
        new ProcessBuilder(python, "-m", "hatchling", "build", "-twheel", "-d", out.toString())
            .directory(PROJECT.resolve("python").toFile());
    build.environment().put("TIDEMARK_JARS", join(List.of(runtimeJar(PROJECT), spark35Jar())));
    ChildProcess.start(build).awaitSuccess();
    try (Stream<Path> files = Files.list(out)) {
      return files.findFirst().orElseThrow();
    }
  }

  /** The jar or directory that a class came from. */
  public static Path sourceOf(Class<?> type) {
    try {
      return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
    } catch (URISyntaxException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Installs packages from conda-forge into the user's cache, once, and returns their prefix. */
  public static Path conda(String name, String... packages) {
    String cache =
        System.getenv().getOrDefault("XDG_CACHE_HOME", System.getProperty("user.home") + "/.cache");
    Path prefix = Path.of(cache, "tidemark", name);
    if (!Files.exists(prefix.resolve("conda-meta/history"))) {
      List<String> command = new ArrayList<>(List.of("micromamba", "create", "-y", "-q", "-p"));
      command.addAll(List.of(prefix.toString(), "--override-channels", "-c", "conda-forge"));
      command.addAll(List.of(packages));
      ChildProcess.start(new ProcessBuilder(command)).awaitSuccess();
    }
    return prefix;
  }

  /** This JDK, the one in {@code TIDEMARK_JDK_<release>}, or else conda-forge's. */
  public static Path java(int release) {
    String home =
        release == Runtime.version().feature()
            ? System.getProperty("java.home")
            : System.getenv("TIDEMARK_JDK_" + release);
    return (home != null ? Path.of(home) : conda("openjdk-" + release, "openjdk=" + release))
        .resolve("bin/java");
  }

  static ChildProcess maven(Path directory, String... arguments) {
    List<String> command = new ArrayList<>(List.of("mvn", "-B", "-q"));
    command.addAll(List.of(arguments));
    ProcessBuilder maven = new ProcessBuilder(command).directory(directory.toFile());
    maven
        .environment()
        .merge("MAVEN_OPTS", "-XX:TieredStopAtLevel=1", (own, more) -> own + " " + more);
    return ChildProcess.start(maven);
  }

  /** Runs Maven with these arguments, and returns the jars that the project depends on. */
  public static List<Path> classpath(Path project, String... arguments) throws IOException {
    Path list = Scratch.newDirectory("classpath").resolve("jars");
    List<String> all = new ArrayList<>(List.of(arguments));
    all.addAll(List.of("dependency:build-classpath", "-Dmdep.outputFile=" + list));
    maven(project, all.toArray(String[]::new)).awaitSuccess();
    return Stream.of(Files.readString(list).split(File.pathSeparator, -1)).map(Path::of).toList();
  }

  public static String join(List<Path> classpath) {
    return String.join(File.pathSeparator, classpath.stream().map(Path::toString).toList());
  }
}
