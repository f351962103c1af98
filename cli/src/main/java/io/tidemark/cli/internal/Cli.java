package io.tidemark.cli.internal;

import io.tidemark.cli.internal.command.AbortCommand;
import io.tidemark.cli.internal.command.HistoryCommand;
import io.tidemark.cli.internal.command.IndexCommand;
import io.tidemark.cli.internal.command.LsCommand;
import io.tidemark.cli.internal.command.PurgeCommand;
import io.tidemark.cli.internal.command.ReleaseKeyCommand;
import io.tidemark.cli.internal.command.RestoreCommand;
import io.tidemark.cli.internal.command.RevertCommand;
import io.tidemark.cli.internal.command.SettleCommand;
import io.tidemark.cli.internal.command.StripCommand;
import io.tidemark.cli.internal.command.VacuumCommand;
import io.tidemark.cli.internal.status.StatusCommand;
import io.tidemark.core.internal.settings.SettingKeys;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.hadoop.conf.Configuration;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Help.Ansi;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;

/** Parses the arguments, runs one subcommand, and turns its failure into a message. */
@Command(
    name = "tidemark",
    description = "Explains and cleans the directories that Tidemark's jobs write.",
    synopsisSubcommandLabel = "COMMAND",
    subcommands = {
      LsCommand.class,
      StatusCommand.class,
      HistoryCommand.class,
      RevertCommand.class,
      RestoreCommand.class,
      VacuumCommand.class,
      AbortCommand.class,
      ReleaseKeyCommand.class,
      SettleCommand.class,
      PurgeCommand.class,
      StripCommand.class,
      IndexCommand.class,
    },
    footerHeading = Subcommand.EXAMPLES,
    footer = {
      "  tidemark status /data/events",
      "  tidemark vacuum s3a://bucket/events -D fs.s3a.endpoint=http://localhost:9000",
      "  tidemark vacuum --help"
    })
public final class Cli {
  private final Map<String, String> definitions = new LinkedHashMap<>();

  @Option(names = "--json", scope = ScopeType.INHERIT, description = "Print one JSON object.")
  private boolean wantsJson;

  @Option(
      names = "--verbose",
      scope = ScopeType.INHERIT,
      description = "Show Hadoop's log, and the stack trace of an error.")
  private boolean isVerbose;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Show this help.")
  private boolean wantsHelp;

  @Option(names = "--version", versionHelp = true, description = "Show the version.")
  private boolean wantsVersion;

  private Cli() {}

  /**
   * A method, because with a field the {@code -D} options after the subcommand would displace those
   * before it.
   */
  @Option(
      names = "-D",
      paramLabel = "KEY=VALUE",
      scope = ScopeType.INHERIT,
      description = "A Hadoop or Tidemark setting. May be repeated.")
  void define(Map<String, String> settings) {
    definitions.putAll(settings);
  }

  /** Returns the exit code. */
  public static int run(
      List<String> arguments, Map<String, String> environment, Terminal terminal) {
    Cli cli = new Cli();
    try {
      ExitCode code = cli.dispatch(arguments, environment, terminal);
      terminal.flush();
      return code.number();
    } catch (ParameterException e) {
      terminal.tell("tidemark: " + e.getMessage());
      terminal.tell(
          "See `%s --help`.".formatted(e.getCommandLine().getCommandSpec().qualifiedName()));
      return ExitCode.USAGE.number();
    } catch (IOException | RuntimeException | LinkageError | OutOfMemoryError e) {
      cli.report(e, terminal);
      return Failures.exitCode(e).number();
    }
  }

  private ExitCode dispatch(
      List<String> arguments, Map<String, String> environment, Terminal terminal)
      throws IOException {
    // A path may begin with @.
    CommandLine parser =
        new CommandLine(this).setExpandAtFiles(false).setCaseInsensitiveEnumValuesAllowed(true);
    ParseResult parsed = parser.parseArgs(arguments.toArray(String[]::new));
    CommandLine chosen =
        parsed.hasSubcommand() ? parsed.subcommand().commandSpec().commandLine() : parser;
    if (wantsVersion) {
      String version = Cli.class.getPackage().getImplementationVersion();
      terminal.print("tidemark " + Objects.requireNonNullElse(version, "(not from its jar)"));
      return ExitCode.DONE;
    }
    Object command = chosen.getCommand();
    if (!wantsHelp && command instanceof Subcommand subcommand) {
      Configuration conf = new Configuration();
      HadoopSettings.of(conf, environment, definitions).forEach(conf::set);
      SettingKeys.warnings(conf).forEach(terminal::warn);
      return subcommand.run(Invocation.of(conf, terminal, wantsJson));
    }
    return showHelp(chosen, terminal);
  }

  private ExitCode showHelp(CommandLine command, Terminal terminal) throws IOException {
    command
        .getCommandSpec()
        .usageMessage()
        .exitCodeListHeading("%nExit codes:%n")
        .exitCodeList(ExitCode.meanings());
    String help = command.getUsageMessage(Ansi.OFF);
    if (wantsHelp) {
      terminal.printRaw(help);
      return ExitCode.DONE;
    }
    help.lines().forEach(terminal::tell);
    return ExitCode.USAGE;
  }

  private void report(Throwable failure, Terminal terminal) {
    if (!Failures.isBrokenPipe(failure)) {
      terminal.tell("tidemark: " + Failures.describe(failure));
    }
    if (isVerbose) {
      StringWriter trace = new StringWriter();
      failure.printStackTrace(new PrintWriter(trace));
      trace.toString().replace("\t", "  ").lines().forEach(terminal::tell);
    }
  }
}
