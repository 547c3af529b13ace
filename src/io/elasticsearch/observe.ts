import { z } from 'zod';
import type { Index, LifecycleState, Policy, Template } from '../../core/outputs/elasticsearch/lifecycle/types.js';
import { listsOf, MARK, TIME_UNITS } from './act.js';
import type { Client } from './client.js';

const age = z
  .string()
  .regex(/^\d+(d|h|m|s|ms)$/)
  .transform((text) => parseInt(text) * TIME_UNITS[text.replace(/\d+/, '') as keyof typeof TIME_UNITS]);
const meta = z.object({ managed_by: z.unknown().optional(), since: z.number().optional().catch(undefined) }).optional();
const phase = z
  .object({
    min_age: age,
    actions: z.object({
      allocate: z.object({ require: z.record(z.string(), z.string()).optional() }).optional(),
      delete: z.object({}).optional(),
    }),
  })
  .optional();

const policies = z.record(
  z.string(),
  z.object({
    policy: z.object({ _meta: meta, phases: z.object({ warm: phase, delete: phase }) }),
    in_use_by: z.object({ indices: z.array(z.string()) }),
  }),
);

const patterns = z.array(z.string());
const composable = z.strictObject({
  index_templates: z
    .array(
      z.object({
        name: z.string(),
        index_template: z.object({ index_patterns: patterns, _meta: meta, data_stream: z.object({}).optional() }),
      }),
    )
    .default([]),
});
const legacy = z.record(z.string(), z.object({ index_patterns: patterns }));

const millis = z
  .string()
  .regex(/^-?\d+$/)
  .transform(Number);
const indexSettings = z.object({
  'index.creation_date': millis,
  'index.lifecycle.name': z.string().optional(),
  'index.lifecycle.origination_date': millis.default(-1),
  'index.lifecycle.parse_origination_date': z.string().optional(),
  'index.blocks.read_only': z.string().optional(),
  'index.blocks.read_only_allow_delete': z.string().optional(),
});
const settings = z.record(z.string(), z.object({ settings: indexSettings }));

const explained = z.object({
  indices: z
    .record(z.string(), z.object({ step: z.string().optional(), step_time_millis: z.number().optional() }))
    .default({}),
});

/** Reads everything that a plan needs, or throws: no plan is made from a part. */
export async function observeLifecycle(client: Client, name: string): Promise<LifecycleState> {
  const policy = (await readPolicies(client, `/_ilm/policy/${name}`)).get(name);
  const [templates, indices] = [await readTemplates(client), await readIndices(client)];
  const attached = indices.filter((index) => index.policy === name).map((index) => index.name);
  return { policy, templates, indices, progress: await readProgress(client, attached) };
}

/** Every policy and template, of whichever pipeline. */
export async function observePolicies(client: Client) {
  return { policies: await readPolicies(client, '/_ilm/policy'), templates: await readTemplates(client) };
}

async function readPolicies(client: Client, path: string): Promise<Map<string, Policy>> {
  const found = Object.entries(await client.read('reading the policy', path, policies, true));
  return new Map(
    found.map(([name, { policy, in_use_by }]) => {
      const { warm, delete: deletion } = policy.phases;
      const phases = {
        warmAfter: warm?.min_age,
        warmNodeAttributes: warm?.actions.allocate?.require,
        deleteAfter: deletion?.actions.delete && deletion.min_age,
      };
      const { managed_by, since } = policy._meta ?? {};
      return [name, { ours: managed_by === MARK.managed_by, since, usedBy: in_use_by.indices, phases }];
    }),
  );
}

async function readProgress(client: Client, indices: string[]) {
  const progress: LifecycleState['progress'] = [];
  for (const list of listsOf(indices)) {
    const path = `/${list}/_ilm/explain?ignore_unavailable=true&filter_path=indices.*.step,indices.*.step_time_millis`;
    const answer = await client.read("reading ILM's progress", path, explained, true);
    for (const [index, { step, step_time_millis: since }] of Object.entries(answer.indices))
      if (step && since) progress.push({ index, step, since });
  }
  return progress;
}

/** Simulating one name would miss legacy templates, and those for other dates, so all patterns are read. */
async function readTemplates(client: Client): Promise<Template[]> {
  const fields = ['name', 'index_template.index_patterns', 'index_template._meta', 'index_template.data_stream'];
  const filter = fields.map((field) => `index_templates.${field}`).join(',');
  const current = await client.read('reading index templates', `/_index_template?filter_path=${filter}`, composable);
  const old = await client.read('reading legacy templates', '/_template?filter_path=**.index_patterns', legacy);
  return [
    ...current.index_templates.map(({ name, index_template: template }) => ({
      name,
      ours: template._meta?.managed_by === MARK.managed_by,
      patterns: template.index_patterns,
      makesDataStreams: template.data_stream !== undefined,
    })),
    ...Object.entries(old).map(([name, template]) => ({
      name,
      ours: false,
      patterns: template.index_patterns,
      makesDataStreams: false,
    })),
  ];
}

async function readIndices(client: Client): Promise<Index[]> {
  const path = `/*/_settings/${Object.keys(indexSettings.shape).join(',')}?flat_settings=true&expand_wildcards=open,closed`;
  return Object.entries(await client.read('listing indices', path, settings)).map(([name, { settings }]) => {
    const created = settings['index.creation_date'];
    const origination = settings['index.lifecycle.origination_date'];
    // ILM would take this index's age from its name.
    const fromName = settings['index.lifecycle.parse_origination_date'] === 'true';
    return {
      name,
      created,
      origin: origination >= 0 ? origination : fromName ? undefined : created,
      // An empty name is someone's choice of no policy, and a write that preserves settings does not replace it.
      policy: settings['index.lifecycle.name']?.replace(/^$/, 'none'),
      blocked: [settings['index.blocks.read_only'], settings['index.blocks.read_only_allow_delete']].includes('true'),
    };
  });
}
