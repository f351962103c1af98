package io.tidemark.core.internal;

import java.util.ArrayDeque;
import java.util.Deque;

/** How long and how deep a path is. Of the alternatives in a glob's braces, the widest counts. */
record PathSize(int characters, int levels) {
  private static final PathSize NONE = new PathSize(0, 0);

  /**
   * An open brace: the size up to it, and that of the widest path through its alternatives so far.
   */
  private record Brace(PathSize before, PathSize widest) {}

  static PathSize of(String path) {
    Deque<Brace> open = new ArrayDeque<>();
    PathSize size = NONE;
    for (int at = 0; at < path.length(); at++) {
      char c = path.charAt(at);
      size = new PathSize(size.characters + 1, size.levels + (c == '/' ? 1 : 0));
      if (c == '{') {
        open.push(new Brace(size, size));
      } else if (c == ',' && !open.isEmpty()) {
        Brace brace = open.pop();
        open.push(new Brace(brace.before, brace.widest.max(size)));
        size = brace.before;
      } else if (c == '}' && !open.isEmpty()) {
        size = open.pop().widest.max(size);
      }
    }
    // A brace that is never closed is a part of a name.
    return open.isEmpty()
        ? size
        : new PathSize(path.length(), (int) path.chars().filter(c -> c == '/').count());
  }

  private PathSize max(PathSize other) {
    return new PathSize(Math.max(characters, other.characters), Math.max(levels, other.levels));
  }
}
