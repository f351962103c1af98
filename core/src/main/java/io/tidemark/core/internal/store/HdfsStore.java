package io.tidemark.core.internal.store;

import io.tidemark.core.FileInfo;
import java.io.IOException;
import org.apache.hadoop.fs.FileSystem;

/** HDFS: a rename is atomic and never replaces, listings are sorted, and directories are real. */
class HdfsStore extends HadoopStore {

  HdfsStore(FileSystem fs) {
    super(fs);
  }

  /** The NameNode compares signed bytes, which puts names that are not ASCII first. */
  @Override
  boolean endsMarkers(FileInfo entry) {
    char first = entry.name().charAt(0);
    return entry.isFile() && first > '_' && first < 0x80;
  }

  @Override
  public boolean isPutAtomic(String directory) throws IOException {
    return true;
  }

  @Override
  public void touch(String location, Content content) throws IOException {
    fs.setTimes(path(location), storeTimeBeside(location), -1);
  }

  @Override
  public boolean hasCheapRename(String directory) throws IOException {
    return true;
  }

  @Override
  public boolean deleteDirectoryIfEmpty(String directory) throws IOException {
    if (stat(directory).filter(info -> info.kind() == FileInfo.Kind.DIRECTORY).isEmpty()) {
      return false;
    }
    try {
      return fs.delete(path(directory), false);
    } catch (IOException e) {
      // Each client has its own exception for "not empty".
      if (listDirectory(directory).isEmpty()) {
        throw e;
      }
      return false;
    }
  }
}
