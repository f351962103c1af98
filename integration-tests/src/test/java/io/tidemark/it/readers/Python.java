package io.tidemark.it.readers;

import io.tidemark.it.compat.Programs;
import io.tidemark.it.fixtures.ChildProcess;
import java.nio.file.Path;
import java.util.List;

/**
 * Runs the scripts of these tests with conda-forge's builds of the readers, and the checkout's
 * Python package.
 */
final class Python {
  private static final String PROGRAM =
      ChildProcess.start(new ProcessBuilder(Programs.PROJECT.resolve(".ci/python").toString()))
          .awaitSuccess()
          .lines()
          .reduce("", (earlier, last) -> last);
  private static final Path SCRIPTS =
      Programs.PROJECT.resolve("integration-tests/src/test/resources/readers");

  private Python() {}

  /** Returns what the script printed, line by line. */
  static List<String> run(String script, String... arguments) {
    return start(script, arguments).awaitSuccess().lines().toList();
  }

  static ChildProcess start(String script, String... arguments) {
    ProcessBuilder command = new ProcessBuilder(PROGRAM, SCRIPTS.resolve(script).toString());
    command.command().addAll(List.of(arguments));
    command.environment().put("PYTHONPATH", Programs.PROJECT.resolve("python/src").toString());
    command.environment().put("AWS_EC2_METADATA_DISABLED", "true");
    return ChildProcess.start(command);
  }

  /** What follows the prefix, in the lines that have it. */
  static List<String> after(String prefix, List<String> lines) {
    return lines.stream()
        .filter(line -> line.startsWith(prefix))
        .map(line -> line.substring(prefix.length()))
        .toList();
  }
}
