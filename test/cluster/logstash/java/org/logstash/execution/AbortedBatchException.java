package org.logstash.execution;

/** An output gives up its batch at shutdown. */
public final class AbortedBatchException extends RuntimeException {}
