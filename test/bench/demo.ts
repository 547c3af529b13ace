// The backlog incident and its cure, live. KEEP=1 leaves the cluster up.
import { setTimeout as sleep } from 'node:timers/promises';
import { stringify } from 'yaml';
import { kubernetesBin } from '../cluster/kubernetes.js';
import { logstashKind } from '../cluster/logstash/image.js';
import { builtCommand, memoryOf } from '../cluster/operator.js';
import { waitFor } from '../cluster/wait.js';
import {
  askedToStop,
  manifestFor,
  POD_RATE,
  SCALE,
  stableGroups,
  startIncident,
  stopHandMade,
  THREAD_RATE,
  TOTAL_LOAD,
} from './backlog-incident.js';

const TIME_SCALE = 10;
/** A dozen real Logstash pods take minutes to start on a small machine, and the backlog grows meanwhile. */
const PATIENCE = 900_000;
const TICK_MS = 5000;
const clock = () => new Date(performance.now()).toISOString().slice(14, 19);
const heading = (text: string) => console.log(`\n== ${text}\n`);
const indent = (text: string) => text.trimEnd().replace(/^/gm, '   ');

await builtCommand();
heading('Starting Kafka and Kubernetes, with an hour of records of which the last minute is unread');
console.log(
  `   The load is 1/${SCALE} of a real incident's: ${Math.round(TOTAL_LOAD)} records/s on 24 topics of 3 partitions.`,
);
console.log(`   Logstash: ${logstashKind}, held to ${THREAD_RATE} records/s a thread, ${POD_RATE} a pod.`);
console.log(`   The operator's clock runs ${TIME_SCALE} times faster.`);
const t = await startIncident({ namespace: 'logging', unreadMinutes: 1, timeScale: TIME_SCALE });
const earlier = t.tally().delivered;

let last = { ...t.tally(), time: Date.now() };
const shown = new Set<string>();
/** Prints new Events, and the rates since the last call as the producer and the bulk endpoint count them. */
async function show() {
  for (const { metadata, reason, message } of await t.events()) {
    if (!shown.has(metadata.uid)) console.log(`   ${clock()}  ${reason}: ${message}`);
    shown.add(metadata.uid);
  }
  const pods = (await t.list('Pod')).filter(({ status }) => status.phase === 'Running').length;
  const now = { ...t.tally(), time: Date.now() };
  const rate = (field: string) =>
    `${Math.round((1000 * (now[field] - last[field])) / (now.time - last.time))}`.padStart(4);
  console.log(
    `   ${clock()}  in ${rate('produced')}/s   out ${rate('delivered')}/s   lag ${`${now.missing}`.padStart(6)}   pods ${pods}`,
  );
  last = now;
}
async function showUntil<T>(work: Promise<T>) {
  const ended = work.then(() => true);
  while (!(await Promise.race([ended, sleep(TICK_MS)]))) await show();
  return work;
}

try {
  heading('The hand-made setup: one group, 8 pods of 24 threads');
  // At the operator's pace, the heartbeats of 192 threads would fill a small machine.
  await t.startHandMade({ timeScale: 2 });
  await stableGroups(t, 8 * 24);
  await waitFor('the first deliveries', () => t.sink.accepted > 3 * THREAD_RATE);
  last = { ...t.tally(), time: Date.now() };
  await showUntil(sleep(3.1 * TICK_MS));
  console.log('\n   It falls behind: Kafka gives every topic to the same 3 of its 192 threads.');

  heading('kubectl apply');
  const operator = await t.startOperator();
  const manifest = manifestFor(t);
  const { name } = manifest.metadata;
  console.log(`${indent(stringify(manifest))}\n`);
  await t.kubernetes.kubectl(['apply', '-f', '-'], { input: stringify(manifest) });
  const request = await showUntil(askedToStop(t, name));

  heading('The only manual step: kubectl scale deployment hand-made --replicas=0');
  console.log(`   Status says: ${request}\n`);
  await stopHandMade(t);
  await showUntil(t.waitForCondition('Settled', { status: 'True' }, name, PATIENCE));
  await showUntil(waitFor('the backlog to go', () => t.tally().missing < 2 * TOTAL_LOAD, PATIENCE));
  await showUntil(t.waitForCondition('KeepingUp', { status: 'True' }, name));

  heading(`kubectl describe syncpipeline ${name}`);
  console.log(indent(await t.kubectl('describe', 'syncpipeline', name)));
  heading('kubectl get syncpipelines,deployments');
  console.log(indent(await t.kubectl('get', 'syncpipelines,deployments')));

  const produced = new Map(t.producer.produced);
  await waitFor('the last records to arrive', () => t.sink.tally(produced).missing === 0);
  const total = t.sink.tally(produced);
  heading(`Done in ${clock()}`);
  console.log(
    `   Produced ${total.produced - earlier}, delivered ${total.delivered - earlier}, missing ${total.missing}, duplicates ${total.duplicates}.`,
  );
  console.log(`   The operator's memory peaked at ${memoryOf(operator.pid).peakMiB} MiB.`);
} catch (error) {
  console.error(`${await t.report()}\n\n${error.message}`);
  process.exitCode = 1;
}

if (!process.env.KEEP) process.exit();
heading('Still running, and records still flow. Ctrl-C cleans up. In another terminal:');
console.log(
  `   export KUBECONFIG=${t.kubernetes.adminKubeconfig(t.namespace)}\n   export PATH=${await kubernetesBin()}:$PATH`,
);
