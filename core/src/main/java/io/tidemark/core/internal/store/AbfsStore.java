package io.tidemark.core.internal.store;

import io.tidemark.core.FileInfo;
import java.io.IOException;
import org.apache.hadoop.fs.CommonPathCapabilities;
import org.apache.hadoop.fs.FileSystem;

/** Azure's ABFS, which behaves like HDFS where the account has a hierarchical namespace. */
final class AbfsStore extends HdfsStore {

  AbfsStore(FileSystem fs) {
    super(fs);
  }

  @Override
  boolean endsMarkers(FileInfo entry) {
    return false;
  }

  @Override
  public boolean isPutAtomic(String directory) throws IOException {
    return isHierarchical(directory);
  }

  @Override
  public boolean hasCheapRename(String directory) throws IOException {
    return isHierarchical(directory);
  }

  /** ABFS ignores setTimes, and an overwrite truncates first. */
  @Override
  public void touch(String location, Content content) throws IOException {
    touchByAttribute(location);
  }

  @Override
  public boolean deleteDirectoryIfEmpty(String directory) throws IOException {
    return isHierarchical(directory) && super.deleteDirectoryIfEmpty(directory);
  }

  /** Only such accounts have ACLs, and Hadoop offers no more direct question. */
  private boolean isHierarchical(String location) throws IOException {
    return fs.hasPathCapability(path(location), CommonPathCapabilities.FS_ACLS);
  }
}
