package io.tidemark.simulation;

import io.tidemark.core.CommitFailedException;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;

/** Takes rules out in turn, and reports what notices. */
public final class Mutation {
  static final String SURVIVED = "SURVIVED";

  private static final List<String> SCRIPTS =
      List.of(
          "ReaderRulesTest",
          "DeleteRulesTest",
          "WriterRulesTest",
          "VacuumRulesTest",
          "EditRulesTest",
          "RewriteRulesTest",
          "UndoRulesTest",
          "HistoryRulesTest",
          "PublishingRulesTest");

  private Mutation() {}

  /** Takes the most seeds to try, or 0 for each rule's own scripted test, then names of mutants. */
  public static void main(String[] args) throws IOException, ReflectiveOperationException {
    long seeds = Long.parseLong(args[0]);
    Path scratch = Files.createTempDirectory("mutants");
    for (String name : List.of(args).subList(1, args.length)) {
      Mutant mutant = Mutant.valueOf(name);
      ClassLoader loader = new MutantLoader(mutant, scratch);
      Optional<String> objection =
          seeds > 0 ? simulationIn(loader).apply(mutant.promise, seeds) : runScript(mutant, loader);
      System.out.println(
          name + ": " + objection.orElse(SURVIVED).lines().findFirst().orElseThrow());
    }
  }

  /** The test that has the mutant's name, but in camel case. */
  static Optional<Method> scriptOf(Mutant mutant, ClassLoader loader)
      throws ClassNotFoundException {
    for (String script : SCRIPTS) {
      Class<?> type = loader.loadClass(Mutation.class.getPackageName() + "." + script);
      for (Method test : type.getDeclaredMethods()) {
        if (test.getName().equalsIgnoreCase(mutant.name().replace("_", ""))) {
          return Optional.of(test);
        }
      }
    }
    return Optional.empty();
  }

  private static Optional<String> runScript(Mutant mutant, ClassLoader loader)
      throws ReflectiveOperationException {
    Method test = scriptOf(mutant, loader).orElseThrow();
    Constructor<?> constructor = test.getDeclaringClass().getDeclaredConstructor();
    constructor.setAccessible(true);
    test.setAccessible(true);
    try {
      test.invoke(constructor.newInstance());
      return Optional.empty();
    } catch (InvocationTargetException e) {
      if (!isBrokenPromise(mutant, e.getCause())) {
        throw e;
      }
      return Optional.of(test.getName() + " fails with " + e.getCause().getClass().getSimpleName());
    }
  }

  @SuppressWarnings("unchecked") // The class is Simulation, but not the one that this loader has.
  private static BiFunction<String, Long, Optional<String>> simulationIn(ClassLoader loader)
      throws ReflectiveOperationException {
    return (BiFunction<String, Long, Optional<String>>)
        loader.loadClass(Simulation.class.getName()).getConstructor().newInstance();
  }

  /**
   * A script's assertion, or a job that fails where the promise is about failing. A crash is none.
   */
  private static boolean isBrokenPromise(Mutant mutant, Throwable failure) {
    return failure instanceof AssertionError
        || (failure.getClass().getName().equals(CommitFailedException.class.getName())
            && List.of("P6", "P8").contains(mutant.promise));
  }
}
