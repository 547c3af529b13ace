import { isDeepStrictEqual } from 'node:util';
import { HELD_BACK_CAP, type LifecycleSpec } from '../../../../api/lifecycle.js';
import type { Pipeline } from '../../../../api/pipeline.js';
import { formatDuration } from '../../../../api/units.js';
import { type Finding, finding } from '../../../model/findings.js';
import { clientIdOf } from '../../../model/names.js';
import { type IndexNames, indexNamesOf, rejectedFormatOf } from '../index-names.js';
import { logTopicsOf } from '../rows.js';
import type { SharedIndices } from '../sharing.js';
import { stuckFindings } from './stuck.js';
import { planTemplate } from './template.js';
import type { Index, LifecyclePlan, LifecycleState, LifecycleStep, Phases } from './types.js';
import { countOf, describePhases, namesOf } from './wording.js';

const FIELD = 'elasticsearch.lifecycle';

/** The name of a pipeline's policy and of its template. */
export const policyNameOf = clientIdOf;

interface Target {
  pipeline: Pipeline;
  topics: string[];
  shared?: SharedIndices[];
}

interface Context {
  name: string;
  spec: LifecycleSpec;
  state: LifecycleState;
  now: number;
}

/** What brings Elasticsearch to the pipeline's lifecycle, without deleting anything that the spec has not allowed. */
export function planLifecycle(target: Target, state: LifecycleState, now: number): LifecyclePlan {
  const { pipeline, topics, shared = [] } = target;
  const name = policyNameOf(pipeline);
  const es = pipeline.spec.elasticsearch;
  if (!es?.lifecycle) return { steps: retire(name, state), findings: [] };
  const refuse = (why: Finding) => ({ steps: retire(name, state), findings: [why] });

  if (state.policy && !state.policy.ours) {
    const message = `Someone else made the policy ${name}, so it is left alone: rename it, or remove ${FIELD}.`;
    return { steps: [], findings: [finding('LifecyclePolicyTaken', 'warning', message)] };
  }
  // Rows live in undated indices, which must never age.
  const dated = logTopicsOf(pipeline.spec, topics);
  const theirs = new Set(shared.flatMap((other) => other.topics));
  const own = indexNamesOf(
    es,
    dated.filter((topic) => !theirs.has(topic)),
  );
  if (typeof own === 'string') {
    const message = `No index ages, because of elasticsearch.index: ${own}. Build it from text, the topic and a date.`;
    return refuse(finding('LifecycleIndexUnknown', 'warning', message));
  }
  if (es.lifecycle.deleteAfter !== undefined && es.lifecycle.deleteAfter <= own.period) {
    const message =
      `No index ages: each is written to for up to ${formatDuration(own.period)}, and would be deleted while in use. ` +
      `Raise ${FIELD}.deleteAfter above that, or put a finer date in elasticsearch.index.`;
    return refuse(finding('LifecycleTooShort', 'warning', message));
  }

  const names = shared.some(({ rejected }) => rejected) ? own : withRejected(pipeline, own);
  // Before the policy is written, which could otherwise delete them first.
  const released = release(name, state, withRejected(pipeline, indexNamesOf(es, dated) as IndexNames), names);
  const context = { name, spec: es.lifecycle, state, now };
  const indices = state.indices.filter((index) => names.includes(index.name));
  const parts = [planPolicy(context), planTemplate(name, names, state), planIndices(context, indices)] as const;
  return {
    steps: [...released, ...parts.flatMap((part) => part.steps)],
    findings: [...parts.flatMap((part) => part.findings), ...stuckFindings(state, now)],
    status: parts[2].status,
  };
}

/** Takes the policy off the indices that we write, but no longer alone. */
function release(name: string, { indices }: LifecycleState, written: IndexNames, alone: IndexNames): LifecycleStep[] {
  const shared = indices
    .filter((index) => index.policy === name && written.includes(index.name) && !alone.includes(index.name))
    .map((index) => index.name);
  const text = `Policy ${name} taken off ${countOf(shared)} that another pipeline writes too: ${namesOf(shared)}`;
  return shared.length > 0 ? [{ kind: 'Detach', indices: shared, text }] : [];
}

/** Refused documents age too, unless their index would be deleted while it is still written to. */
function withRejected(pipeline: Pipeline, own: IndexNames): IndexNames {
  const [es, index] = [pipeline.spec.elasticsearch!, rejectedFormatOf(pipeline)];
  // Its name holds no topic, so any one will do.
  const rejected = index && indexNamesOf({ ...es, index }, ['']);
  if (typeof rejected !== 'object' || (es.lifecycle?.deleteAfter ?? Infinity) <= rejected.period) return own;
  const includes = (name: string) => own.includes(name) || rejected.includes(name);
  return { ...own, includes, patterns: [...own.patterns, ...rejected.patterns].sort() };
}

/** A policy that the spec no longer asks for must not go on deleting. It stays attached, with no phases. */
function retire(name: string, { policy, templates }: LifecycleState): LifecycleStep[] {
  const steps: LifecycleStep[] = [];
  if (policy?.ours && (policy.phases.warmAfter !== undefined || policy.phases.deleteAfter !== undefined)) {
    steps.push({
      kind: 'PutPolicy',
      phases: {},
      since: policy.since ?? 0,
      text: `Policy ${name}: ${describePhases({})}`,
    });
  }
  if (templates.some((template) => template.name === name && template.ours)) {
    steps.push({ kind: 'DeleteTemplate', text: `Index template ${name} removed` });
  }
  return steps;
}

/** An index whose age is unknown may be as old as any. */
const mayBeOlder = (index: Index | undefined, age: number, now: number) =>
  index?.origin === undefined || now - index.origin >= age;

/** The indices that have the policy now, and that only the new `deleteAfter` would delete at once. */
function erasedByChange({ name, spec: { deleteAfter }, state, now }: Context): string[] {
  const before = state.policy?.phases.deleteAfter ?? Infinity;
  if (deleteAfter === undefined || deleteAfter >= before) return [];
  const byName = new Map(state.indices.map((index) => [index.name, index]));
  const attached = state.indices.filter((index) => index.policy === name).map((index) => index.name);
  return [...new Set([...attached, ...(state.policy?.usedBy ?? [])])].sort().filter((user) => {
    const index = byName.get(user);
    const goingAnyway = index?.origin !== undefined && now - index.origin >= before;
    return mayBeOlder(index, deleteAfter, now) && !goingAnyway;
  });
}

const comparable = ({ warmAfter, warmNodeAttributes, deleteAfter }: Phases) => [
  ...[warmAfter, deleteAfter].map((age) => age && Math.ceil(age)),
  { ...warmNodeAttributes },
];

function planPolicy(context: Context) {
  const { name, spec, state, now } = context;
  const erased = spec.allowDataRemoval ? [] : erasedByChange(context);
  const deleteAfter = erased.length > 0 ? state.policy?.phases.deleteAfter : spec.deleteAfter;
  const phases = { warmAfter: spec.warmAfter, warmNodeAttributes: spec.warmNodeAttributes, deleteAfter };
  const steps: LifecycleStep[] = [];
  if (state.policy?.since === undefined || !isDeepStrictEqual(comparable(phases), comparable(state.policy.phases))) {
    const text = `Policy ${name}: ${describePhases(phases)}`;
    steps.push({ kind: 'PutPolicy', phases, since: state.policy?.since ?? now, text });
  }
  if (erased.length === 0) return { steps, findings: [] };
  const message =
    `deleteAfter: ${formatDuration(spec.deleteAfter!)} would delete ${countOf(erased)} at once (${namesOf(erased)}), ` +
    `so the policy stays at "${describePhases(phases)}". To go ahead, set ${FIELD}.allowDataRemoval: true.`;
  return { steps, findings: [finding('LifecycleShorteningHeld', 'warning', message)] };
}

/** The gravest first, which is their order in status. */
const REASONS = ['WouldBeDeleted', 'Blocked', 'OtherPolicy', 'Existing'] as const;

function planIndices({ name, spec, state, now }: Context, indices: Index[]) {
  const isExisting = (index: Index) => index.created < (state.policy?.since ?? now);
  const fateOf = (index: Index) => {
    if (index.policy) return index.policy === name ? 'Attached' : 'OtherPolicy';
    if (isExisting(index) && !spec.applyToExisting) return 'Existing';
    if (spec.deleteAfter && !spec.allowDataRemoval && mayBeOlder(index, spec.deleteAfter, now)) return 'WouldBeDeleted';
    return index.blocked ? 'Blocked' : 'Attach';
  };
  const those = (fate: ReturnType<typeof fateOf>) => indices.filter((index) => fateOf(index) === fate);
  const namesWith = (fate: ReturnType<typeof fateOf>) =>
    those(fate)
      .map((index) => index.name)
      .sort();

  const attach = namesWith('Attach');
  const old = those('Attach').filter((index) => spec.deleteAfter && mayBeOlder(index, spec.deleteAfter, now));
  const loss = old.length > 0 ? `; it deletes ${old.length} of them at once, as allowDataRemoval permits` : '';
  const text = `Policy ${name} attached to ${countOf(attach)}: ${namesOf(attach)}${loss}`;
  const steps: LifecycleStep[] = attach.length > 0 ? [{ kind: 'Attach', indices: attach, text }] : [];

  const say = (reason: (typeof REASONS)[number], make: (subject: string) => Finding) =>
    those(reason).length > 0
      ? [make(`The policy is not on ${countOf(those(reason))} (${namesOf(namesWith(reason))})`)]
      : [];
  const findings = [
    ...say('WouldBeDeleted', (subject) => {
      const why = `older than deleteAfter: ${formatDuration(spec.deleteAfter!)}, which it would delete at once`;
      return finding(
        'LifecycleWouldDelete',
        'warning',
        `${subject} ${why}. To go ahead, set ${FIELD}.allowDataRemoval: true.`,
      );
    }),
    ...say('Blocked', (subject) =>
      finding('LifecycleIndexBlocked', 'warning', `${subject} with read-only settings: lift index.blocks there.`),
    ),
    ...say('OtherPolicy', (subject) => {
      const policies = namesOf(those('OtherPolicy').map((index) => index.policy!));
      return finding(
        'LifecycleOtherPolicy',
        'info',
        `${subject} under ${policies}. To use ours, remove that policy there.`,
      );
    }),
    ...say('Existing', (subject) =>
      finding('LifecycleNotOnExisting', 'info', `${subject} from before it: set ${FIELD}.applyToExisting: true.`),
    ),
  ];

  const held = REASONS.flatMap((reason) => namesWith(reason).map((index) => ({ index, reason })));
  const status = {
    policy: name,
    attached: those('Attached').length,
    attachedExisting: those('Attached').filter(isExisting).length,
    heldBack: held.length,
    ...(held.length > 0 && { heldBackIndices: held.slice(0, HELD_BACK_CAP) }),
  };
  return { steps, findings, status };
}
