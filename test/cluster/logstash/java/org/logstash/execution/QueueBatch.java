package org.logstash.execution;

import java.util.Collection;

/** The events that a worker has taken, as Ruby sees them. */
public interface QueueBatch {
  Collection<Object> events();
}
