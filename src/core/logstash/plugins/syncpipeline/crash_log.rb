# frozen_string_literal: true

module SyncPipeline
  # Finds a record that crashes Logstash. Each worker writes down its batch beforehand, since a full heap leaves no
  # chance afterwards, in a folder that outlives the container. Records that were in a worker at two crashes in a row
  # are then let through one at a time, so the next crash has one record to blame.
  class CrashLog
    SUSPECT = 2
    GUILTY = 3

    # One worker's file. Its text ends at the first NUL.
    class Slot
      def initialize(path)
        @file = java.io.RandomAccessFile.new(path, "rw")
      end

      def write(places)
        @file.seek(0)
        @file.write("#{places.join("\n")}\0".to_java_bytes)
      end
    end

    def initialize(data_folder)
      @folder = File.join(data_folder, "syncpipeline")
      java.io.File.new(@folder).mkdirs
      @slots = java.util.concurrent.atomic.AtomicInteger.new
      @crashes = count_crashes(File.join(@folder, "crashes"))
    end

    def new_slot
      Slot.new(File.join(@folder, "worker-#{@slots.incrementAndGet}"))
    end

    # At how many crashes in a row this record was in a worker.
    def crashes_of(place)
      @crashes.empty? ? 0 : @crashes.fetch(place, 0)
    end

    private

    def count_crashes(file)
      earlier = File.exist?(file) ? File.read(file).scan(/^(\S+) (\d+)$/).to_h : {}
      slots = Dir.children(@folder).grep(/^worker-/).map { |name| File.join(@folder, name) }
      places = slots.flat_map { |slot| File.read(slot)[/\A[^\0]*/].split }
      crashes = places.to_h { |place| [place, earlier[place].to_i + 1] }
      File.write(file, crashes.map { |place, count| "#{place} #{count}\n" }.join)
      File.delete(*slots)
      crashes
    end
  end
end
