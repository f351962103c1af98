package io.tidemark.spark.internal.optimize;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.tidemark.core.internal.marker.CommitNotes;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.jspecify.annotations.Nullable;

/**
 * Joins the bytes of CSV, JSON, XML or text files, with one head and one tail. Only the table's
 * options say what the bytes mean, so {@link TextCheck} compares the rows afterwards. Texts here
 * have a character for each byte.
 *
 * @param head matches what every file begins with, such as a header. Its group, if it has one, is
 *     XML's root.
 * @param lineEnd what ends a row. Empty for any of the usual ones.
 */
record TextMerger(Pattern head, String lineEnd) implements Merger {
  private static final int EDGE_BYTES = 1 << 20;
  private static final String BYTE_ORDER_MARK = "\u00ef\u00bb\u00bf";

  static TextMerger ofLines(boolean hasHeader, String lineEnd) {
    String end = lineEnd.isEmpty() ? "(?:\\r\\n|\\r|\\n)" : Pattern.quote(lineEnd);
    return new TextMerger(Pattern.compile(hasHeader ? "(?s).+?" + end : ""), lineEnd);
  }

  static TextMerger ofXml(String rowTag) {
    return new TextMerger(
        Pattern.compile(
            "(?:<\\?xml[^>]*>)?\\s*<(?!"
                + Pattern.quote(rowTag)
                + "[\\s>])([^\\s<>/!]+)[^<>]*(?<!/)>"),
        "");
  }

  @Override
  public Optional<String> signature(FileStatus file, Configuration conf) throws IOException {
    try (InputStream in =
        open(file.getPath(), new CompressionCodecFactory(conf).getCodec(file.getPath()), conf)) {
      Matcher found = head.matcher(start(in));
      return found.lookingAt() ? Optional.of(found.group()) : Optional.empty();
    }
  }

  @Override
  public long merge(List<FileStatus> files, Path target, Configuration conf) throws IOException {
    // The inputs have the target's codec. An earlier pass's hidden name has no extension to tell
    // it.
    CompressionCodec codec = new CompressionCodecFactory(conf).getCodec(target);
    OutputStream raw = target.getFileSystem(conf).create(target);
    OutputStream out = codec == null ? raw : codec.createOutputStream(raw);
    String tail = "";
    for (int i = 0; i < files.size(); i++) {
      try (InputStream in = open(files.get(i).getPath(), codec, conf)) {
        String start = start(in);
        Matcher found = head.matcher(start);
        if (!found.lookingAt()) {
          throw new IOException(files.get(i).getPath() + " changed while it was being merged");
        }
        write(i == 0 ? found.group() : "", out);
        tail = found.groupCount() == 0 ? "" : "</" + found.group(1) + ">";
        write(ending(copyAllButTheEnd(start.substring(found.end()), in, out), tail), out);
      }
    }
    write(tail.isEmpty() ? "" : tail + "\n", out);
    out.close();
    return CommitNotes.UNKNOWN;
  }

  /** The end of a file as it must be for another to follow. */
  private String ending(String end, String tail) throws IOException {
    if (!tail.isEmpty()) {
      if (!end.stripTrailing().endsWith(tail)) {
        throw new IOException("A file does not end in " + tail);
      }
      return end.substring(0, end.lastIndexOf(tail));
    }
    String wanted = lineEnd.isEmpty() ? "\n" : lineEnd;
    return end.isEmpty() || end.endsWith(wanted) ? end : end + wanted;
  }

  private static String copyAllButTheEnd(String start, InputStream in, OutputStream out)
      throws IOException {
    String held = start;
    for (String next = read(in); !next.isEmpty(); next = read(in)) {
      if (next.length() < EDGE_BYTES) {
        return held + next;
      }
      write(held, out);
      held = next;
    }
    return held;
  }

  private static String start(InputStream in) throws IOException {
    String text = read(in);
    return text.startsWith(BYTE_ORDER_MARK) ? text.substring(BYTE_ORDER_MARK.length()) : text;
  }

  private static String read(InputStream in) throws IOException {
    return new String(in.readNBytes(EDGE_BYTES), ISO_8859_1);
  }

  private static void write(String text, OutputStream out) throws IOException {
    out.write(text.getBytes(ISO_8859_1));
  }

  private static InputStream open(Path file, @Nullable CompressionCodec codec, Configuration conf)
      throws IOException {
    InputStream raw = file.getFileSystem(conf).open(file);
    return codec == null ? raw : codec.createInputStream(raw);
  }
}
