# frozen_string_literal: true

module SyncPipeline
  # What went wrong on one partition, kept in the metadata of its committed offset. It is thus stored together with
  # the commit that steps over a loss, outlives the pod, and reaches the operator with no call to the pod.
  #
  # The format is `sp1`, `owner=<namespace>/<name>`, then a word for each entry: kind,first offset,last offset,count,epoch seconds.
  class Note
    Entry = Struct.new(:kind, :first, :last, :count, :time)
    # Kafka takes 4 kB by default.
    MOST_ENTRIES = 20
    # Documents that are cut within this many seconds of each other share an entry.
    CUT_SPELL = 3600

    def initialize(text, owner)
      @head = "sp1 owner=#{owner}"
      words = text.to_s.start_with?("sp1 ") ? text.scan(/ ([a-z]+),(\d+),(\d+),(\d+),(\d+)/) : []
      @entries = words.map { |kind, *numbers| Entry.new(kind, *numbers.map(&:to_i)) }
      @lock = Mutex.new
    end

    # Kafka erased these offsets before they were read.
    def erased(first, last)
      change do
        known = @entries.find { |entry| entry.kind == "erased" && entry.first <= last && first <= entry.last }
        if known
          first = [first, known.first].min
          last = [last, known.last].max
          @entries.delete(known)
        end
        add("erased", first, last, last - first + 1)
      end
    end

    # Only a part of this record's document fits the rejected index.
    def cut(offset)
      change do
        cuts = @entries.select { |entry| entry.kind == "cut" }
        next if cuts.any? { |entry| entry.first == offset || entry.last == offset }

        recent = cuts.find { |entry| Time.now.to_i - entry.time < CUT_SPELL }
        next add("cut", offset, offset, 1) unless recent

        @entries.delete(recent)
        add("cut", [offset, recent.first].min, [offset, recent.last].max, recent.count + 1)
      end
    end

    # Logstash has crashed this many times on this record.
    def crashed(offset, times)
      change do
        @entries.reject! { |entry| entry.kind == "crash" }
        add("crash", offset, offset, times)
      end
    end

    # The metadata for a commit of this offset.
    def text_at(offset)
      change do
        @entries.reject! { |entry| entry.kind == "crash" && entry.last < offset }
        [@head, *@entries.map { |entry| entry.to_a.join(",") }].join(" ")
      end
    end

    private

    def change(&block)
      @lock.synchronize(&block)
    end

    def add(*fields)
      @entries = (@entries << Entry.new(*fields, Time.now.to_i)).last(MOST_ENTRIES)
    end
  end
end
