# frozen_string_literal: true

require "logstash/inputs/kafka"
require "syncpipeline/decoder"
require "syncpipeline/elasticsearch"
require "syncpipeline/hooks"
require "syncpipeline/ledger"
require "syncpipeline/reader"
require "syncpipeline/readiness"

# The stock kafka input, except that an offset is committed only once every event before it has left every output.
class LogStash::Inputs::SyncpipelineKafka < LogStash::Inputs::Kafka
  config_name "syncpipeline_kafka"

  # Whether elasticsearch outputs without a document_id use the record's id.
  config :record_ids, :validate => :boolean, :default => true
  # Whether an event without @timestamp gets the record's time, so that it reaches the same index when read again.
  config :record_time, :validate => :boolean, :default => true
  # Topics of Canal's flat messages, which become one event for each row.
  config :row_topics, :validate => :array, :default => []
  # Where refused documents are kept. Without it they are dropped.
  config :rejected_index, :validate => :string
  # The SyncPipeline, as namespace/name.
  config :owner, :validate => :string, :default => ""
  # Where the readiness probe is answered.
  config :ready_host, :validate => :string, :default => "127.0.0.1"
  config :ready_port, :validate => :number, :default => 9601

  TICK_MS = 100
  # The share of a new sample in `blocked_threads`, which makes that a mean over about ten seconds.
  SAMPLE_WEIGHT = 0.01

  attr_reader :ledger, :outputs

  # The hooks go in here, since workers take their queue client before inputs are registered, and since
  # --config.test_and_exit registers nothing.
  def initialize(params = {})
    # With no reset policy, the consumer tells us when Kafka has erased its position.
    super(params.merge("enable_auto_commit" => false, "auto_offset_reset" => "none"))
    SyncPipeline::Hooks.check(self)
    pipeline = execution_context.pipeline
    @outputs = []
    @ledger = SyncPipeline::Ledger.new(pipeline.settings, self)
    @failed = java.util.concurrent.atomic.AtomicBoolean.new
    input = self
    pipeline.define_singleton_method(:syncpipeline_input) { input }
    pipeline.define_singleton_method(:filter_queue_client) { input.ledger.queue_client(super()) }
  end

  def register
    SyncPipeline::Hooks.refuse("workers that read through filter_queue_client") unless @ledger.attached?
    super
    metric.increment(:dropped, 0)
  end

  def run(queue)
    @failed.set(false)
    await_outputs
    return if stop?

    threads = []
    begin
      readiness = SyncPipeline::Readiness.new(ready_host, ready_port)
      consumer_threads.times { |number| threads << start_reader(number, queue) }
      supervise(threads, readiness)
    ensure
      @failed.set(true)
      readiness&.close
      threads.each(&:join)
    end
    # Logstash runs an input again when it raises.
    raise "A consumer thread has ended" unless stop?
  end

  # The stock input wakes its consumers here, which would abort their last commit. A poll is short enough.
  def stop; end

  def reading?
    !stop? && !@failed.get
  end

  private

  # A pod that cannot write takes no partition from one that can, and is not ready, so a rollout waits for it.
  def await_outputs
    @outputs.each do |output|
      until stop? || output.syncpipeline_writable?
        deadline = SyncPipeline.now + 2000
        sleep 0.1 while SyncPipeline.now < deadline && !stop?
      end
    end
  end

  def start_reader(number, queue)
    consumer = create_consumer("#{client_id}-#{number}", nil)
    reader = SyncPipeline::Reader.new(self, consumer, SyncPipeline::Decoder.new(self), queue)
    consumer.subscribe(topics, reader)
    thread = java.lang.Thread.new { reader.run }
    thread.name = "syncpipeline-kafka-#{number}"
    thread.tap(&:start)
  end

  def supervise(threads, readiness)
    blocked = 0.0
    while !stop? && threads.all?(&:alive?)
      readiness.answer(TICK_MS)
      blocked += SAMPLE_WEIGHT * (@ledger.blocked_threads - blocked)
      metric.gauge(:blocked_threads, blocked.round(2))
    end
  end
end
