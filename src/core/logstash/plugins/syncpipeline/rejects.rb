# frozen_string_literal: true

require "syncpipeline/bulk"

module SyncPipeline
  # Keeps refused documents in the rejected index: as text, and as they were after the filters, so that nothing which
  # a filter masked comes back.
  class Rejects
    # The outputs that the operator writes. No event goes through two of them.
    OUR_OUTPUTS = %w[elasticsearch elasticsearch-rows].freeze

    def initialize(input, output_id, bulk)
      @input = input
      @output_id = output_id
      @bulk = bulk
    end

    # The index for a record of this time, so that a record which is read again replaces its own copy.
    def index_at(millis)
      time = millis&.positive? ? SyncPipeline.timestamp_at(millis) : LogStash::Timestamp.now
      LogStash::Event.new("@timestamp" => time).sprintf(@input.rejected_index)
    end

    # Marks the items that are stored as done. Returns the answer to a copy that is not.
    def keep(items, batch)
      copies = items.map { |item| Item.new(item.event, copy_of(item, batch.receipt_of(item.event))) }
      @bulk.submit(copies)
      items.zip(copies) do |item, copy|
        cut(copy) while Bulk.refusal?(copy.answer) && !copy.action[2]["document"].empty?
        next unless (item.done = [200, 201].include?(copy.status))

        receipt = batch.receipt_of(item.event)
        receipt.claim.note.cut(receipt.offset) if receipt && copy.action[2]["cut"]
      end
      copies.zip(items).find { |_, item| !item.done }&.first&.answer
    end

    private

    def cut(copy)
      source = copy.action[2]
      source.update("cut" => true, "document" => source["document"].byteslice(0, source["document"].bytesize / 2).scrub(""))
      @bulk.submit([copy])
    end

    def copy_of(item, receipt)
      target = item.action ? item.parameters[:_index].to_s[0, 1000] : nil
      source = {
        "@timestamp" => LogStash::Timestamp.now.to_s,
        "pipeline" => @input.owner,
        "output" => @output_id,
        "cause" => cause_of(item.refusal),
        "reason" => reason_of(item.refusal)[0, 4000],
        "index" => target,
        "action" => item.action && LogStash::Json.dump(item.verb => item.parameters.compact)[0, 4000],
        "topic" => receipt&.claim&.partition&.topic,
        "partition" => receipt&.claim&.partition&.partition,
        "offset" => receipt&.offset,
        "document" => text_of(item.event)
      }
      ["index", { :_id => id_of(item, target), :_index => index_at(receipt&.time) }, source.compact]
    end

    # Several of the user's outputs may refuse one event.
    def id_of(item, target)
      id = item.event.get(ID)
      OUR_OUTPUTS.include?(@output_id) ? id : "#{id}-#{java.lang.Integer.toHexString(target.to_s.to_java.hashCode)}"
    end

    def text_of(event)
      event.to_json.dup.force_encoding(Encoding::UTF_8).scrub
    rescue StandardError
      event.to_hash.inspect
    end

    def reason_of(error)
      [error["reason"], error.dig("caused_by", "reason")].compact.join(": ")
    end

    # The reason without what differs from one document to the next.
    def cause_of(error)
      reason = error["reason"].to_s.sub(/\A\[\d+:\d+\] /, "").sub(/ in document with id .*|\.? Preview of field.*/m, "")
      "#{error["type"]}: #{reason}"[0, 200]
    end
  end
end
