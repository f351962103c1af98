package io.tidemark.it.architecture;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaCodeUnit;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.JavaType;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.tidemark.core.FileIO;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The rules of docs/architecture.md, checked on the built jar. One that selects nothing fails. */
class ArchitectureTest {
  static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(at -> at.contains("/io/tidemark/") && !at.contains("/internal/shaded/"))
          .importUrl(FileIO.class.getProtectionDomain().getCodeSource().getLocation());

  private static final String MODULES = "core read commit vacuum table spark iceberg cli";

  /** Each is frozen once released. Think twice before adding one. */
  private static final List<String> PUBLIC_CLASSES =
      List.of(
          "core.CommitFailedException",
          "core.CommitStateUnknownException",
          "core.FileIO",
          "core.FileIO$Content",
          "core.FileInfo",
          "core.FileInfo$Kind",
          "core.HadoopFileIO",
          "core.InputFile",
          "core.OutputFile",
          "core.SeekableInputStream",
          "core.Uploads",
          "core.Uploads$Output",
          "core.Uploads$Upload",
          "read.Snapshot",
          "read.TidemarkInputFormat",
          "read.TidemarkPathFilter",
          "commit.TidemarkCommitterFactory",
          "commit.TidemarkMapredCommitter",
          "commit.TidemarkOutputFormat",
          "commit.TidemarkParquetOutputFormat",
          "vacuum.DeleteFailedException",
          "vacuum.DeleteReachableFiles",
          "vacuum.Result",
          "vacuum.Result$DeletedFile",
          "vacuum.Result$Reason",
          "vacuum.Vacuum",
          "table.AbortResult",
          "table.FileCount",
          "table.ReleasedKey",
          "table.RestoreResult",
          "table.RevertResult",
          "table.TableStatus",
          "table.TableStatus$HiddenBecause",
          "table.TidemarkTable",
          "table.TransactionStatus",
          "table.TransactionStatus$State",
          "spark.TidemarkCommitProtocol",
          "spark.TidemarkExtensions",
          "spark.TidemarkPlugin",
          "cli.Tidemark",
          "iceberg.IcebergIndex",
          "iceberg.IcebergIndex$Lag",
          "iceberg.IcebergIndex$Result");

  private static final DescribedPredicate<JavaClass> PROTOCOL_CODE =
      DescribedPredicate.describe(
          "are protocol code",
          type ->
              resideInAnyPackage(packages("core read commit vacuum table spark")).test(type)
                  && !type.getName()
                      .startsWith("io.tidemark.core.internal.concurrent.SystemEnvironment")
                  && !resideInAPackage("io.tidemark.core.internal.store..").test(type));

  @ParameterizedTest(name = "{0} may use {1}")
  @CsvSource({
    "core, core",
    "read, core",
    "commit, vacuum read core",
    "table, commit vacuum read core",
    "vacuum, read core",
    "spark, table commit vacuum read core",
    "iceberg, read core",
    "cli, table vacuum iceberg read core"
  })
  void modulesFollowTheArrows(String module, String used) {
    noClasses()
        .that()
        .resideInAnyPackage(packages(module))
        .should()
        .dependOnClassesThat(
            resideInAnyPackage(packages(MODULES))
                .and(DescribedPredicate.not(resideInAnyPackage(packages(module + " " + used)))))
        .check(PRODUCT);
  }

  @Test
  void everyClassBelongsToAModule() {
    classes().should().resideInAnyPackage(packages(MODULES)).check(PRODUCT);
  }

  @ParameterizedTest(name = "only {0} sees {1}")
  @CsvSource({"spark, org.apache.spark..", "spark, scala..", "iceberg, org.apache.iceberg.."})
  void enginesStayInTheirModule(String module, String engine) {
    noClasses()
        .that()
        .resideOutsideOfPackages(packages(module))
        .should()
        .dependOnClassesThat(resideInAPackage(engine))
        .check(PRODUCT);
  }

  @Test
  void eachPackageIsSmallAndDescribed() {
    Map<String, List<String>> byPackage =
        PRODUCT.stream()
            .filter(JavaClass::isTopLevelClass)
            .collect(
                Collectors.groupingBy(
                    JavaClass::getPackageName,
                    Collectors.mapping(JavaClass::getSimpleName, Collectors.toList())));
    assertThat(byPackage)
        .isNotEmpty()
        .allSatisfy(
            (name, classes) ->
                assertThat(classes).as(name).contains("package-info").hasSizeLessThanOrEqualTo(18));
  }

  @Test
  void thePublicClassesAreTheListedOnes() {
    assertThat(publicClasses().map(type -> type.getName().substring("io.tidemark.".length())))
        .containsExactlyInAnyOrderElementsOf(PUBLIC_CLASSES);
  }

  @Test
  void noPublicSignatureShowsAnInternalType() {
    List<String> shown = new ArrayList<>();
    for (JavaClass type : publicClasses().toList()) {
      type.getSuperclass().ifPresent(parent -> addShown(shown, type.getName(), parent));
      type.getInterfaces().forEach(parent -> addShown(shown, type.getName(), parent));
      for (JavaMember member : type.getMembers()) {
        if (isVisible(member.getModifiers())) {
          member.getAllInvolvedRawTypes().forEach(t -> addShown(shown, member.getFullName(), t));
        }
        if (isVisible(member.getModifiers()) && member instanceof JavaCodeUnit code) {
          code.getExceptionTypes().forEach(t -> addShown(shown, member.getFullName(), t));
        }
      }
    }
    assertThat(shown)
        .isNotEmpty()
        .filteredOn(line -> line.matches(".* shows io\\.tidemark.*\\.internal\\..*"))
        .isEmpty();
  }

  /** Time and randomness come from the Environment, or the simulation could not replay a run. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "java.lang.System.(currentTimeMillis|nanoTime)\\(",
        "java.time.\\w+.(now|system\\w*)\\(",
        "java.util.Date.<init>\\(\\)",
        "org.apache.hadoop.util.Time.\\w*[nN]ow",
        "java.lang.Thread.sleep|java.util.concurrent.TimeUnit.sleep",
        "java.util.\\w*Random.<init>\\(\\)",
        "java.security.SecureRandom|java.util.concurrent.ThreadLocalRandom",
        "java.lang.(Strict)?Math.random",
        "java.util.UUID.randomUUID",
        "java.util.Collections.shuffle\\(java.util.List\\)"
      })
  void protocolCodeUsesNoAmbientTimeOrRandomness(String forbidden) {
    forbidInProtocolCode(forbidden);
  }

  @Test
  void protocolCodeNeverRenames() {
    forbidInProtocolCode("(org.apache.hadoop.fs|java.io|java.nio.file).[\\w.]+.(rename|move)");
  }

  /**
   * Only {@code Publication} decides to rename, to show a hidden data file. The others pass it on.
   */
  @Test
  void oneClassRenamesThroughFileIO() {
    assertThat(OwnersTest.callersOf("\\w*FileIO\\.rename"))
        .containsExactlyInAnyOrder("Publication", "ForwardingFileIO", "HadoopFileIO");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "java.lang.StackWalker",
        "[\\w.$]+.get(All)?StackTraces?\\(",
        "java.lang.reflect.\\w+.(try)?[sS]etAccessible\\(",
        "java.lang.invoke.MethodHandles.privateLookupIn"
      })
  void nothingWalksTheStackOrOpensWhatIsPrivate(String forbidden) {
    noClasses().should().accessTargetWhere(matches(forbidden)).check(PRODUCT);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "java.lang.reflect.|java.lang.Class.(forName|get(Declared)?(Method|Field|Constructor))",
        "org.apache.spark.[\\w.$]+.(version|SPARK_VERSION)\\(",
        "scala.jdk.|[\\w.$]+.productElementName"
      })
  void onlyTheShimReflectsOnSparkOrAsksItsVersion(String forbidden) {
    noClasses()
        .that()
        .resideInAPackage("io.tidemark.spark..")
        .and()
        .resideOutsideOfPackage("io.tidemark.spark.internal.shim")
        .should()
        .accessTargetWhere(matches(forbidden))
        .check(PRODUCT);
  }

  private static DescribedPredicate<JavaAccess<?>> matches(String member) {
    Pattern pattern = Pattern.compile(member);
    return DescribedPredicate.describe(
        "it matches " + member, use -> pattern.matcher(use.getTarget().getFullName()).lookingAt());
  }

  private static void forbidInProtocolCode(String member) {
    noClasses().that(PROTOCOL_CODE).should().accessTargetWhere(matches(member)).check(PRODUCT);
  }

  private static void addShown(List<String> shown, String where, JavaType type) {
    type.getAllInvolvedRawTypes().forEach(raw -> shown.add(where + " shows " + raw.getName()));
  }

  private static Stream<JavaClass> publicClasses() {
    return PRODUCT.stream().filter(ArchitectureTest::isPublic);
  }

  private static boolean isPublic(JavaClass type) {
    return !resideInAPackage("..internal..").test(type)
        && isVisible(type.getModifiers())
        && type.getEnclosingClass().map(ArchitectureTest::isPublic).orElse(true);
  }

  private static boolean isVisible(Set<JavaModifier> modifiers) {
    return modifiers.contains(JavaModifier.PUBLIC) || modifiers.contains(JavaModifier.PROTECTED);
  }

  private static String[] packages(String modules) {
    return Arrays.stream(modules.split(" "))
        .map(module -> "io.tidemark." + module + "..")
        .toArray(String[]::new);
  }
}
