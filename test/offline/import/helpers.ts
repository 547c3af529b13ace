import { expect } from 'chai';
import { parseAllDocuments } from 'yaml';
import { parsePipeline } from '../../../src/api/parse.js';
import { formatManifests, importFiles, type ImportOptions } from '../../../src/offline/import/index.js';

export const KAFKA = 'bootstrap_servers => "kafka:9092" topics => ["logs"]';
export const SINK = 'elasticsearch { hosts => ["es:9200"] index => "logs" }';

/** The kafka input stands on line 2, the filter on line 5 and the output on line 8. */
export const conf = ({ input = KAFKA, filter = '', output = SINK } = {}) =>
  `input {\n  kafka { ${input} }\n}\nfilter {\n  ${filter}\n}\noutput {\n  ${output}\n}\n`;

type Files = string | Record<string, string>;

export function attempt(files: Files, options?: ImportOptions) {
  const byPath = typeof files === 'string' ? { 'logstash.conf': files } : files;
  return importFiles(
    Object.entries(byPath).map(([path, text]) => ({ path, text })),
    options,
  );
}

/** Imports, and reads the printed manifests back as Kubernetes would. */
export function imported(files: Files, options?: ImportOptions) {
  const result = attempt(files, options);
  if ('refusal' in result) expect.fail(result.refusal);
  const printed = formatManifests(result.pipelines);
  const manifests = parseAllDocuments(printed, { version: '1.1' }).map((document) => document.toJS());
  for (const manifest of manifests) expect(parsePipeline(manifest)).to.have.property('pipeline');
  return {
    manifests,
    spec: manifests[0].spec,
    printed,
    findings: result.findings,
    everything: printed + JSON.stringify(result.findings),
    /** Where each finding of one code stands. */
    places: (code: string) => result.findings.filter((f) => f.code === code).map((f) => `${f.file}:${f.line}`),
    said: (code: string) =>
      result.findings.flatMap((f) => (f.code === code ? `${f.severity} ${f.message}` : [])).join('\n'),
  };
}

export function refusal(files: Files, options?: ImportOptions) {
  const result = attempt(files, options);
  return 'refusal' in result ? result.refusal : expect.fail('it was imported');
}

/** A configuration of at least `bytes`, with every kind of statement. */
export function largeConf(bytes: number): string {
  let filter = '';
  for (let i = 0; filter.length < bytes; i++) {
    filter += `# Service ${i}.
  if [service] == "service-${i}" and [level] in ["warn", "error"] {
    grok { match => { "message" => "%{IP:client} %{WORD:method} %{NUMBER:took_${i}}" } }
    mutate { convert => { "took_${i}" => "float" } add_tag => ["parsed"] }
  } else if [path] =~ /^\\/health\\/${i}/ {
    drop {}
  }
  `;
  }
  return conf({ filter });
}
