package org.logstash.execution;

/** The workers' end of the queue, under Logstash's name for it. */
public interface QueueReadClient {
  QueueBatch readBatch() throws InterruptedException;

  /** Called once the outputs have returned, and never for an aborted batch. */
  void closeBatch(QueueBatch batch);

  boolean isEmpty();
}
