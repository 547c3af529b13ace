import type { ElasticsearchSpec } from '../../api/elasticsearch.js';
import type { Spec } from '../../api/pipeline.js';
import { connectionOptions } from '../render/elasticsearch.js';
import type { Indexing } from '../render/indexing.js';
import { plugin, quoted } from '../render/syntax.js';
import { matcherOf } from '../topics.js';

const WRITE = '[@metadata][syncpipeline][write]';

/** The last word of the indices that hold what has no key, and what is no message of Canal's. */
export const UNKEYED = '_unkeyed';
export const UNREADABLE = '_unreadable';

/** What the names of a topic's row indices begin with, as the filter derives it. */
export const indexPrefixOf = (topic: string) =>
  `${topic
    .toLowerCase()
    .replace(/^[_.-]/, 't$&')
    .slice(0, 100)}.`;

/**
 * One event for each row of a flat message.
 *
 * The version is the record's time, then its offset. Within a partition it only rises, and a new partition or topic
 * is written later than the old one was, where offsets alone would start again. The delete of a changed key travels in
 * the new key's partition, so it gets half a millisecond more, to beat a write of the old key in the same batch.
 */
const ROW_CODE = `
      kafka = event.get("[@metadata][kafka]")
      message = event.to_hash
      if !message.key?("isDdl") && message["message"].is_a?(String)
        message = (LogStash::Json.load(message["message"]) rescue nil)
      end
      prefix = kafka["topic"].downcase.sub(/^[_.-]/) { |first| "t" + first }[0, 100]
      version = [kafka["timestamp"], 0].max * 1_000_000 + kafka["offset"]
      record = [kafka["timestamp"], kafka["partition"], kafka["offset"]].join("-")
      rows = message.is_a?(Hash) && message.key?("isDdl") ? message["data"] || [] : nil

      unless rows.is_a?(Array) && rows.all?(Hash)
        write = { "action" => "index", "index" => prefix + ".${UNREADABLE}", "id" => record, "version" => version }
        out = LogStash::Event.new("message" => event.get("message").is_a?(String) ? event.get("message") : event.to_json)
        out.set("[@metadata][kafka]", kafka)
        out.set("${WRITE}", write)
        event.cancel
        return new_event_block.call(out)
      end

      table = [message["database"], message["table"]].join(".").downcase
      safe = table.gsub(/[^[:alnum:]_.$-]/, "_").byteslice(0, 130).scrub("")
      index = prefix + "." + (safe == table ? table : safe + "-" + Digest::SHA256.hexdigest(table)[0, 8])
      keys = Array(message["pkNames"])
      id_of = lambda do |row|
        values = row.values_at(*keys)
        id = values.size == 1 ? values.first.to_s : LogStash::Json.dump(values)
        # Elasticsearch fails the whole request for an empty or long id, and Logstash retries it for ever.
        id.bytesize.between?(1, 512) ? id : Digest::SHA256.hexdigest(id)
      end

      # Rows of one message share a version, so only the last write of a key may go out.
      writes = {}
      rows.each_with_index do |row, i|
        before = message["old"].is_a?(Array) && message["old"][i].is_a?(Hash) ? message["old"][i] : nil
        if keys.empty? || !keys.all? { |key| row.key?(key) }
          change = { "type" => message["type"], "data" => row, "old" => before }
          writes[[index + ".${UNKEYED}", record + "-" + i.to_s]] = ["index", change, version]
          next
        end
        old_row = row.merge(before || {})
        id, old_id = id_of.call(row), id_of.call(old_row)
        writes[[index, old_id]] = ["delete", old_row, version + 500_000] if old_id != id
        writes[[index, id]] = [message["type"] == "DELETE" ? "delete" : "index", row, version]
      end

      writes.each do |(name, id), (action, fields, at)|
        out = LogStash::Event.new(fields)
        out.set("[@metadata][kafka]", kafka)
        out.set("[@metadata][canal]", message.slice("database", "table", "type"))
        out.set("${WRITE}", { "action" => action, "index" => name, "id" => id, "version" => at })
        new_event_block.call(out)
      end
      event.cancel
    `;

const rowFilter = () =>
  plugin('ruby', { id: 'syncpipeline-rows', init: 'require "digest"', code: { raw: `'${ROW_CODE}'` } });

/** Deletes have their own output, since the 404 for a row that is gone already counts as a dropped document. */
export const DELETES_OUTPUT = 'elasticsearch-deletes';

const rowOutput = (es: ElasticsearchSpec, id: string, action: string) =>
  plugin('elasticsearch', {
    id,
    ...connectionOptions(es),
    action,
    index: `%{${WRITE}[index]}`,
    document_id: `%{${WRITE}[id]}`,
    version: `%{${WRITE}[version]}`,
    version_type: 'external_gte',
    // A stale write is the version at work, and each would put its row in the log.
    silence_errors_in_log: ['version_conflict_engine_exception'],
    data_stream: 'false',
    ilm_enabled: 'false',
    manage_template: false,
  });

const either = (condition: string, yes: string, no?: string) =>
  `  if ${condition} {\n${yes}\n  }${no ? ` else {\n${no}\n  }` : ''}`;

/** A group's indexing, in which Canal's rows take their own way and `forLogs` serves the other topics. */
export function withRows(spec: Spec, topics: string[], forLogs: (topics: string[]) => Indexing): Indexing {
  const isRows = (topic: string) => matcherOf(spec).ruleOf(topic)?.format !== undefined;
  const [rowTopics, logTopics] = [topics.filter(isRows).map(quoted), topics.filter((topic) => !isRows(topic))];
  const es = spec.elasticsearch;
  if (!es || rowTopics.length === 0) return forLogs(topics);
  const deletes = rowOutput(es, DELETES_OUTPUT, 'delete');
  const output = either(`${WRITE}[action] == "delete"`, deletes, rowOutput(es, 'elasticsearch-rows', 'index'));
  if (logTopics.length === 0) return { first: rowFilter(), output };

  const logs = forLogs(logTopics);
  // Logstash takes a list of one for a field.
  const among = rowTopics.length === 1 ? `== ${rowTopics.join('')}` : `in [${rowTopics.join(', ')}]`;
  return {
    codec: logs.codec,
    first: either(`[@metadata][kafka][topic] ${among}`, rowFilter(), logs.first),
    last: logs.last && either(`!${WRITE}`, logs.last),
    output: either(WRITE, output, logs.output),
  };
}
