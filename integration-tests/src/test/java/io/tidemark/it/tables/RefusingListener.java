package io.tidemark.it.tables;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.MetaStorePreEventListener;
import org.apache.hadoop.hive.metastore.api.InvalidOperationException;
import org.apache.hadoop.hive.metastore.events.PreAlterTableEvent;
import org.apache.hadoop.hive.metastore.events.PreEventContext;

/**
 * Makes a Hive metastore refuse every rename of a table, like AWS Glue, and one more kind of call
 * if a test asks for it. Hive loads it apart from the tests, so they speak through a system
 * property.
 */
public final class RefusingListener extends MetaStorePreEventListener {
  /** The system property with the name of a {@code PreEventType}, or {@link #CHANGE_OF_TYPE}. */
  static final String ALSO_REFUSED = "tidemark.test.refused-call";

  static final String CHANGE_OF_TYPE = "CHANGE_OF_TYPE";

  public RefusingListener(Configuration conf) {
    super(conf);
  }

  @Override
  public void onEvent(PreEventContext event) throws InvalidOperationException {
    String call = event.getEventType().name();
    if (event instanceof PreAlterTableEvent alter) {
      if (!alter.getNewTable().getTableName().equals(alter.getOldTable().getTableName())) {
        throw new InvalidOperationException("The test's catalog refuses renames");
      }
      if (!alter.getNewTable().getTableType().equals(alter.getOldTable().getTableType())) {
        call = CHANGE_OF_TYPE;
      }
    }
    if (call.equals(System.getProperty(ALSO_REFUSED))) {
      throw new InvalidOperationException("The test's catalog refuses " + call);
    }
  }
}
