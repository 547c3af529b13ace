import type { z } from 'zod';
import { podFailure } from '../pods/state.js';
import type { LivePod, LivePodSpec, LiveTemplate } from '../pods/live.js';
import { RECORDS } from '../model/names.js';
import type { KubeObject } from '../model/objects.js';
import { CANAL_RECORDS, type CanalClaim, type CanalPod, type CanalSet, claimRecord, runRecord } from './state.js';

/** Canal's objects as the API server returns them, and what we take from them. */

export interface LiveSet extends KubeObject {
  spec: { replicas?: number; template: LiveTemplate };
  status?: { observedGeneration?: number };
}

export interface LiveClaim extends KubeObject {
  spec: { storageClassName?: string; resources: { requests: { storage: string } } };
}

/** Anyone may edit an annotation, so one that does not parse counts as absent. */
function recordIn<T>(schema: z.ZodType<T>, text = ''): T | undefined {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

const configMapsOf = ({ volumes = [] }: LivePodSpec) => volumes.flatMap(({ configMap }) => configMap?.name ?? []);

export const seeClaim = ({ metadata, spec }: LiveClaim): CanalClaim => ({
  terminating: metadata.deletionTimestamp !== undefined,
  record: recordIn(claimRecord, metadata.annotations?.[CANAL_RECORDS.claim]) ?? {},
  storage: { className: spec.storageClassName, size: spec.resources.requests.storage },
});

export function seeSet({ metadata, spec, status }: LiveSet): CanalSet {
  const [own, template] = [metadata.annotations ?? {}, spec.template.metadata?.annotations ?? {}];
  return {
    replicas: spec.replicas ?? 1,
    observed: (status?.observedGeneration ?? 0) >= (metadata.generation ?? 1),
    run: recordIn(runRecord, template[CANAL_RECORDS.run]),
    template: template[CANAL_RECORDS.template],
    digest: own[RECORDS.digest],
    configMaps: configMapsOf(spec.template.spec),
    position: own[CANAL_RECORDS.position],
    spentStartFrom: own[CANAL_RECORDS.startFrom],
  };
}

export function seePod(pod: LivePod): CanalPod {
  const { metadata, spec, status = {} } = pod;
  const container = (spec.containers.find(({ name }) => name.includes('canal')) ?? spec.containers[0])?.name ?? '';
  const { state, lastState } = status.containerStatuses?.find(({ name }) => name === container) ?? {};
  const running = state !== undefined && !state.waiting && !state.terminated;
  const exitCode = running ? undefined : (state?.terminated ?? lastState?.terminated)?.exitCode;
  return {
    name: metadata.name,
    ip: status.podIP,
    container,
    template: metadata.annotations?.[CANAL_RECORDS.template],
    running,
    ready: status.conditions?.some(({ type, status: value }) => type === 'Ready' && value === 'True') ?? false,
    terminating: metadata.deletionTimestamp !== undefined,
    exitCode,
    failure: podFailure(pod) ?? (exitCode ? `exit code ${exitCode}` : undefined),
  };
}
