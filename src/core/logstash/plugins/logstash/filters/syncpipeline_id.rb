# frozen_string_literal: true

require "logstash/filters/base"
require "syncpipeline/ledger"

# Runs after the user's filters, and numbers the events that they made of one: the pieces of a split, say.
class LogStash::Filters::SyncpipelineId < LogStash::Filters::Base
  config_name "syncpipeline_id"

  def register
    execution_context.pipeline.syncpipeline_input.ledger.counts_drops = true
  end

  # An event that cannot be traced to a record gets a random id: a duplicate if it is made again, but never a loss.
  def multi_filter(events)
    batch = SyncPipeline::Batch.current
    events.reject(&:cancelled?).each do |event|
      event.set(SyncPipeline::ID, batch.receipt_of(event)&.next_id || java.util.UUID.randomUUID.to_s)
    end
  end
end
