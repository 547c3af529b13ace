# frozen_string_literal: true

module SyncPipeline
  ID = "[@metadata][syncpipeline][id]"

  def self.now
    java.lang.System.nanoTime / 1_000_000
  end

  def self.timestamp_at(millis)
    LogStash::Timestamp.at(millis / 1000, millis % 1000 * 1000)
  end

  # What one poll brought of one partition. `pending` counts its records to decode and its events in memory.
  Ticket = Struct.new(:claim, :first_offset, :pending)

  # One reader's hold on one partition, from its assignment until it is abandoned.
  class Claim
    # The record of losses that travels with each commit. It is read from Kafka before any event is made.
    attr_accessor :note
    attr_reader :partition

    def initialize(partition, lease_ms)
      @partition = partition
      @lease_ms = lease_ms
      @tickets = []
      @abandoned = java.util.concurrent.atomic.AtomicBoolean.new
      @confirmed_at = java.util.concurrent.atomic.AtomicLong.new(SyncPipeline.now)
    end

    def open_ticket(first_offset, records)
      Ticket.new(self, first_offset, java.util.concurrent.atomic.AtomicInteger.new(records)).tap { |t| @tickets << t }
    end

    # Where the oldest poll with an event in memory begins. Only the reader may ask.
    def first_open_offset
      @tickets.shift while @tickets.first&.pending&.get&.zero?
      @tickets.first&.first_offset
    end

    # Whoever reads the partition next starts from the last commit, so our events of it must go no further.
    def abandon
      @abandoned.set(true)
    end

    def abandoned?
      @abandoned.get
    end

    # Kafka took a commit that was sent at this time, so it gives the partition to no one else for a session timeout.
    def confirm(sent_at)
      @confirmed_at.set(sent_at)
    end

    # After a freeze, the partition may have another reader by now.
    def doubtful?
      !abandoned? && SyncPipeline.now - @confirmed_at.get > @lease_ms
    end
  end

  # Ties one event to its record.
  class Receipt
    attr_reader :ticket, :offset, :time, :place, :stem, :made

    # `place` is topic-partition-offset. `stem` is the event's id, less the number that `next_id` adds.
    def initialize(ticket, record, place, stem)
      @ticket = ticket
      @offset = record.offset
      @time = record.timestamp
      @place = place
      @stem = stem
      @made = 0
    end

    def claim
      @ticket.claim
    end

    def next_id
      "#{@stem}#{(@made += 1) - 1}"
    end

    def attach(event)
      event.instance_variable_set(:@syncpipeline_receipt, self)
    end

    # Only the event that the input made has it, and no copy that a filter makes.
    def self.of(event)
      event.instance_variable_get(:@syncpipeline_receipt)
    end
  end
end
