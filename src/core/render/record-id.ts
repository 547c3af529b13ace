import type { RecordCodec } from '../../api/record-codec.js';
import { plugin, quoted } from './syntax.js';

const RECORD = '[@metadata][syncpipeline][record]';
export const DOCUMENT_ID = '[@metadata][syncpipeline][id]';

/**
 * The json codec gives all events of an array one offset and no number, and they may reach different workers. So the
 * input passes each record on as text, and a filter decodes it.
 */
export const textCodec = ({ charset }: RecordCodec) =>
  `plain { ecs_compatibility => disabled ${charset ? `charset => ${quoted(charset)} ` : ''}}`;

const decodeJson = (target?: string) => `begin
        parsed = text.strip.empty? ? nil : LogStash::Json.load(text)
        items = parsed.is_a?(Array) ? parsed : [parsed].compact
        raise "not an object" unless items.all?(Hash)
        items.map { |item| ${target ? `make.({}).tap { |made| made.set("${target}", item) }` : 'make.(item)'} }
      rescue
        [make.("message" => text, "tags" => ["_jsonparsefailure"])]
      end`;

/**
 * Runs first. The record's time and digest keep a re-created topic from reusing an id, and its time stands in for a
 * missing @timestamp, so that a replay on another day reaches the same index.
 */
export const decodeFilter = ({ json, target }: RecordCodec) =>
  plugin('ruby', {
    id: 'syncpipeline-decode',
    init: 'require "digest"',
    code: `
      Thread.current[:syncpipeline_counts] = nil
      text = event.get("message").to_s
      kafka = event.get("[@metadata][kafka]")
      record = (kafka.values_at("topic", "partition", "offset", "timestamp") << Digest::SHA256.hexdigest(text)[0, 8]).join("-")
      time = kafka["timestamp"] < 0 ? event.get("@timestamp") : LogStash::Timestamp.at(*kafka["timestamp"].divmod(1000).then { |s, ms| [s, ms * 1000] })
      make = lambda { |fields| LogStash::Event.new({ "@timestamp" => time }.merge(fields)) }
      events = ${json ? decodeJson(target) : '[make.("message" => text)]'}
      events.each_with_index do |made, i|
        made.set("[@metadata][kafka]", kafka)
        made.set("${RECORD}", record + "-" + i.to_s)
        new_event_block.call(made)
      end
      event.cancel
    `,
  });

/**
 * Runs last, and numbers what the user's filters made of one event. That all stays in one worker's batch, which has
 * passed the first filter whole. An event that has lost its @metadata gets a random id: a duplicate, never a loss.
 */
export const numberFilter = () =>
  plugin('ruby', {
    id: 'syncpipeline-id',
    code: `
      record = event.get("${RECORD}")
      counts = Thread.current[:syncpipeline_counts] ||= Hash.new(-1)
      event.set("${DOCUMENT_ID}", record ? record + "-" + (counts[record] += 1).to_s : java.util.UUID.randomUUID.to_s)
    `,
  });
