# frozen_string_literal: true

require "syncpipeline/claim"
require "syncpipeline/rows"

module SyncPipeline
  # Turns one thread's records into events, each with its id and its receipt.
  #
  # An id is topic-partition-offset-timestamp-digest-event-piece. The record's time and digest keep a topic that is
  # made anew from reusing an id. `event` counts the elements of an array, and `piece` what the filters make of each.
  class Decoder
    HEX = java.util.HexFormat.of

    def initialize(input)
      @input = input
      @codec = input.codec.clone
      @charset = @codec.charset if @codec.respond_to?(:charset) && @codec.charset != "UTF-8"
      @row_topics = input.row_topics.to_h { |topic| [topic, true] }
      @sha256 = java.security.MessageDigest.getInstance("SHA-256")
    end

    def events_of(record, ticket)
      topic = record.topic
      text = +record.value.to_s
      place = "#{topic}-#{record.partition}-#{record.offset}"
      stem = "#{place}-#{record.timestamp}-#{digest_of(text)}"
      kafka = { "topic" => topic, "consumer_group" => @input.group_id, "partition" => record.partition,
                "offset" => record.offset, "key" => record.key, "timestamp" => record.timestamp }
      decoded = @row_topics.key?(topic) ? Rows.new(record, text).events : decode(text, record.timestamp)
      Array.new(decoded.size) do |number|
        event, write = decoded[number]
        receipt = Receipt.new(ticket, record, place, "#{stem}-#{number}-")
        ours = { "id" => "#{receipt.stem}0" }
        ours["write"] = write if write
        # Both are set whole, so that nothing in a record's own @metadata can pass for ours.
        event.set("[@metadata][kafka]", kafka)
        event.set("[@metadata][syncpipeline]", ours)
        receipt.attach(event)
        event
      end
    end

    private

    def digest_of(text)
      text = text.encode(Encoding::UTF_8, @charset, :invalid => :replace, :undef => :replace) if @charset
      HEX.formatHex(@sha256.digest(text.to_java_bytes), 0, 4)
    end

    def decode(text, millis)
      before = LogStash::Timestamp.now
      events = []
      begin
        @codec.decode(text) { |event| events << [event] }
      rescue StandardError => e
        @input.logger.error("The codec failed, so the record is now in the message field", :exception => e.class)
        events = [[LogStash::Event.new("message" => text.scrub, "tags" => ["_codecfailure"])]]
      end
      stamp(events, before, millis) if @input.record_time && millis >= 0
      events
    end

    # Logstash gives the present time to an event that brings none. That is the only sign of it.
    def stamp(events, before, millis)
      after = LogStash::Timestamp.now
      events.each do |(event)|
        time = event.get("@timestamp")
        next if (time <=> before)&.negative? || (time <=> after)&.positive?

        event.set("@timestamp", SyncPipeline.timestamp_at(millis))
      end
    end
  end
end
