import { z } from 'zod';
import { positiveDuration } from './units.js';

export const HELD_BACK_CAP = 10;

const attribute = z
  .string()
  .max(128)
  .regex(/^[\w.*,-]+$/, 'must be a node attribute or its value, such as box_type: warm');

export const lifecycle = z
  .strictObject({
    warmAfter: positiveDuration.optional().describe('The age at which an index moves to warm nodes.'),
    warmNodeAttributes: z
      .record(attribute, attribute)
      .optional()
      .describe('Finds the warm nodes by attribute, such as box_type: warm. Default: the data_warm tier.'),
    deleteAfter: positiveDuration.optional().describe('The age at which an index is deleted.'),
    applyToExisting: z.boolean().optional().describe('Attach the policy to existing indices too.'),
    allowDataRemoval: z
      .boolean()
      .optional()
      .describe('Attach or shorten the policy even where it would delete indices at once.'),
  })
  .superRefine(({ warmAfter, warmNodeAttributes, deleteAfter }, context) => {
    const refuse = (field: string, message: string) => context.addIssue({ code: 'custom', path: [field], message });
    if (!warmAfter && !deleteAfter) context.addIssue('give warmAfter, deleteAfter or both, such as deleteAfter: 60d');
    else if (warmNodeAttributes && !warmAfter) refuse('warmNodeAttributes', 'needs warmAfter, such as warmAfter: 7d');
    if (warmAfter && deleteAfter && warmAfter > deleteAfter)
      refuse('warmAfter', 'must not be later than deleteAfter: lower it, or raise deleteAfter');
  });
export type LifecycleSpec = z.output<typeof lifecycle>;

export const lifecycleStatus = z.object({
  policy: z.string().describe('The name of the ILM policy, and of the index template.'),
  attached: z.int().describe("The pipeline's indices that have the policy."),
  attachedExisting: z.int().describe('Those of them that are older than the policy.'),
  heldBack: z.int().describe("The pipeline's indices that do not have it."),
  heldBackIndices: z
    .array(z.object({ index: z.string(), reason: z.string() }))
    .optional()
    .describe(`The first ${HELD_BACK_CAP}, each as WouldBeDeleted, Blocked, OtherPolicy or Existing.`),
});
export type LifecycleStatus = z.output<typeof lifecycleStatus>;
