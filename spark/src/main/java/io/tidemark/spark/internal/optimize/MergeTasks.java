package io.tidemark.spark.internal.optimize;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tidemark.commit.internal.DirectoryMarks;
import io.tidemark.commit.internal.JobSpec;
import io.tidemark.commit.internal.TaskWriter;
import io.tidemark.commit.internal.WrittenFiles;
import io.tidemark.core.Uploads;
import io.tidemark.core.internal.Environment;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Parallel;
import io.tidemark.core.internal.Settings;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.marker.Names;
import io.tidemark.spark.internal.write.TaskFiles;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.util.SerializableConfiguration;

/**
 * The executors' share of an OPTIMIZE. Results travel as strings, which every serializer can carry.
 */
record MergeTasks(Mergers mergers, SerializableConfiguration conf) implements Serializable {
  private static final int TASKS_PER_CORE = 4;

  /** Finds out which files are alike. */
  List<SmallFile> inspect(JavaSparkContext context, List<SmallFile> files) {
    if (files.isEmpty()) {
      return files;
    }
    List<String> kinds =
        context
            .parallelize(
                new ArrayList<>(files),
                Math.min(files.size(), TASKS_PER_CORE * context.defaultParallelism()))
            .mapPartitions(
                share -> {
                  List<SmallFile> all = new ArrayList<>();
                  share.forEachRemaining(all::add);
                  return new Parallel(Environment.system()).map(all, this::kindOf).iterator();
                })
            .collect();
    return IntStream.range(0, files.size())
        .mapToObj(i -> files.get(i).ofKind(kinds.get(i)))
        .toList();
  }

  /** Writes a file for each bin, in their order. */
  List<SmallFile> merge(JavaSparkContext context, JobSpec job, List<List<SmallFile>> bins) {
    List<String[]> results =
        context
            .parallelize(new ArrayList<>(bins), bins.size())
            .map(bin -> merge(job, bin))
            .collect();
    return IntStream.range(0, bins.size())
        .mapToObj(
            i ->
                new SmallFile(
                    results.get(i)[0],
                    Long.parseLong(results.get(i)[1]),
                    bins.get(i).get(0).kind(),
                    Long.parseLong(results.get(i)[2]),
                    results.get(i)[3]))
        .toList();
  }

  private String kindOf(SmallFile file) throws IOException {
    Optional<Merger> merger = mergers.of(file.status(), conf.value());
    if (merger.isEmpty()) {
      return SmallFile.NO_FORMAT;
    }
    // A signature holds a whole schema, and the driver gets one for each file.
    return merger
        .get()
        .signature(file.status(), conf.value())
        .map(
            signature ->
                UUID.nameUUIDFromBytes(
                        (file.suffix(mergers.isBucketed()) + signature).getBytes(UTF_8))
                    .toString())
        .orElse(SmallFile.LEFT_ALONE);
  }

  private String[] merge(JobSpec job, List<SmallFile> bin) throws IOException {
    Configuration own = new Configuration(conf.value());
    SmallFile first = bin.get(0);
    TaskContext attempt = TaskContext.get();
    TaskWriter writer =
        new TaskWriter(
            Storage.of(own), job, Long.toString(attempt.taskAttemptId()), DirectoryMarks.SHARED);
    String tag = writer.tag(first.directory());
    boolean hasRewrittenRows =
        bin.stream().anyMatch(file -> Names.isRewritten(Locations.name(file.location())));
    String name =
        String.format(
            Locale.ROOT,
            "part-%05d%s%s",
            attempt.partitionId(),
            hasRewrittenRows ? Names.rewritten(tag) : Names.merged(tag),
            first.suffix(mergers.isBucketed()));
    try (TaskFiles places = new TaskFiles(writer, own, Settings.from(own).directWrite())) {
      long rows =
          mergers
              .of(first.status(), own)
              .orElseThrow()
              .merge(
                  bin.stream().map(SmallFile::status).toList(),
                  new Path(places.place(first.directory(), name, true)),
                  own);
      WrittenFiles written = writer.finish();
      String location = Locations.child(first.directory(), name);
      return new String[] {
        location,
        String.valueOf(written.in(first.directory()).get(name)),
        Long.toString(rows),
        written.upload(location).map(Uploads.Upload::ticket).orElse("")
      };
    } catch (IOException | RuntimeException e) {
      writer.abort();
      throw e;
    }
  }
}
