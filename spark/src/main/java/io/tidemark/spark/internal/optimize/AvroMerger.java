package io.tidemark.spark.internal.optimize;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileConstants;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/** Copies blocks, without decoding them. */
record AvroMerger() implements Merger {
  @Override
  public Optional<String> signature(FileStatus file, Configuration conf) throws IOException {
    try (DataFileStream<GenericRecord> in = open(file, conf)) {
      Map<String, String> metadata = new TreeMap<>();
      in.getMetaKeys().forEach(key -> metadata.put(key, new String(in.getMeta(key), ISO_8859_1)));
      return Optional.of(metadata.toString());
    }
  }

  @Override
  public long merge(List<FileStatus> files, Path target, Configuration conf) throws IOException {
    DataFileWriter<GenericRecord> writer = new DataFileWriter<>(new GenericDatumWriter<>());
    try (DataFileStream<GenericRecord> first = open(files.get(0), conf)) {
      first.getMetaKeys().stream()
          .filter(key -> !DataFileWriter.isReservedMeta(key))
          .forEach(key -> writer.setMeta(key, first.getMeta(key)));
      writer.setCodec(
          CodecFactory.fromString(
              Objects.requireNonNullElse(
                  first.getMetaString(DataFileConstants.CODEC), DataFileConstants.NULL_CODEC)));
      writer.create(first.getSchema(), target.getFileSystem(conf).create(target));
    }
    long rows = 0;
    for (FileStatus file : files) {
      rows += count(file, conf);
      try (DataFileStream<GenericRecord> in = open(file, conf)) {
        writer.appendAllFrom(in, /* recompress= */ false);
      }
    }
    writer.close();
    return Merger.checked(
        rows, count(target.getFileSystem(conf).getFileStatus(target), conf), target);
  }

  private static long count(FileStatus file, Configuration conf) throws IOException {
    long rows = 0;
    try (DataFileStream<GenericRecord> in = open(file, conf)) {
      while (in.hasNext()) {
        rows += in.getBlockCount();
        in.nextBlock();
      }
    }
    return rows;
  }

  private static DataFileStream<GenericRecord> open(FileStatus file, Configuration conf)
      throws IOException {
    return new DataFileStream<>(
        file.getPath().getFileSystem(conf).open(file.getPath()), new GenericDatumReader<>());
  }
}
