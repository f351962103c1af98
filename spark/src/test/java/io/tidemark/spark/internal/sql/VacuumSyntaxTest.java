package io.tidemark.spark.internal.sql;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.spark.internal.sql.syntax.Grammar;
import io.tidemark.spark.internal.sql.syntax.Grammar.Mistake;
import io.tidemark.spark.internal.sql.syntax.SqlArgument;
import io.tidemark.spark.internal.sql.syntax.SqlArgument.Kind;
import io.tidemark.spark.internal.sql.syntax.Syntax;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class VacuumSyntaxTest {
  private static final String SEED = "20260101";
  private static final Syntax VACUUM = new VacuumStatement().syntax();

  record Written(
      Optional<String> explainMode,
      boolean isTable,
      SqlArgument target,
      Optional<SqlArgument> hours,
      boolean isDryRun) {}

  /** A statement, and one way to write it. */
  record Spelling(Written statement, String sql) {}

  @Property(seed = SEED)
  void everySpellingGivesItsStatement(@ForAll("spellings") Spelling spelling) throws Mistake {
    assertThat(Grammar.begins(spelling.sql(), VACUUM)).isTrue();
    assertThat(parse(spelling.sql(), false)).isEqualTo(spelling.statement());
  }

  @Property(seed = SEED)
  void nothingMayFollowAStatement(
      @ForAll("spellings") Spelling spelling, @ForAll("leftovers") String leftover) {
    assertThatThrownBy(() -> parse(spelling.sql() + "\n" + leftover, false))
        .isInstanceOf(Mistake.class)
        .hasMessageContaining(VACUUM.form());
  }

  @Property(seed = SEED, tries = 5000)
  void anyTextIsAStatementOrAMistakeWithinIt(@ForAll("soups") String soup) {
    String sql = "VACUUM " + soup;
    try {
      Written statement = parse(sql, false);
      assertThat(!statement.isDryRun() || sql.contains("DRY")).isTrue();
      assertThat(statement.hours().isEmpty() || sql.contains("RETAIN")).isTrue();
    } catch (Mistake mistake) {
      assertThat(mistake.position()).isBetween("VACUUM ".length(), sql.length());
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "SELECT 'VACUUM t'",
        "VACUUMS t",
        "-- VACUUM t",
        "/* VACUUM t",
        "EXPLAIN SELECT 1",
        "vacuum_x"
      })
  void otherStatementsAreNotOurs(String sql) {
    assertThat(Grammar.begins(sql, VACUUM)).isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '#',
      value = {
        "VACUUM | 6 | a path in quotes",
        "VACUUM /data/t | 7 | a path in quotes",
        "VACUUM 'open | 7 | a path in quotes",
        "VACUUM a. | 9 | a name",
        "VACUUM t RETAIN HOURS | 16 | a number",
        "VACUUM t RETAIN 1.2.3 HOURS | 16 | a number",
        "VACUUM t RETAIN 7 WEEKS | 18 | DAYS, HOURS or MINUTES",
        "VACUUM t DRY | 12 | RUN",
        "VACUUM t DRYRUN | 9 | the end",
        "VACUUM t; DRY RUN | 10 | the end",
        "VACUUM t /* DRY RUN | 9 | the end"
      })
  void aMistakeSaysWhereAndWhat(String sql, int position, String expected) {
    assertThatThrownBy(() -> parse(sql, false))
        .hasMessageStartingWith("expected " + expected)
        .isInstanceOfSatisfying(
            Mistake.class, mistake -> assertThat(mistake.position()).isEqualTo(position));
  }

  @Test
  void doubleQuotesMakeATableOnlyInStandardSql() throws Mistake {
    assertThat(parse("VACUUM \"t\"", false).isTable()).isFalse();
    assertThat(parse("VACUUM \"t\"", true).isTable()).isTrue();
  }

  @Test
  void hugeTextNeedsNoStack() throws Mistake {
    int size = 1_000_000;
    String path = "'" + "\\'".repeat(size) + "'";

    assertThat(
            parse("/*".repeat(size) + " " + "*/".repeat(size) + "VACUUM " + path, false).target())
        .isEqualTo(new SqlArgument(Kind.STRING, path));
  }

  @Provide
  Arbitrary<Spelling> spellings() {
    Arbitrary<Optional<String>> explain =
        Arbitraries.of("simple", "extended", "cost").optional(0.3);
    Arbitrary<Optional<SqlArgument>> hours =
        Arbitraries.of("0", "168", "0.5", ".25", "2.", "1e2", "-1")
            .map(text -> new SqlArgument(Kind.NUMBER, text))
            .optional(0.6);
    return Combinators.combine(explain, targets(), hours, Arbitraries.of(true, false))
        .as(
            (mode, target, time, isDry) ->
                new Written(mode, target.kind() == Kind.NAME, target, time, isDry))
        .flatMap(statement -> Arbitraries.longs().map(seed -> spell(statement, new Random(seed))));
  }

  @Provide
  Arbitrary<String> leftovers() {
    return Arbitraries.of("x", "'p'", "1", "RUN", "RETAIN", "/*", "*/", "; VACUUM t", "`");
  }

  @Provide
  Arbitrary<String> soups() {
    return pieces(
        "t",
        " ",
        "'",
        "\"",
        "`",
        "\\",
        "r",
        ".",
        ";",
        ":",
        "?",
        "/*",
        "*/",
        "--",
        "\n",
        "(",
        ")",
        "IDENTIFIER",
        " RETAIN ",
        "1",
        " HOURS",
        " DRY",
        " RUN",
        "\0");
  }

  private static Arbitrary<SqlArgument> targets() {
    Arbitrary<String> paths =
        pieces("/a", " DRY RUN", "--", "/*", ";", "\\'", "''", "\\\\", "\"", "é\n", "?")
            .map(text -> "'" + text + "'");
    Arbitrary<String> rawPaths = pieces("/a", "\\", "\"").map(text -> "r'" + text + "'");
    Arbitrary<String> quoted =
        pieces("a", ".", "``", " ", "'", "--", "\\").map(text -> "`x" + text + "`");
    Arbitrary<String> parts =
        Arbitraries.oneOf(quoted, Arbitraries.of("t", "r", "1st", "dry", "retain", "identifier"));
    return Arbitraries.oneOf(
        Arbitraries.oneOf(paths, rawPaths).map(text -> new SqlArgument(Kind.STRING, text)),
        parts
            .list()
            .ofMinSize(1)
            .ofMaxSize(3)
            .map(name -> new SqlArgument(Kind.NAME, String.join(".", name))));
  }

  private static Arbitrary<String> pieces(String... pieces) {
    return Arbitraries.of(pieces).list().ofMaxSize(8).map(list -> String.join("", list));
  }

  private static Spelling spell(Written statement, Random random) {
    List<String> words = new ArrayList<>();
    statement
        .explainMode()
        .ifPresent(
            mode ->
                words.addAll(
                    List.of(
                        anyCase("explain", random), anyCase(mode.replace("simple", ""), random))));
    words.addAll(List.of(anyCase("vacuum", random), statement.target().text()));
    statement
        .hours()
        .ifPresent(
            hours ->
                words.addAll(
                    List.of(
                        anyCase("retain", random),
                        hours.text(),
                        anyCase(random.nextBoolean() ? "hour" : "hours", random))));
    if (statement.isDryRun()) {
      words.addAll(List.of(anyCase("dry", random), anyCase("run", random)));
    }
    words.add(";".repeat(random.nextInt(3)));
    List<String> gaps =
        List.of(" ", "\t\r\n", "\u00a0", "/**/", "/* DRY RUN /* ' */ */", "-- RETAIN 0 HOURS '\n");
    return new Spelling(
        statement,
        words.stream()
            .map(word -> gaps.get(random.nextInt(gaps.size())) + word)
            .collect(joining()));
  }

  private static String anyCase(String word, Random random) {
    return word.chars()
        .mapToObj(c -> Character.toString(random.nextBoolean() ? Character.toUpperCase(c) : c))
        .collect(joining());
  }

  private static Written parse(String sql, boolean doubleQuotesName) throws Mistake {
    Grammar.Parsed parsed = Grammar.parse(sql, VACUUM, doubleQuotesName);
    Map<String, SqlArgument> arguments = parsed.arguments();
    boolean isTable = arguments.containsKey(Grammar.TABLE);
    return new Written(
        parsed.explainMode(),
        isTable,
        requireNonNull(arguments.get(isTable ? Grammar.TABLE : Grammar.PATH)),
        Optional.ofNullable(arguments.get(VacuumStatement.RETAIN)),
        arguments.containsKey(VacuumStatement.DRY_RUN));
  }
}
