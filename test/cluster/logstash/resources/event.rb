# Logstash's Event API over the stand-in's events. Values are copied both ways, as in Logstash.
require 'java'

module LogStash
  class Timestamp
    include Comparable
    attr_reader :instant

    def self.now = new(java.time.Instant.now)
    def self.at(*seconds) = new(Time.at(*seconds))

    def initialize(time = Time.now)
      return @instant = time if time.is_a?(java.time.Instant)

      @instant = time.is_a?(Time) ? java.time.Instant.ofEpochSecond(time.to_i, time.nsec) : java.time.Instant.parse(time.to_s)
    end

    def time = Time.at(instant.epoch_second, instant.nano, :nsec).utc
    def to_i = time.to_i
    def to_f = time.to_f
    def to_s = instant.to_s
    def <=>(other) = instant.compareTo(other.instant)
    alias to_iso8601 to_s
  end

  module Values
    def self.to_ruby(value)
      case value
      when java.util.Map then value.entry_set.to_h { |entry| [entry.key, to_ruby(entry.value)] }
      when java.util.List then value.map { |item| to_ruby(item) }
      when java.time.Instant then Timestamp.new(value)
      else value
      end
    end

    def self.from_ruby(value)
      case value
      when Hash then value.each_with_object(java.util.LinkedHashMap.new) { |(key, item), map| map.put(key.to_s, from_ruby(item)) }
      when Array then value.each_with_object(java.util.ArrayList.new) { |item, list| list.add(from_ruby(item)) }
      when Timestamp then value.instant
      when Time then Timestamp.new(value).instant
      when Symbol then value.to_s
      else value
      end
    end
  end

  module Json
    class ParserError < StandardError; end
    class GeneratorError < StandardError; end

    def self.dump(value) = Java::Json.dump(Values.from_ruby(value))

    def self.load(text)
      Values.to_ruby(Java::Json.parse(text))
    rescue java.io.IOException => e
      raise ParserError, e.message
    end
  end

  class Event
    attr_reader :inner

    def self.of(inner) = inner.ruby || new(inner)

    def initialize(data = {})
      @inner = data.is_a?(Java::Event) ? data : Java::Event.new(Values.from_ruby(data))
    end

    def get(field) = Values.to_ruby(inner.get(field))

    def set(field, value)
      if %w[@timestamp [@timestamp]].include?(field) && !value.is_a?(Timestamp)
        raise TypeError, "wrong argument type #{value.class} (expected LogStash::Timestamp)"
      end
      inner.set(field, Values.from_ruby(value))
      value
    end

    def remove(field) = Values.to_ruby(inner.remove(field))
    def include?(field) = inner.includes(field)
    def tag(name) = inner.tag(name)
    def sprintf(format) = inner.sprintf(format)
    def timestamp = get('@timestamp')
    def cancel = inner.cancelled = true
    def uncancel = inner.cancelled = false
    def cancelled? = inner.cancelled
    def clone = Event.new(inner.copy)
    def to_hash = Values.to_ruby(inner.document)
    def to_hash_with_metadata = to_hash.merge('@metadata' => get('@metadata'))
    def to_json(*) = Java::Json.dump(inner.document)
  end
end
