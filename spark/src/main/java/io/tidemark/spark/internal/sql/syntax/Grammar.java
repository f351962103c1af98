package io.tidemark.spark.internal.sql.syntax;

import io.tidemark.spark.internal.sql.syntax.SqlArgument.Kind;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Reads one statement. This class handles what all statements share: EXPLAIN, the keywords, and the
 * closing semicolons. The statement's {@link Syntax} reads the rest by calling the public methods,
 * each of which takes one part and stores its value as a named argument.
 */
public final class Grammar {
  /** The name of the target's argument if the target is a table. */
  public static final String TABLE = "table";

  /** The name of the target's argument if the target is a path. */
  public static final String PATH = "path";

  /** The name of the argument that {@link #transaction} stores. */
  public static final String TRANSACTION = "transaction";

  private static final List<String> EXPLAIN_MODES =
      List.of("extended", "codegen", "cost", "formatted");

  private final SqlLexer lexer;
  private final Syntax syntax;
  private final boolean doubleQuotesName;
  private final Map<String, SqlArgument> arguments = new LinkedHashMap<>();
  private int positionalParameters;

  /** A whole statement. {@code explainMode} is present under EXPLAIN. */
  public record Parsed(Optional<String> explainMode, Map<String, SqlArgument> arguments) {}

  /** The text is not a whole statement. The message says what should have come at the position. */
  public static final class Mistake extends Exception {
    private static final long serialVersionUID = 1;
    private final int position;

    private Mistake(int position, String expected, Syntax syntax) {
      super("expected " + expected + ". The form is " + syntax.form());
      this.position = position;
    }

    public int position() {
      return position;
    }
  }

  private Grammar(String sql, Syntax syntax, boolean doubleQuotesName) {
    this.lexer = new SqlLexer(sql, Integer.MAX_VALUE);
    this.syntax = syntax;
    this.doubleQuotesName = doubleQuotesName;
  }

  /** Looks at the first words only, so it costs other statements next to nothing. */
  public static boolean begins(String sql, Syntax syntax) {
    Grammar grammar = new Grammar(sql, syntax, false);
    grammar.explainMode();
    return grammar.takeKeywords();
  }

  /** Refuses the texts on which Spark's parser would take too long. */
  public static void checkNesting(String sql, Syntax syntax) throws Mistake {
    OptionalInt position = SqlLexer.firstNestingFault(sql);
    if (position.isPresent()) {
      String expected =
          "quotes and comments to be closed, and nothing to be nested more than %d deep";
      throw new Mistake(position.getAsInt(), expected.formatted(SqlLexer.MAX_DEPTH), syntax);
    }
  }

  /** With {@code doubleQuotesName}, as in standard SQL, "a" is a table and not a path. */
  public static Parsed parse(String sql, Syntax syntax, boolean doubleQuotesName) throws Mistake {
    Grammar grammar = new Grammar(sql, syntax, doubleQuotesName);
    Optional<String> explainMode = grammar.explainMode();
    grammar.require(grammar.takeKeywords(), syntax.keywords());
    syntax.clauses().read(grammar);
    while (!grammar.lexer.isAtEnd()) {
      grammar.require(grammar.take(";"), "the end of the statement");
    }
    return new Parsed(explainMode, grammar.arguments);
  }

  /** Takes a keyword in any letter case, or a symbol, if it is next. */
  public boolean take(String token) {
    return lexer.take(token);
  }

  /** Takes a keyword or symbol that must be next, or one of its synonyms. */
  public void expect(String token, String... synonyms) throws Mistake {
    require(take(token) || Stream.of(synonyms).anyMatch(this::take), token);
  }

  /** Takes an optional clause of keywords alone, such as DRY RUN. Its words are its name. */
  public void flag(String words) throws Mistake {
    List<String> keywords = List.of(words.split(" ", -1));
    if (take(keywords.get(0))) {
      for (String keyword : keywords.subList(1, keywords.size())) {
        expect(keyword);
      }
      arguments.put(words, new SqlArgument(Kind.TEXT, words));
    }
  }

  /** Takes one of these plural keywords, with or without its S. The argument is the plural. */
  public void unit(String name, String... plurals) throws Mistake {
    for (String plural : plurals) {
      if (take(plural) || take(plural.substring(0, plural.length() - 1))) {
        arguments.put(name, new SqlArgument(Kind.TEXT, plural));
        return;
      }
    }
    String others = String.join(", ", List.of(plurals).subList(0, plurals.length - 1));
    require(false, others + " or " + plurals[plurals.length - 1]);
  }

  /** Takes a path in quotes, or a table's name. Every statement has one target. */
  public void target() throws Mistake {
    Optional<SqlArgument> path = takeString();
    arguments.put(path.isPresent() ? PATH : TABLE, path.isPresent() ? path.get() : table());
  }

  /** Takes {@code <id> ON <target>}. */
  public void transactionOnTarget() throws Mistake {
    transaction();
    expect("ON");
    target();
  }

  /** Takes a transaction's id. */
  public void transaction() throws Mistake {
    Optional<SqlArgument> digits = takeAs(Kind.TEXT, SqlLexer.NUMBER);
    arguments.put(
        TRANSACTION,
        digits.isPresent() ? digits.get() : require(takeString(), "a transaction's id"));
  }

  /** Takes a number, or a parameter. */
  public void number(String name) throws Mistake {
    Optional<SqlArgument> number = takeAs(Kind.NUMBER, SqlLexer.NUMBER);
    arguments.put(name, number.isPresent() ? number.get() : require(takeParameter(), "a number"));
  }

  /** Takes a string, or a parameter. {@code expected} describes it in a syntax error. */
  public void string(String name, String expected) throws Mistake {
    arguments.put(name, require(takeString(), expected));
  }

  /** Takes everything up to the end of the statement, for Spark to parse later. */
  public void rest(String name, String expected) throws Mistake {
    arguments.put(name, new SqlArgument(Kind.TEXT, require(lexer.takeRest(), expected)));
  }

  private boolean takeKeywords() {
    return Stream.of(syntax.keywords().split(" ", -1)).allMatch(this::take);
  }

  private Optional<String> explainMode() {
    return take("EXPLAIN")
        ? Optional.of(EXPLAIN_MODES.stream().filter(this::take).findFirst().orElse("simple"))
        : Optional.empty();
  }

  private SqlArgument table() throws Mistake {
    StringBuilder name = new StringBuilder(require(takeNamePart(), "a path in quotes, or a table"));
    if (name.toString().equalsIgnoreCase("IDENTIFIER") && take("(")) {
      SqlArgument argument = require(takeString(), "a table's name in quotes, or a parameter");
      expect(")");
      return argument;
    }
    while (take(".")) {
      name.append('.').append(require(takeNamePart(), "a name"));
    }
    return new SqlArgument(Kind.NAME, name.toString());
  }

  private Optional<String> takeNamePart() {
    return lexer
        .take(SqlLexer.WORD, SqlLexer.BACKQUOTED_NAME)
        .or(() -> doubleQuotesName ? lexer.take(SqlLexer.DOUBLE_QUOTED_NAME) : Optional.empty());
  }

  private Optional<SqlArgument> takeString() throws Mistake {
    Optional<SqlArgument> string =
        doubleQuotesName
            ? takeAs(Kind.STRING, SqlLexer.SINGLE_QUOTED_STRING)
            : takeAs(Kind.STRING, SqlLexer.SINGLE_QUOTED_STRING, SqlLexer.DOUBLE_QUOTED_STRING);
    return string.isPresent() ? string : takeParameter();
  }

  private Optional<SqlArgument> takeParameter() throws Mistake {
    if (take("?")) {
      String number = Integer.toString(positionalParameters++);
      return Optional.of(new SqlArgument(Kind.POSITIONAL_PARAMETER, number));
    }
    return take(":")
        ? Optional.of(require(takeAs(Kind.NAMED_PARAMETER, SqlLexer.WORD), "a parameter's name"))
        : Optional.empty();
  }

  private Optional<SqlArgument> takeAs(Kind kind, Pattern... tokens) {
    return lexer.take(tokens).map(text -> new SqlArgument(kind, text));
  }

  private <T> T require(Optional<T> found, String expected) throws Mistake {
    require(found.isPresent(), expected);
    return found.orElseThrow();
  }

  private void require(boolean isFound, String expected) throws Mistake {
    if (!isFound) {
      throw new Mistake(lexer.position(), expected, syntax);
    }
  }
}
