package io.tidemark.spark.internal.shim;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Calls whose parameters differ among Spark's versions. */
final class Reflection {
  private Reflection() {}

  static Method method(Class<?> type, String name) {
    return Arrays.stream(type.getMethods())
        .filter(method -> method.getName().equals(name))
        .findFirst()
        .orElseThrow(
            () -> Compatibility.unsupported(type.getName() + " has no method " + name, null));
  }

  static Object invoke(Method method, @Nullable Object target, Object... arguments) {
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      throw Scala.rethrow(e.getTargetException());
    } catch (IllegalAccessException | IllegalArgumentException e) {
      throw Compatibility.unsupported("cannot call " + method, e);
    }
  }

  /** Calls a method of Scala's, whose further parameters get their defaults. */
  static Object withDefaults(Object target, String name, Object... first) {
    Method method = method(target.getClass(), name);
    Object[] all = Arrays.copyOf(first, method.getParameterCount());
    for (int i = first.length; i < all.length; i++) {
      all[i] = invoke(method(target.getClass(), name + "$default$" + (i + 1)), target);
    }
    return invoke(method, target, all);
  }
}
