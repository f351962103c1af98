package io.tidemark.spark.internal.listing;

import io.tidemark.core.FileInfo;
import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.orc.OrcFile;
import org.apache.orc.Reader;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.util.HadoopInputFile;

/**
 * Recognizes the file that Spark leaves when it writes no rows. Such a file often stays where no
 * read includes it: beside partitions that were appended later, or in one that the catalog lacks.
 * An overwrite loses no row with it.
 */
public final class SchemaOnlyFiles {
  private static final int MAX_BYTES = 1 << 20;

  private SchemaOnlyFiles() {}

  /**
   * Whether a file has no rows. False if in doubt. A file is read only if its name and size fit.
   */
  public static boolean include(FileInfo file, Configuration conf) {
    if (!file.name().startsWith("part-00000-") || file.length() > MAX_BYTES) {
      return false;
    }
    Path path = new Path(file.location());
    try {
      if (file.name().endsWith(".parquet")) {
        try (ParquetFileReader reader =
            ParquetFileReader.open(HadoopInputFile.fromPath(path, conf))) {
          return reader.getRecordCount() == 0;
        }
      }
      if (file.name().endsWith(".orc")) {
        try (Reader reader = OrcFile.createReader(path, OrcFile.readerOptions(conf))) {
          return reader.getNumberOfRows() == 0;
        }
      }
    } catch (IOException | RuntimeException unreadable) {
      return false;
    }
    return false;
  }
}
