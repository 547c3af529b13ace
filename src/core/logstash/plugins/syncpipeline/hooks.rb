# frozen_string_literal: true

module SyncPipeline
  # The parts of Logstash that safe delivery rests on. Without one of them a pod must not start.
  module Hooks
    def self.check(input)
      pipeline = input.execution_context.pipeline
      output = LogStash::Outputs::ElasticSearch
      needs = {
        "the pipeline's filter_queue_client" => -> { pipeline.respond_to?(:filter_queue_client) },
        "QueueReadClient#closeBatch" => -> { java_method?(org.logstash.execution.QueueReadClient, "closeBatch") },
        "QueueBatch#events" => -> { java_method?(org.logstash.execution.QueueBatch, "events") },
        "AbortedBatchException" => -> { org.logstash.execution.AbortedBatchException },
        "the kafka input's create_consumer" => -> { input.method(:create_consumer).arity == 2 },
        "the elasticsearch output's retrying_submit" => -> { output.instance_method(:retrying_submit) },
        "the elasticsearch output's handle_event_mapping_errors" =>
          -> { output.instance_method(:handle_event_mapping_errors) },
        "a memory queue" => -> { pipeline.settings.get("queue.type") == "memory" }
      }
      missing = needs.reject { |_, test| present?(test) }.keys
      refuse(missing.join(", ")) unless missing.empty?
    end

    def self.refuse(missing)
      message = "Logstash #{LOGSTASH_VERSION} cannot commit only what is indexed, as it lacks #{missing}. " \
                "Set logstash.image to Logstash 8.19 or 9."
      # Kubernetes shows this file in the pod's status, and the operator shows it in the pipeline's.
      File.write(ENV["SYNCPIPELINE_TERMINATION_LOG"], message) if ENV["SYNCPIPELINE_TERMINATION_LOG"]
      raise LogStash::ConfigurationError, message
    end

    def self.java_method?(interface, name)
      interface.java_class.getMethods.any? { |method| method.name == name }
    end

    def self.present?(test)
      test.call
    rescue NameError
      false
    end
  end
end
