# frozen_string_literal: true

require "syncpipeline/claim"
require "syncpipeline/crash_log"

module SyncPipeline
  # The events that one worker holds.
  class Batch
    attr_reader :receipts

    def self.current
      Thread.current[:syncpipeline_batch]
    end

    def initialize(receipts, ordered, slot)
      @receipts = receipts
      @claims = receipts.map(&:claim).uniq
      @ordered = ordered
      @slot = slot
    end

    def ordered?
      @ordered
    end

    # Also for an event that a filter made, if it copied @metadata. A record can be here twice, from before a
    # rebalance and from after it; the later one counts, as the earlier one is cancelled.
    def receipt_of(event)
      Receipt.of(event) || (@by_stem ||= by_stem)[event.get(ID).to_s.sub(/\d+\z/, "")]
    end

    # Whether we have given up a partition of these events. Where order counts, it first waits until that is known.
    def any_stale?
      sleep 0.05 while @ordered && @claims.any?(&:doubtful?)
      @claims.any?(&:abandoned?)
    end

    def stale?(event)
      receipt_of(event)&.claim&.abandoned?
    end

    def begin_work
      @slot.write(@receipts.map(&:place).uniq)
    end

    # Its events have passed the filters and were encoded, so they are not to blame for a crash from now on.
    def end_work
      @slot.write([])
    end

    private

    def by_stem
      given_up, held = @receipts.partition { |receipt| receipt.claim.abandoned? }
      (given_up + held).to_h { |receipt| [receipt.stem, receipt] }
    end
  end

  # Stands between one worker and the queue. A worker closes a batch after all outputs have returned, and never one
  # that was aborted: the persistent queue acknowledges at the same point.
  class QueueClient
    include org.logstash.execution.QueueReadClient

    def initialize(ledger, client)
      @ledger = ledger
      @ruby = client
      @java = client.to_java
    end

    def readBatch
      @java.readBatch.tap { |batch| Thread.current[:syncpipeline_batch] = @ledger.take(batch.events.to_a) }
    end

    def newBatch
      Thread.current[:syncpipeline_batch] = @ledger.take([])
      @java.newBatch
    end

    def closeBatch(batch)
      @ledger.acknowledge(Batch.current)
      @java.closeBatch(batch)
    end

    def isEmpty
      @java.isEmpty
    end

    # `send` on a Java object is JRuby's own method.
    def method_missing(name, *args)
      (@ruby.respond_to?(name) ? @ruby : @java).__send__(name, *args)
    end
  end

  # Follows each event from the input's threads through the queue and out of the workers.
  class Ledger
    MILLISECONDS = java.util.concurrent.TimeUnit::MILLISECONDS

    attr_reader :crash_log
    # Set once a filter of ours numbers the events that are left after the user's.
    attr_writer :counts_drops

    def initialize(settings, input)
      @input = input
      @ordered = settings.get("pipeline.ordered").to_s == "true"
      @data_folder = settings.get("path.data")
      # As many as the queue holds, so that a reader with a permit never blocks on it, and can go on polling.
      @room = java.util.concurrent.Semaphore.new(settings.get("pipeline.workers") * settings.get("pipeline.batch.size"), true)
      @quarantine = java.util.concurrent.Semaphore.new(1)
      @claims = java.util.concurrent.ConcurrentHashMap.new
      @progress_at = java.util.concurrent.atomic.AtomicLong.new(SyncPipeline.now)
      @requests = java.util.concurrent.atomic.AtomicInteger.new
      @lock = Mutex.new
    end

    def queue_client(client)
      @lock.synchronize { @crash_log ||= CrashLog.new(@data_folder) }
      QueueClient.new(self, client)
    end

    def attached?
      !@crash_log.nil?
    end

    # Another thread of this pod may not yet know that it has lost the partition.
    def claim(partition)
      Claim.new(partition, @input.session_timeout_ms * 8 / 10).tap { |claim| @claims.put(partition, claim)&.abandon }
    end

    # Whether the event may go into the queue, which it then must. Waits this long for room.
    def admit(receipt, millis)
      suspect = suspect?(receipt)
      return false if suspect && !@quarantine.tryAcquire(millis, MILLISECONDS)
      return true if @room.tryAcquire(millis, MILLISECONDS)

      @quarantine.release if suspect
      false
    end

    def blocked_threads
      @room.getQueueLength
    end

    def take(events)
      @room.release(events.size)
      slot = (Thread.current[:syncpipeline_slot] ||= @crash_log.new_slot)
      batch = Batch.new(events.map { |event| Receipt.of(event) }, @ordered, slot)
      return batch if events.empty?

      events.each { |event| event.cancel if batch.stale?(event) } if batch.any_stale?
      batch.tap(&:begin_work)
    end

    def acknowledge(batch)
      return if batch.receipts.empty?

      batch.end_work
      dropped = 0
      batch.receipts.each do |receipt|
        dropped += 1 if @counts_drops && receipt.made.zero? && !receipt.claim.abandoned?
        @quarantine.release if suspect?(receipt)
        receipt.ticket.pending.decrementAndGet
      end
      @input.metric.increment(:dropped, dropped) if dropped.positive?
      @progress_at.set(SyncPipeline.now)
    end

    def requesting
      @requests.incrementAndGet
      yield
    ensure
      @requests.decrementAndGet
    end

    # No batch has ended since this time. Where order counts, a request on its way could still overtake the next reader.
    def stalled_since?(time)
      @progress_at.get <= time && !(@ordered && @requests.get.positive?)
    end

    private

    def suspect?(receipt)
      @crash_log.crashes_of(receipt.place) >= CrashLog::SUSPECT
    end
  end
end
