# frozen_string_literal: true

require "syncpipeline/claim"
require "syncpipeline/crash_log"
require "syncpipeline/note"

module SyncPipeline
  # One consumer thread. It never blocks on the queue: while that is full it pauses its partitions and polls on, so
  # that it stays in its group and a rebalance does not wait for a dead output.
  class Reader
    include org.apache.kafka.clients.consumer.ConsumerRebalanceListener

    Consumer = org.apache.kafka.clients.consumer
    KafkaException = org.apache.kafka.common.KafkaException
    DEADLINE = java.time.Duration.ofSeconds(5)
    # The longest time between two polls.
    TURN_MS = 200
    # Before a partition is given up, its events in memory get this long while no batch ends, and this long in all.
    STALL_MS = 10_000
    DRAIN_MS = 60_000

    def initialize(input, consumer, decoder, queue)
      @input = input
      @ledger = input.ledger
      @consumer = consumer
      @decoder = decoder
      @queue = queue
      @claims = {}
      # Polled and not yet decoded, each with its ticket; decoded and not yet queued.
      @records = []
      @events = []
      @commit_due = 0
    end

    # An unexpected error commits nothing, since the position may have moved past records that have no ticket.
    def run
      turn while @input.reading?
      onPartitionsRevoked(@consumer.assignment)
    rescue StandardError => e
      @input.logger.error("A consumer thread failed", :message => e.message, :backtrace => e.backtrace)
    ensure
      onPartitionsLost(@claims.keys)
      @consumer.close(DEADLINE)
    end

    def onPartitionsAssigned(partitions)
      partitions.each { |partition| @claims[partition] = @ledger.claim(partition) }
    end

    def onPartitionsRevoked(partitions)
      claims = partitions.filter_map { |partition| @claims[partition] }
      drain(claims) if claims.any?(&:note)
      onPartitionsLost(partitions)
    end

    def onPartitionsLost(partitions)
      partitions.each { |partition| @claims.delete(partition)&.abandon }
      @records.reject! { |ticket, _| ticket.claim.abandoned? }
      @events.reject! { |event| Receipt.of(event).claim.abandoned? }
    end

    private

    def turn
      poll
      read_notes
      push
      commit if SyncPipeline.now >= @commit_due
    rescue KafkaException => e
      @input.logger.error("Unable to poll Kafka consumer", :message => e.message, :cause => e.cause&.to_s)
      sleep 1
    end

    def poll
      backlog = !(@records.empty? && @events.empty?)
      backlog ? @consumer.pause(@consumer.assignment) : (@consumer.resume(@consumer.paused) if @paused)
      @paused = backlog
      polled = @consumer.poll(java.time.Duration.ofMillis(backlog ? 0 : @input.poll_timeout_ms))
      polled.partitions.each do |partition|
        records = polled.records(partition)
        ticket = @claims.fetch(partition).open_ticket(records.get(0).offset, records.size)
        records.each { |record| @records << [ticket, record] }
      end
    rescue Consumer.NoOffsetForPartitionException => e
      @consumer.seekToBeginning(e.partitions)
    rescue Consumer.OffsetOutOfRangeException => e
      reset(e)
    end

    def reset(error)
      read_notes
      starts = @consumer.beginningOffsets(error.partitions, DEADLINE)
      error.offsetOutOfRangePartitions.each do |partition, offset|
        start = starts.get(partition)
        if offset < start
          @claims.fetch(partition).note.erased(offset, start - 1)
          @input.logger.error("Kafka erased unread records", :partition => partition.to_s, :from => offset, :to => start)
          @consumer.seek(partition, start)
        else
          # The log was cut short or made anew. Going back repeats records, and skips none.
          diverged = error.respond_to?(:divergentOffsets) && error.divergentOffsets.get(partition)
          note = @claims.fetch(partition).note
          onPartitionsLost([partition])
          (@claims[partition] = @ledger.claim(partition)).note = note
          @consumer.seek(partition, diverged ? diverged.offset : start)
        end
      end
    end

    def read_notes
      unread = @claims.values.reject(&:note)
      return if unread.empty?

      commits = @consumer.committed(java.util.HashSet.new(unread.map(&:partition)), DEADLINE)
      unread.each { |claim| claim.note = Note.new(commits.get(claim.partition)&.metadata, @input.owner) }
    end

    def push
      deadline = SyncPipeline.now + TURN_MS
      until (@records.empty? && @events.empty?) || SyncPipeline.now >= deadline
        next decode(*@records.shift) if @events.empty?

        @queue << @events.shift if @ledger.admit(Receipt.of(@events.first), TURN_MS)
      end
    end

    def decode(ticket, record)
      @events = @decoder.events_of(record, ticket)
      blame(Receipt.of(@events.first)) unless @events.empty?
      ticket.pending.addAndGet(@events.size - 1)
    end

    # It is committed at once, as the next crash is near.
    def blame(receipt)
      crashes = @ledger.crash_log.crashes_of(receipt.place)
      return if crashes < CrashLog::GUILTY

      @input.logger.error("This record has crashed Logstash again and again",
                          :partition => receipt.claim.partition.to_s, :offset => receipt.offset, :crashes => crashes)
      receipt.claim.note.crashed(receipt.offset, crashes)
      commit(wait: true)
    end

    def drain(claims)
      started = SyncPipeline.now
      while claims.any?(&:first_open_offset) && (now = SyncPipeline.now) - started < DRAIN_MS
        break if now - started > STALL_MS && @ledger.stalled_since?(now - STALL_MS)

        push
        commit(wait: true) if now >= @commit_due
        sleep 0.01
      end
      commit(wait: true)
    end

    def commit(wait: false)
      sent_at = SyncPipeline.now
      @commit_due = sent_at + @input.auto_commit_interval_ms
      offsets = java.util.HashMap.new
      claims = @claims.values.select do |claim|
        # With nothing in memory, the position also steps over the markers of transactions.
        offset = claim.note && !claim.abandoned? && (claim.first_open_offset || position_of(claim.partition))
        offsets.put(claim.partition, Consumer.OffsetAndMetadata.new(offset, claim.note.text_at(offset))) if offset
        offset
      end
      return if claims.empty?

      done = ->(_, error) { error ? warn_uncommitted(error) : claims.each { |claim| claim.confirm(sent_at) } }
      wait ? done.call(@consumer.commitSync(offsets, DEADLINE), nil) : @consumer.commitAsync(offsets, &done)
    rescue KafkaException => e
      warn_uncommitted(e)
    end

    def position_of(partition)
      @consumer.position(partition, java.time.Duration::ZERO)
    rescue KafkaException
      nil
    end

    def warn_uncommitted(error)
      @input.logger.warn("Offsets were not committed, so records may be read again", :message => error.message)
    end
  end
end
