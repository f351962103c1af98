package io.tidemark.cli.internal.status;

import static java.util.Objects.requireNonNull;

import io.tidemark.cli.internal.ExitCode;
import io.tidemark.cli.internal.Invocation;
import io.tidemark.cli.internal.Json;
import io.tidemark.cli.internal.Subcommand;
import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Text;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "status",
    header = "Explain a directory, or one file.",
    description =
        "For a directory: each transaction, what a vacuum would free, and whether readers that know no markers see the right rows. If something is wrong, it ends with the command to run next. For a file: why it is or is not visible. Writes nothing, so ages go by this machine's clock.",
    footerHeading = Subcommand.EXAMPLES,
    footer = {
      "  tidemark status s3a://bucket/events",
      "  tidemark status --check /data/events",
      "  tidemark status --json /data/events/day=1/part-00000.parquet"
    })
public final class StatusCommand implements Subcommand {
  @Parameters(paramLabel = "PATH", description = "A directory or a file. It is not a glob.")
  private String path = "";

  @Option(
      names = "--check",
      description =
          "For a monitor: exit with 6 if a job is stuck, or else with 7 if readers that know no markers get wrong rows.")
  private boolean checks;

  @Spec private @Nullable CommandSpec spec;

  /** An answer, for programs and for people. */
  interface Status {
    Json json();

    List<String> lines();
  }

  @Override
  public ExitCode run(Invocation invocation) throws IOException {
    String location = invocation.qualify(path);
    Status status = invocation.withProgress(() -> look(invocation, location));
    if (checks && !(status instanceof DirectoryStatus)) {
      throw new ParameterException(
          requireNonNull(spec).commandLine(),
          Text.format("--check needs a directory, and %s is a file.", path));
    }
    invocation.print(status.json(), status.lines());
    return checks && status instanceof DirectoryStatus directory
        ? directory.health()
        : ExitCode.DONE;
  }

  private static Status look(Invocation invocation, String location) throws IOException {
    Optional<FileInfo> found = invocation.storage().io().stat(location);
    if (found.isEmpty()) {
      throw FileExplanation.ofMissing(invocation.storage(), location);
    }
    return found.get().isFile()
        ? FileExplanation.of(invocation.storage(), location)
        : DirectoryStatus.of(invocation, location);
  }
}
