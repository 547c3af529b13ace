# frozen_string_literal: true

require "logstash/outputs/elasticsearch"
require "syncpipeline/delivery"

module SyncPipeline
  # Takes over the sending of an elasticsearch output. The stock code still connects, and turns events into actions.
  module Output
    def retrying_submit(actions)
      @syncpipeline.deliver(actions.map { |action| Item.new(action.event, action) })
    end

    # Events for which no action could be made, as when a field of the index name is missing.
    def handle_event_mapping_errors(errors)
      items = errors.map do |error|
        Item.new(error.event, nil).tap { |item| item.refusal = { "type" => "unresolved", "reason" => error.message } }
      end
      @syncpipeline.deliver(items)
    end

    def syncpipeline_writable?
      @syncpipeline.writable?
    end

    def syncpipeline_stopping?
      pipeline_shutdown_requested?
    end

    # Logstash's dead letter queue, where the user has turned that on.
    def syncpipeline_dead_letter(item)
      @dlq_writer&.write(item.event, "#{item.refusal["type"]}: #{item.refusal["reason"]}")
    end
  end

  # Gives that to every such output of our pipeline, the user's own too, and to none of Logstash's monitoring.
  module OutputRegistration
    def register
      super
      pipeline = execution_context.pipeline
      return unless pipeline.respond_to?(:syncpipeline_input)

      @syncpipeline = Delivery.new(pipeline.syncpipeline_input, self)
      pipeline.syncpipeline_input.outputs << extend(Output)
    end
  end

  # The stock output ends Logstash when its first login fails. A pod that waits can tell the operator why.
  module PatientLogin
    def healthcheck!(*)
      super
    rescue LogStash::ConfigurationError => e
      raise unless e.message.start_with?("Could not read Elasticsearch")
    end
  end

  LogStash::Outputs::ElasticSearch.prepend(OutputRegistration)
  Bulk::Pool.prepend(PatientLogin)
end
