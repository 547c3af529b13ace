import { type Attribute, parseBody, type Plugin } from './logstash-syntax/index.js';

/** A codec whose work a filter can do instead, so as to number the events of one record. */
export interface RecordCodec {
  json: boolean;
  target?: string;
  charset?: string;
}

export const RECORD_CODECS = 'json or plain, with no options but target and charset';

const textOf = ({ value }: Attribute) => ('text' in value ? value.text : '');

const isCarried = (option: Attribute) =>
  option.name === 'ecs_compatibility'
    ? textOf(option) === 'disabled'
    : ['target', 'charset'].includes(option.name) && /^[\w@.[\]-]+$/.test(textOf(option));

/** Takes a codec that has passed `checkCodec`. */
export function recordCodecOf(codec: string): RecordCodec | undefined {
  const name = /^\s*["']?(json|plain)["']?\s*($|\{)/.exec(codec);
  if (!name) return undefined;
  const options = name[2] ? (parseBody(codec)[0] as Plugin).attributes : [];
  if (!options.every(isCarried)) return undefined;
  const { target, charset } = Object.fromEntries(options.map((option) => [option.name, textOf(option)]));
  return { json: name[1] === 'json', target, charset };
}
