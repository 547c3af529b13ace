# frozen_string_literal: true

require "syncpipeline/bulk"
require "syncpipeline/ledger"
require "syncpipeline/rejects"

module SyncPipeline
  # Sends one elasticsearch output's documents until each is indexed or kept as refused. All workers share it.
  class Delivery
    LONGEST_ID = 512

    def initialize(input, output)
      @input = input
      @output = output
      @metric = output.metric
      @documents = @metric.namespace(:documents)
      @bulk = Bulk.new(output.client, @metric, output.logger)
      @rejects = Rejects.new(input, output.id, @bulk) if input.rejected_index
      @placeholders = output.document_id.to_s.scan(/%\{[^}]+\}/)
      @dropped_types = output.respond_to?(:drop_error_types) ? output.drop_error_types : []
      # By index name, what it has turned out to be.
      @time_series = java.util.concurrent.ConcurrentHashMap.newKeySet
      @data_streams = java.util.concurrent.ConcurrentHashMap.newKeySet
      %i[indexed rejected].each { |counter| @metric.increment(counter, 0) }
    end

    # Returns only when the batch may be acknowledged.
    def deliver(items)
      batch = Batch.current
      wait = @output.retry_initial_interval
      items.each { |item| prepare(item) if item.action }
      until items.empty?
        fault = @input.ledger.requesting do
          items = items.reject { |item| batch.stale?(item.event) } if batch.any_stale?
          attempt(items, batch)
        end
        report(fault)
        items = items.reject(&:done)
        next unless fault

        batch.end_work
        pause(wait)
        wait = [wait * 2, @output.retry_max_interval].min
      end
    end

    # Whether Elasticsearch answers, takes our login, and lets it write the rejected index.
    def writable?
      fault = nil
      pool = @output.client.pool
      pool.urls.any? { |url| (fault = fault_at(pool, url)).nil? }
      report(fault)
      @output.logger.warn("This pod reads nothing until it can write to Elasticsearch", :cause => fault) if fault
      fault.nil?
    end

    private

    def prepare(item)
      parameters = item.parameters
      id = parameters[:_id]
      if id
        item.refusal = id_fault(id.to_s)
      elsif @input.record_ids && (item.verb == "index" || item.verb == "create")
        parameters[:_id] = item.event.get(ID) unless @time_series.contains(parameters[:_index])
      end
      item.action[0] = "create" if item.verb == "index" && @data_streams.contains(parameters[:_index])
    end

    def id_fault(id)
      missing = @placeholders.find { |placeholder| id.include?(placeholder) }
      reason = if missing then "the event has no value for #{missing} in the document id"
               elsif !id.bytesize.between?(1, LONGEST_ID) then "a document id must have 1 to #{LONGEST_ID} bytes"
               end
      reason && { "type" => "bad_id", "reason" => reason }
    end

    # One round of requests. Returns a word for what failed and may pass, if anything did.
    def attempt(items, batch)
      sent = items.reject(&:refusal)
      sent = without_overtaking(sent) if batch.ordered?
      @bulk.submit(sent) unless sent.empty?
      failed = sent.select { |item| judge(item) == :failed }
      supersede(sent) unless failed.empty?
      indexed, diverted = sent.select(&:done).partition { |item| item.answer["failure_store"] != "used" }
      count(:indexed, :successes, indexed.size)
      @metric.increment(:rejected, diverted.size) unless diverted.empty?
      failed.reject!(&:done)
      @documents.increment(:retryable_failures, failed.size) unless failed.empty?
      unkept = set_aside(items.select(&:refusal), batch)
      failed.empty? ? unkept && "rejected:#{word_for(unkept)}" : word_for(failed.first.answer)
    end

    def judge(item)
      status = item.status
      return item.done = true if status == 201 || status == 200 || in_place?(item)
      return :again if adapt(item)
      return :failed unless status == 409 || Bulk.refusal?(item.answer) || @output.dlq_custom_codes.include?(status)

      item.refusal = item.error
    end

    # The index already holds this document or a later version of it, or lacks what is to be deleted.
    def in_place?(item)
      return false if item.answer["transient"]

      (item.status == 409 && item.verb != "update") || (item.status == 404 && item.verb == "delete") ||
        @dropped_types.include?(item.error["type"])
    end

    # A time-series stream takes no id, and a data stream only `create`. Only Elasticsearch knows which a name is.
    def adapt(item)
      parameters = item.parameters
      reasons = "#{item.error["reason"]} #{item.error.dig("caused_by", "reason")}"
      if reasons.match?(/is in time.series mode/) && parameters[:_id] && parameters[:_id] == item.event.get(ID)
        @time_series.add(parameters[:_index])
        parameters.delete(:_id)
      elsif reasons.start_with?("only write ops with an op_type of create") && item.verb == "index"
        @data_streams.add(parameters[:_index])
        item.action[0] = "create"
      end
    end

    # Versions keep their own order.
    def key_of(item)
      parameters = item.parameters
      parameters.values_at(:_index, :_id, :routing) if parameters[:_id] && !parameters[:version]
    end

    def replaces?(item)
      item.verb == "index" || item.verb == "delete"
    end

    # An update or a create builds on what came before it, so it shares no request with another write of its document.
    def without_overtaking(items)
      open = {}
      items.select do |item|
        key = key_of(item) or next true
        goes = !open.key?(key) || (open[key] && replaces?(item))
        open[key] = goes && replaces?(item)
        goes
      end
    end

    # A write that failed is not repeated once a later one has replaced its document.
    def supersede(items)
      replaced = {}
      items.reverse_each do |item|
        key = key_of(item) or next
        item.done = true if replaced[key] && !item.refusal
        replaced[key] = true if item.done && replaces?(item)
      end
    end

    # Returns the answer that kept one of them from being stored, if any did.
    def set_aside(items, batch)
      return if items.empty?

      unkept = @rejects&.keep(items, batch)
      items = @rejects ? items.select(&:done) : items.each { |item| item.done = true }
      items.each { |item| @output.syncpipeline_dead_letter(item) }
      @metric.increment(:rejected, items.size)
      return unkept if @rejects

      @documents.increment(:dlq_routed, items.size)
      @output.logger.warn("Refused documents were dropped", :count => items.size, :error => items.first.refusal)
      nil
    end

    def count(ours, stock, amount)
      @metric.increment(ours, amount)
      @documents.increment(stock, amount)
    end

    def word_for(answer)
      @output.logger.warn("Elasticsearch did not take a document, which will be sent again", :answer => answer) if answer["error"]
      type = answer["error"].is_a?(Hash) && answer["error"]["type"]
      return "unreachable" if answer["status"].zero?

      [401, 403, 429].include?(answer["status"]) && type != "cluster_block_exception" || !type ? answer["status"].to_s : type
    end

    def report(fault)
      @metric.gauge(:fault, (@fault = fault).to_s) if fault != @fault
    end

    # Logstash asks for the shutdown once the input has ended. Nothing of an aborted batch is acknowledged.
    def pause(seconds)
      deadline = SyncPipeline.now + seconds * 1000
      until SyncPipeline.now >= deadline
        raise org.logstash.execution.AbortedBatchException.new if @output.syncpipeline_stopping?

        sleep 0.05
      end
    end

    def fault_at(pool, url)
      pool.perform_request_to_url(url, :get, "/")
      "rejected:403" if @rejects && !may_write?(pool, url, @rejects.index_at(nil))
    rescue Bulk::Pool::BadResponseCodeError => e
      e.response_code.to_s
    rescue Bulk::Pool::HostUnreachableError
      "unreachable"
    end

    def may_write?(pool, url, index)
      question = { "index" => [{ "names" => [index], "privileges" => %w[index create_index auto_configure] }] }
      response = pool.perform_request_to_url(url, :post, "/_security/user/_has_privileges", {}, LogStash::Json.dump(question))
      granted = LogStash::Json.load(response.body).dig("index", index)
      granted.nil? || (granted["index"] && (granted["create_index"] || granted["auto_configure"]))
    rescue Bulk::Pool::BadResponseCodeError => e
      # These are the answers of a cluster without security, and of a proxy that does not pass the question on.
      [400, 403, 404, 405, 500].include?(e.response_code) or raise
    rescue LogStash::Json::ParserError
      true
    end
  end
end
