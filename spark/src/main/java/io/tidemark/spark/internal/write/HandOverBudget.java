package io.tidemark.spark.internal.write;

import java.io.Serializable;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.spark.SparkConf;

/**
 * Bounds the bytes of the small files that tasks hand to the driver. Files beyond the bound are
 * left as unfinished uploads, so the bound costs requests and never fails a job.
 *
 * <p>Each write reserves half of what this driver's other writes have left, and divides that evenly
 * among its tasks.
 *
 * @param bytes what the write has reserved
 * @param maxBytesPerTask keeps a task's result small enough for Spark to send it directly
 */
record HandOverBudget(long bytes, long maxBytesPerTask) implements Serializable {
  static final HandOverBudget NONE = new HandOverBudget(0, 0);

  /** The driver holds each file twice: in Spark's task result, and in the decoded report. */
  private static final int HEAP_SHARE = 16;

  private static final int RESULT_SIZE_SHARE = 4;
  private static final long MAX_BYTES_PER_TASK = 512 << 10;

  private static final AtomicLong RESERVED = new AtomicLong();

  /** The caller must {@link #release} the result, once. */
  static synchronized HandOverBudget reserve(SparkConf conf) {
    long total = Runtime.getRuntime().maxMemory() / HEAP_SHARE;
    long maxResultSize = conf.getSizeAsBytes("spark.driver.maxResultSize", "1g");
    if (maxResultSize > 0) {
      total = Math.min(total, maxResultSize / RESULT_SIZE_SHARE);
    }
    long bytes = Math.max(0, total - RESERVED.get()) / 2;
    RESERVED.addAndGet(bytes);
    long direct = conf.getSizeAsBytes("spark.task.maxDirectResultSize", "1m");
    return new HandOverBudget(bytes, Math.min(MAX_BYTES_PER_TASK, direct / 2));
  }

  long shareOfOneAmong(int tasks) {
    return Math.min(maxBytesPerTask, bytes / Math.max(1, tasks));
  }

  void release() {
    RESERVED.addAndGet(-bytes);
  }
}
