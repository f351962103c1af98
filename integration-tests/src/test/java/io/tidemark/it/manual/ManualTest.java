package io.tidemark.it.manual;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.core.internal.settings.Setting;
import io.tidemark.core.internal.settings.SettingKeys;
import io.tidemark.it.compat.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.SparkThrowableHelper;
import org.junit.jupiter.api.Test;

/** Keeps the manual in step with the code. */
class ManualTest {
  @Test
  void everyQuotedMessageExists() throws IOException {
    List<String> strings = stringsOfTheProduct();
    for (Path file : filesBelow(Programs.PROJECT.resolve("python/src"), ".py")) {
      strings.addAll(Page.read(file).lines().toList());
    }
    List<String> quoted =
        Page.named("troubleshooting.md").rows().stream()
            .filter(row -> row.size() == 2)
            .flatMap(row -> Page.firstGroups("`([^`]+)`", row.get(0)).stream())
            .toList();

    assertThat(quoted)
        .isNotEmpty()
        .filteredOn(text -> !SparkThrowableHelper.isValidErrorClass(text))
        .filteredOn(text -> strings.stream().noneMatch(withGaps(text).asPredicate()))
        .as("quoted, but not in the source")
        .isEmpty();
  }

  @Test
  void theSettingsPageHasEveryKeyAndNoOther() throws IOException {
    Set<String> known =
        stringsOfTheProduct().stream()
            .filter(text -> SettingKeys.plain(text).equals(Optional.of(text)))
            .map(key -> key.replaceFirst("^tidemark\\.io\\..*", "tidemark.io.*"))
            .collect(Collectors.toSet());
    List<String> listed =
        Page.named("reference/settings.md").rows().stream()
            .flatMap(row -> Page.firstGroups("^`(tidemark\\.[^`]+)`$", row.get(0)).stream())
            .toList();

    assertThat(listed).isNotEmpty().containsExactlyInAnyOrderElementsOf(known);
  }

  @Test
  void theSettingsPageHasTheTablesDefaults() throws IOException {
    List<List<String>> rows = Page.named("reference/settings.md").rows();
    for (Setting<?> setting : Setting.all()) {
      String text = setting.defaultText().replace("io.tidemark.core.", "");
      assertThat(rows)
          .filteredOn(row -> row.get(0).equals("`" + setting.key() + "`"))
          .extracting(row -> row.get(1))
          .as(setting.key())
          .containsExactly(text.isEmpty() ? "" : "`" + text + "`");
    }
  }

  @Test
  void everyLinkLeadsSomewhere() throws IOException {
    List<Page> pages = new ArrayList<>();
    Stream.of("README.md", "CONTRIBUTING.md", "CHANGELOG.md")
        .forEach(name -> pages.add(new Page(Programs.PROJECT.resolve(name))));
    filesBelow(Programs.PROJECT.resolve("docs"), ".md").forEach(file -> pages.add(new Page(file)));

    assertThat(pages)
        .hasSizeGreaterThan(1)
        .allSatisfy(
            page -> assertThat(page.links()).filteredOn(link -> !leads(page, link)).isEmpty());
  }

  @Test
  void everyClassThatTheContributorsPagesNameExists() throws IOException {
    Map<String, String> sources = sourcesByClass();
    List<String> named = new ArrayList<>();
    for (String page : List.of("CONTRIBUTING.md", "docs/architecture.md")) {
      named.addAll(
          Page.firstGroups(
              "`([A-Z][a-z]\\w*)(?:\\.\\w+)?`", Page.read(Programs.PROJECT.resolve(page))));
    }
    assertThat(named).isNotEmpty().filteredOn(name -> !sources.containsKey(name)).isEmpty();
  }

  @Test
  void everyTestThatACommentNamesExists() throws IOException {
    Map<String, String> sources = sourcesByClass();
    List<String> named = new ArrayList<>();
    sources.forEach(
        (name, source) -> {
          if (!name.endsWith("Test")) {
            named.addAll(
                Page.firstGroups("(?m)^ *(?:/\\*\\*|\\*|//) (.*)", source).stream()
                    .flatMap(
                        line ->
                            Page.firstGroups(
                                "(?<![@\\w])([A-Z]\\w+Test(?:#\\w+)?|Mutant\\.[A-Z_0-9]+)\\b", line)
                                .stream())
                    .toList());
          }
        });
    assertThat(named)
        .isNotEmpty()
        .filteredOn(
            test -> {
              String[] parts = test.split("[#.]", -1);
              return !sources.containsKey(parts[0])
                  || (parts.length > 1 && !sources.get(parts[0]).contains(" " + parts[1] + "("));
            })
        .isEmpty();
  }

  /** Test classes in different packages may share a name, so their sources are joined. */
  private static Map<String, String> sourcesByClass() throws IOException {
    Map<String, String> sources = new HashMap<>();
    for (Path module : directoriesIn(Programs.PROJECT, "", "examples", "integration-tests")) {
      for (Path file : filesBelow(module.resolve("src"), ".java")) {
        sources.merge(
            file.getFileName().toString().replace(".java", ""), Page.read(file), String::concat);
      }
    }
    return sources;
  }

  private static List<Path> directoriesIn(Path project, String... parents) {
    return Stream.of(parents)
        .flatMap(parent -> Stream.of(project.resolve(parent).toFile().listFiles()))
        .map(java.io.File::toPath)
        .toList();
  }

  private static boolean leads(Page from, String link) {
    String[] parts = link.split("#", 2);
    Path target = parts[0].isEmpty() ? from.file() : from.file().resolveSibling(parts[0]);
    return Files.exists(target)
        && (parts.length == 1 || new Page(target).anchors().contains(parts[1]));
  }

  private static Pattern withGaps(String text) {
    return Pattern.compile(Pattern.quote(text).replace("…", "\\E.*\\Q"));
  }

  /** The string literals of the main sources, with those that a plus joins as one. */
  private static List<String> stringsOfTheProduct() throws IOException {
    List<String> strings = new ArrayList<>();
    try (Stream<Path> modules = Files.list(Programs.PROJECT)) {
      for (Path sources : modules.map(module -> module.resolve("src/main/java")).toList()) {
        for (Path file : filesBelow(sources, ".java")) {
          String joined = Page.read(file).replaceAll("\"\\s*\\+\\s*\"", "");
          strings.addAll(Page.firstGroups("\"((?:[^\"\\\\\\n]++|\\\\.)*+)\"", joined));
        }
      }
    }
    return strings;
  }

  private static List<Path> filesBelow(Path directory, String suffix) throws IOException {
    if (!Files.isDirectory(directory)) {
      return List.of();
    }
    try (Stream<Path> files = Files.walk(directory)) {
      return files.filter(file -> file.toString().endsWith(suffix)).toList();
    }
  }
}
