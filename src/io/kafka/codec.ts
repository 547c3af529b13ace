import Decoder from 'kafkajs/src/protocol/decoder.js';
import Encoder from 'kafkajs/src/protocol/encoder.js';

/**
 * One type of Kafka's wire format. kafkajs has its own message parsers, but they fail a whole response for one bad
 * topic without naming it, and lack several requests that we need.
 */
export interface Codec<T> {
  read(from: Decoder): T;
  write(to: Encoder, value: T): unknown;
}
export type ValueOf<C> = C extends Codec<infer T> ? T : never;

export const int8: Codec<number> = { read: (from) => from.readInt8(), write: (to, n) => to.writeInt8(n) };
export const int16: Codec<number> = { read: (from) => from.readInt16(), write: (to, n) => to.writeInt16(n) };
export const int32: Codec<number> = { read: (from) => from.readInt32(), write: (to, n) => to.writeInt32(n) };
export const bool: Codec<boolean> = { read: (from) => from.readBoolean(), write: (to, b) => to.writeBoolean(b) };

export const int64: Codec<bigint> = {
  read(from) {
    from.forward(8);
    return from.buffer.readBigInt64BE(from.offset - 8);
  },
  write: (to, n) => to.writeInt32(Number(n >> 32n)).writeInt32(Number(BigInt.asIntN(32, n))),
};

export const string: Codec<string> = { read: (from) => from.readString() ?? '', write: (to, s) => to.writeString(s) };
export const nullableString: Codec<string | null> = { read: (from) => from.readString(), write: string.write };
export const compactString: Codec<string> = {
  read: (from) => from.readUVarIntString() ?? '',
  write: (to, s) => to.writeUVarIntString(s),
};

const NOTHING = Buffer.alloc(0);
export const bytes: Codec<Buffer> = { read: (from) => from.readBytes() ?? NOTHING, write: (to, b) => to.writeBytes(b) };
export const uuid: Codec<Buffer> = {
  read: (from) => from.readBytes(16) ?? NOTHING,
  write: (to, b) => to.writeBuffer(b),
};

function checked(from: Decoder, count: number): number {
  if (count > from.buffer.length - from.offset) throw new RangeError('A list is longer than its message');
  return count;
}

function readItems<T>(from: Decoder, item: Codec<T>, count: number): T[] {
  const items: T[] = [];
  for (let left = checked(from, count); left > 0; left--) items.push(item.read(from));
  return items;
}

export const array = <T>(item: Codec<T>): Codec<T[]> => ({
  read: (from) => readItems(from, item, from.readInt32()),
  write(to, items) {
    to.writeInt32(items.length);
    for (const value of items) item.write(to, value);
  },
});

/** In a request, null asks for everything. */
export function arrayOrAll<T>(item: Codec<T>): Codec<T[] | null> {
  const { read, write } = array(item);
  return { read, write: (to, items) => (items ? write(to, items) : to.writeInt32(-1)) };
}

export const compactArray = <T>(item: Codec<T>): Codec<T[]> => ({
  read: (from) => readItems(from, item, from.readUVarInt() - 1),
  write(to, items) {
    to.writeUVarInt(items.length + 1);
    for (const value of items) item.write(to, value);
  },
});

export function compactArrayOrAll<T>(item: Codec<T>): Codec<T[] | null> {
  const { read, write } = compactArray(item);
  return { read, write: (to, items) => (items ? write(to, items) : to.writeUVarInt(0)) };
}

type Fields = Record<string, Codec<unknown>>;
type Struct<F extends Fields> = { [Name in keyof F]: ValueOf<F[Name]> };

export function struct<F extends Fields>(fields: F): Codec<Struct<F>> {
  const entries = Object.entries(fields);
  return {
    read(from) {
      const value: Record<string, unknown> = {};
      for (const [name, field] of entries) value[name] = field.read(from);
      return value as Struct<F>;
    },
    write(to, value) {
      for (const [name, field] of entries) field.write(to, value[name]);
    },
  };
}

function skipTags(from: Decoder): void {
  for (let left = checked(from, from.readUVarInt()); left > 0; left--) {
    from.readUVarInt();
    from.forward(checked(from, from.readUVarInt()));
  }
}

/** A struct of a "flexible" message, which ends in optional tagged fields. We use none. */
export function taggedStruct<F extends Fields>(fields: F): Codec<Struct<F>> {
  const { read, write } = struct(fields);
  return {
    read(from) {
      const value = read(from);
      skipTags(from);
      return value;
    },
    write(to, value) {
      write(to, value);
      to.writeUVarInt(0);
    },
  };
}

/** A flexible message's header has tagged fields too. kafkajs does not know of them, so they lead the body. */
export const flexible = <T>(body: Codec<T>): Codec<T> => ({
  read(from) {
    skipTags(from);
    return body.read(from);
  },
  write: (to, value) => body.write(to.writeUVarInt(0), value),
});

export const decode = <T>(codec: Codec<T>, buffer: Buffer): T => codec.read(new Decoder(buffer));

export function encode<T>(codec: Codec<T>, value: T): Encoder {
  const encoder = new Encoder();
  codec.write(encoder, value);
  return encoder;
}
