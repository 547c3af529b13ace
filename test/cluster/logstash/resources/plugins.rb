# The Logstash around a Ruby plugin: its base classes, and the stock kafka input and elasticsearch output as far as a
# plugin can see them. Each leaves its work to the stand-in's Java.
module LogStash
  class ConfigurationError < StandardError; end

  class Plugin
    attr_writer :metric

    def self.config_name(name) = StandIn::PLUGINS[name] = self
    def self.defaults = @defaults ||= {}

    def self.config(name, options = {})
      defaults[name.to_s] = options[:default]
      define_method(name) { @params.fetch(name.to_s, options[:default]) }
    end

    def initialize(params = {}) = @params = params
    def execution_context = StandIn::CONTEXT
    def logger = StandIn::Logger
    def metric = @metric
    def id = @params['id']
    def register; end
  end

  module Filters
    class Base < Plugin; end
  end

  module Inputs
    class Kafka < Plugin
      { client_id: 'logstash', group_id: 'logstash', topics: [], consumer_threads: 1, poll_timeout_ms: 100,
        session_timeout_ms: 10_000 }.each { |name, default| config name, default: default }

      Codec = Struct.new(:inner) do
        def decode(text) = inner.decode(text).each { |event| yield Event.new(event) }
      end

      def initialize(params)
        super
        @stop = java.util.concurrent.atomic.AtomicBoolean.new
      end

      def auto_commit_interval_ms = Java::Tuning.scaled(@params.fetch('auto_commit_interval_ms', 5000))
      def codec = Codec.new(Java::Codec.new(options.codec, execution_context.pipeline.settings.options))
      def stop? = @stop.get

      def do_stop
        @stop.set(true)
        stop
      end

      private

      def options = Java::Options.new('kafka', Values.from_ruby(@params))

      def create_consumer(client_id, _group_instance_id)
        properties = Java::ConsumerSettings.of(options, client_id[/\d+\z/].to_i)
        Java::PacedConsumer.create(properties, consumer_threads) { stop? }
      end
    end
  end

  module Outputs
    class ElasticSearch < Plugin
      class HttpClient
        class Pool
          class HostUnreachableError < StandardError; end

          class BadResponseCodeError < StandardError
            attr_reader :response_code, :response_body

            def initialize(code, body)
              super("Got response code '#{code}' contacting Elasticsearch")
              @response_code = code
              @response_body = body
            end
          end

          def initialize(hosts) = @hosts = hosts
          def urls = [:any]

          def perform_request_to_url(_url, _method, path, _params = {}, body = nil)
            response = @hosts.request(path, body)
            response.status.between?(200, 299) ? response : raise(BadResponseCodeError.new(response.status, response.body))
          rescue java.io.IOException => e
            raise HostUnreachableError, "Elasticsearch Unreachable: #{e}"
          end
        end

        attr_reader :pool

        def initialize(hosts) = @pool = Pool.new(hosts)

        def bulk(actions)
          lines = actions.map do |verb, header, source|
            Java::ElasticsearchOutput.linesOf(verb, Values.from_ruby(header), Values.from_ruby(source))
          end
          Json.load(pool.perform_request_to_url(:any, :post, '/_bulk', {}, lines.join).body)
        rescue Pool::BadResponseCodeError => e
          raise unless e.response_code == 413

          items = actions.map { |verb, _| { verb => { 'status' => 413, 'error' => { 'type' => 'payload_too_large' } } } }
          { 'errors' => true, 'items' => items }
        end
      end

      class Action < Array
        attr_accessor :event
      end
      MappingError = Struct.new(:event, :message)

      attr_reader :client

      config :document_id
      config :dlq_custom_codes, default: []

      def initialize(stock)
        super(StandIn.params_of(stock.options.values))
        @stock = stock
        @metric = StandIn::Metric.new(stock.metrics, '')
      end

      def register
        @stock.register
        @client = HttpClient.new(@stock.hosts)
      end

      def retry_initial_interval = Java::Tuning.scaled(@params.fetch('retry_initial_interval', 2) * 1000) / 1000.0
      def retry_max_interval = Java::Tuning.scaled(@params.fetch('retry_max_interval', 64) * 1000) / 1000.0

      def multi_receive(events)
        actions, errors = events.map { |event| action_of(event) }.partition { |action| action.is_a?(Action) }
        retrying_submit(actions)
        handle_event_mapping_errors(errors) unless errors.empty?
      end

      # Without such a plugin, the stand-in's Java does all of the output's work.
      def retrying_submit(_actions) = raise(NotImplementedError)

      private

      def handle_event_mapping_errors(_errors) = raise(NotImplementedError)
      def pipeline_shutdown_requested? = @stock.inputsClosed.getAsBoolean

      def action_of(event)
        action = @stock.actionOf(event.inner)
        return MappingError.new(event, action.verb) unless action.header

        header = Values.to_ruby(action.header).transform_keys(&:to_sym)
        Action[action.verb, header, action.source].tap { |tuple| tuple.event = event }
      end
    end
  end
end

$LOADED_FEATURES.concat(%w[logstash/inputs/kafka.rb logstash/filters/base.rb logstash/outputs/elasticsearch.rb])

# What the stand-in's Java calls.
module StandIn
  PLUGINS = {}

  Settings = Struct.new(:options) do
    def get(name) = options.values.get(name)
  end

  class Pipeline
    attr_accessor :settings, :stock_client

    # An image whose tag is older than Logstash 8 stands for one that lacks a hook.
    def filter_queue_client = stock_client
    undef_method :filter_queue_client if LOGSTASH_VERSION.to_i < 8
  end
  CONTEXT = Struct.new(:pipeline).new(Pipeline.new)

  module Logger
    %i[info warn error].each do |level|
      define_singleton_method(level) { |message, data = {}| Java::Log.write(level.to_s.upcase.ljust(5), "#{message} #{data}") }
    end
  end

  Metric = Struct.new(:metrics, :path) do
    def namespace(name) = Metric.new(metrics, "#{path}[#{name}]")
    def increment(name, amount = 1) = metrics.increment("#{path}[#{name}]", amount)
    def gauge(name, value) = metrics.gauge("#{path}[#{name}]", value)
  end

  Queue = Struct.new(:consumer) do
    def <<(event) = consumer.accept(event.inner.tap { |inner| inner.ruby = event })
  end

  class Input
    include Java::Input

    def initialize(name, plugin)
      @name = name
      @plugin = plugin
      plugin.metric = Metric.new(@metrics = Java::Metrics.new, '')
    end

    def queueClient(stock)
      CONTEXT.pipeline.stock_client = stock
      CONTEXT.pipeline.filter_queue_client
    end

    def run(queue)
      @plugin.register
      begin
        @plugin.run(Queue.new(queue))
      rescue StandardError => e
        Logger.error('A plugin had an unrecoverable error. Will restart this plugin.', error: e.full_message)
        sleep 1
        retry unless @plugin.stop?
      end
    end

    def stop = @plugin.do_stop
    def stats = @metrics.report.tap { |stats| stats.put('name', @name) }
  end

  class Work
    include Java::Stage::Work

    def initialize(plugin, metrics = Java::Metrics.new, &work)
      @plugin = plugin
      @metrics = metrics
      @work = work
    end

    def register = @plugin.register
    def counters = @metrics.report
    def apply(events) = java.util.ArrayList.new(@work.call(events.map { |event| LogStash::Event.of(event) }).map(&:inner))
  end

  class RubyFilter
    include java.util.function.BiConsumer

    def initialize(init, code)
      eval(init, binding, '(ruby filter init)')
      instance_eval("def filter_method(event, &new_event_block)\n#{code}\nend", '(ruby filter code)', 0)
    end

    def accept(event, emit) = filter_method(LogStash::Event.of(event)) { |made| emit.accept(made.inner) }
  end

  # The stand-in holds numbers as doubles, and booleans as text.
  def self.params_of(values)
    plain = { 'true' => true, 'false' => false }
    LogStash::Values.to_ruby(values).transform_values { |value| value.is_a?(Float) ? value.to_i : plain.fetch(value, value) }
  end

  def self.options_of(folders, name)
    $LOAD_PATH.concat(folders.to_a)
    require "logstash/inputs/#{name}"
    PLUGINS.fetch(name).defaults.keys
  end

  def self.input(name, stock, own, settings)
    CONTEXT.pipeline.settings = Settings.new(settings)
    Input.new(name, PLUGINS.fetch(name).new(params_of(stock.values).merge(params_of(own))))
  end

  def self.filter(name)
    require "logstash/filters/#{name}"
    plugin = PLUGINS.fetch(name).new
    Work.new(plugin) { |events| plugin.multi_filter(events) }
  end

  def self.elasticsearch(stock)
    plugin = LogStash::Outputs::ElasticSearch.new(stock)
    Work.new(plugin, stock.metrics) { |events| events.tap { plugin.multi_receive(events) } }
  end

  def self.ruby_filter(init, code) = RubyFilter.new(init, code)
end

StandIn
