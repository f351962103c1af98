package io.tidemark.it.pipeline.world;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;

/**
 * The local disk without permissions and checksum files. Without its native library, Hadoop starts
 * a process to set or read each file's permissions, which costs more than the rest of a step.
 */
public final class QuickLocalFileSystem extends RawLocalFileSystem {
  @Override
  public String getScheme() {
    return "file";
  }

  @Override
  public void setPermission(Path path, FsPermission permission) {}

  @Override
  public FileStatus getFileStatus(Path path) throws IOException {
    File file = pathToFile(path);
    if (!file.exists()) {
      throw new FileNotFoundException("File " + path + " does not exist");
    }
    return new FileStatus(
        file.length(),
        file.isDirectory(),
        /* block_replication= */ 1,
        getDefaultBlockSize(path),
        file.lastModified(),
        makeQualified(new Path(file.getPath())));
  }

  @Override
  public FileStatus getFileLinkStatus(Path path) throws IOException {
    return getFileStatus(path);
  }
}
