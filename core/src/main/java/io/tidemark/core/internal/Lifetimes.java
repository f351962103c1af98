package io.tidemark.core.internal;

import java.time.Duration;

/** The times on which writers, readers and vacuums agree. They are part of the format. */
public final class Lifetimes {
  /** A snapshot, with any abort based on it, must take less than this. */
  public static final Duration SNAPSHOT = Duration.ofMinutes(30);

  /**
   * A commit's markers stay at least this long, so that they outlive every snapshot that is being
   * taken and every late task attempt.
   */
  public static final Duration COMMIT_RECORD = Duration.ofHours(1);

  /**
   * An abort's markers stay at least this long, because only its record stops a paused driver from
   * committing when it wakes.
   */
  public static final Duration ABORT_RECORD = Duration.ofDays(7);

  /**
   * A task attempt may write for this long after it has checked that its transaction is open. The
   * time is far shorter than any record stays.
   */
  public static final Duration UNCHECKED_WRITE = Duration.ofMinutes(10);

  public static final Duration HEARTBEAT = Duration.ofMinutes(1);

  /** A transaction without a heartbeat for this long is dead, unless the user says otherwise. */
  public static final Duration DEAD_JOB = Duration.ofHours(1);

  /** Databricks's transactions have no heartbeat, so they get far longer. */
  public static final Duration DEAD_FOREIGN_JOB = Duration.ofDays(7);

  /** The history lists a transaction for this long, unless its writer says otherwise. */
  public static final Duration HISTORY = Duration.ofDays(30);

  private Lifetimes() {}
}
