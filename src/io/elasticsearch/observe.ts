import { z } from 'zod';
import type { Index, LifecycleState, Policy, Template } from '../../core/lifecycle/types.js';
import type { Client } from './client.js';
import { MARK, TIME_UNITS } from './format.js';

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

/** Reads everything that a plan needs, or throws: no plan is made from a part. */
export async function observeLifecycle(client: Client, name: string): Promise<LifecycleState> {
  const policy = await readPolicy(client, name);
  return { policy, templates: await readTemplates(client), indices: await readIndices(client) };
}

async function readPolicy(client: Client, name: string): Promise<Policy | undefined> {
  const found = (await client.read('reading the policy', `/_ilm/policy/${name}`, policies, true))[name];
  if (!found) return undefined;
  const { _meta, phases } = found.policy;
  return {
    ours: _meta?.managed_by === MARK.managed_by,
    since: _meta?.since,
    usedBy: found.in_use_by.indices,
    phases: {
      warmAfter: phases.warm?.min_age,
      warmNodeAttributes: phases.warm?.actions.allocate?.require,
      deleteAfter: phases.delete?.actions.delete && phases.delete.min_age,
    },
  };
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
      policy: settings['index.lifecycle.name'] || undefined,
      blocked: [settings['index.blocks.read_only'], settings['index.blocks.read_only_allow_delete']].includes('true'),
    };
  });
}
