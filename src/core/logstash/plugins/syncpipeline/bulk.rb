# frozen_string_literal: true

module SyncPipeline
  # One document on its way. `action` is [verb, parameters, source], as the stock output makes it.
  class Item
    attr_reader :event, :action
    # The last answer's `status` and `error`, and why it will never be taken.
    attr_accessor :answer, :refusal, :done

    def initialize(event, action)
      @event = event
      @action = action
    end

    def verb = @action[0]
    def parameters = @action[1]
    def status = @answer["status"]
    def error = @answer["error"].is_a?(Hash) ? @answer["error"] : {}
  end

  # Sends bulk requests once, and tells a fault of one document from a fault of the index or the cluster.
  class Bulk
    Pool = LogStash::Outputs::ElasticSearch::HttpClient::Pool
    # These come with status 400 or 404 too, and hold for every document until someone mends the index or the cluster.
    INDEX_FAULTS = %w[index_closed_exception index_not_found_exception validation_exception].freeze
    INDEX_FAULT_REASONS = /\A(pipeline with id \[.*\] does not exist|no write index is defined)/
    # One bad action fails the whole request with one of these.
    ACTION_FAULTS = %w[action_request_validation_exception illegal_argument_exception x_content_parse_exception
                       number_format_exception].freeze
    TOO_LARGE = { "status" => 413, "error" => { "type" => "too_large", "reason" => "the document is too large to send" } }.freeze

    def initialize(client, metric, logger)
      @client = client
      @requests = metric.namespace(:bulk_requests)
      @logger = logger
    end

    # Gives each item its answer. A request that is refused for what it holds is halved until the cause stands alone.
    def submit(items)
      answers = request(items)
      if answers.is_a?(Array)
        items.zip(answers) { |item, answer| item.answer = answer }
        # The stock client sends 20 MiB at a time, and turns a 413 into one for each item of that part.
        items = items.select { |item| item.status == 413 }
        answers = TOO_LARGE
      end
      return items.each { |item| item.answer = answers } unless items.size > 1 && Bulk.refusal?(answers)

      items.each_slice((items.size + 1) / 2) { |half| submit(half) }
    end

    # Whether sending the same document again is of no use.
    def self.refusal?(answer)
      error = answer["error"].is_a?(Hash) ? answer["error"] : {}
      return false if answer["transient"] || INDEX_FAULTS.include?(error["type"])
      return false if INDEX_FAULT_REASONS.match?(error["reason"].to_s)

      # An ingest processor that fails on a document answers 500.
      [400, 404, 413].include?(answer["status"]) || (answer["status"] == 500 && !!error.dig("header", "processor_type"))
    end

    private

    # The answers to the items, or one answer to the whole request.
    def request(items)
      response = @client.bulk(items.map(&:action))
      @requests.increment(response["errors"] ? :with_errors : :successes)
      answers = response["items"].map { |answer| answer.first[1] }
      answers.size == items.size ? answers : transient(0, "#{answers.size} answers to #{items.size} actions")
    rescue Pool::BadResponseCodeError => e
      refusal_of(e) || transient(e.response_code, e.message)
    rescue LogStash::Json::GeneratorError => e
      { "status" => 400, "error" => { "type" => "not_json", "reason" => e.message } }
    rescue StandardError => e
      transient(0, e.message)
    end

    def refusal_of(failure)
      body = failure.response_body.to_s
      # Elasticsearch answers 429 to a request that is larger than all the memory it has for requests.
      size, limit = /coordinating_operation_bytes=(\d+), max_coordinating\w*=(\d+)/.match(body)&.captures
      return TOO_LARGE if size && size.to_i > limit.to_i
      return unless failure.response_code == 400

      error = LogStash::Json.load(body)["error"]
      { "status" => 400, "error" => error } if error.is_a?(Hash) && ACTION_FAULTS.include?(error["type"])
    rescue StandardError
      nil
    end

    def transient(status, message)
      @requests.increment(:failures)
      @logger.error("A bulk request failed, and will be sent again", :message => message)
      { "status" => status, "transient" => true }
    end
  end
end
