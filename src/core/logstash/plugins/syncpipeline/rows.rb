# frozen_string_literal: true

module SyncPipeline
  # One event for each row of one of Canal's flat messages, with the write that brings it to its index.
  #
  # The version is the record's time, then its offset. Within a partition it only rises, and a new partition or topic
  # is written later than the old one was, where offsets alone would start again. The delete of a changed key travels
  # in the new key's partition, so it gets half a millisecond more, to beat a write of the old key in the same batch.
  class Rows
    def initialize(record, text)
      @text = text
      @prefix = record.topic.downcase.sub(/^[_.-]/) { |first| "t#{first}" }[0, 100]
      @version = [record.timestamp, 0].max * 1_000_000 + record.offset
      @record_id = [record.timestamp, record.partition, record.offset].join("-")
    end

    # Pairs of an event and its write.
    def events
      return [] if @text.strip.empty?

      message = LogStash::Json.load(@text)
      rows = message.is_a?(Hash) && message.key?("isDdl") ? message["data"] || [] : nil
      return unreadable unless rows.is_a?(Array) && rows.all?(Hash)

      source = message.slice("database", "table", "type")
      writes_of(message, rows).map do |(index, id), (action, fields, version)|
        event = event_of(fields)
        event.set("[@metadata][canal]", source)
        [event, write(action, index, id, version)]
      end
    rescue StandardError
      unreadable
    end

    private

    def unreadable
      [[LogStash::Event.new("message" => @text), write("index", "#{@prefix}._unreadable", @record_id, @version)]]
    end

    def write(action, index, id, version)
      { "action" => action, "index" => index, "id" => id, "version" => version }
    end

    # No document can have a field @metadata. Logstash puts `_` before other reserved names in the same way.
    def event_of(fields)
      fields = fields.transform_keys("@metadata" => "_@metadata") if fields.key?("@metadata")
      # Logstash would replace a null with ["_tagsparsefailure"].
      fields = fields.except("tags") if fields.fetch("tags", true).nil?
      LogStash::Event.new(fields)
    end

    # The rows of one message share a version, so only the last write of a key may go out.
    def writes_of(message, rows)
      index = index_of(message)
      keys = Array(message["pkNames"])
      old = message["old"].is_a?(Array) ? message["old"] : []
      rows.each_with_index.with_object({}) do |(row, number), writes|
        before = old[number].is_a?(Hash) ? old[number] : nil
        if keys.empty? || !keys.all? { |key| row.key?(key) }
          change = { "type" => message["type"], "data" => row, "old" => before }
          next writes[["#{index}._unkeyed", "#{@record_id}-#{number}"]] = ["index", change, @version]
        end
        old_row = row.merge(before || {})
        id = id_of(row, keys)
        old_id = id_of(old_row, keys)
        writes[[index, old_id]] = ["delete", old_row, @version + 500_000] if old_id != id
        writes[[index, id]] = [message["type"] == "DELETE" ? "delete" : "index", row, @version]
      end
    end

    def index_of(message)
      table = [message["database"], message["table"]].join(".").downcase
      safe = table.gsub(/[^[:alnum:]_.$-]/, "_").byteslice(0, 130).scrub("")
      "#{@prefix}.#{safe == table ? table : "#{safe}-#{sha256(table)[0, 8]}"}"
    end

    # Elasticsearch takes ids of 1 to 512 bytes.
    def id_of(row, keys)
      values = row.values_at(*keys)
      id = values.size == 1 ? values.first.to_s : LogStash::Json.dump(values)
      id.bytesize.between?(1, 512) ? id : sha256(id)
    end

    def sha256(text)
      java.util.HexFormat.of.formatHex(java.security.MessageDigest.getInstance("SHA-256").digest(text.to_java_bytes))
    end
  end
end
