/** The internals of kafkajs 2.2.4 that we use. It is frozen, and pinned exactly. */

declare module 'kafkajs/src/network/connection.js' {
  export default class Connection {
    constructor(options: object);
    /** The size of the response that is being received. */
    bytesNeeded: number;
    requestQueue: { scheduleCheckPendingRequests(): void };
    connect(): Promise<unknown>;
    authenticate(): Promise<void>;
    processData(data: Buffer): void;
    setVersions(versions: Record<number, { minVersion: number; maxVersion: number }>): void;
    setSupportAuthenticationProtocol(supported: boolean): void;
    send(exchange: {
      request: { apiKey: number; apiVersion: number; apiName: string; encode(): unknown };
      response: { decode(payload: Buffer): Buffer; parse(payload: Buffer): Buffer };
    }): Promise<Buffer>;
  }
}

declare module 'kafkajs/src/protocol/encoder.js' {
  export default class Encoder {
    writeInt8(value: number): this;
    writeInt16(value: number): this;
    writeInt32(value: number): this;
    writeBoolean(value: boolean): this;
    writeString(value: string | null): this;
    writeBytes(value: Buffer | null): this;
    writeUVarInt(value: number): this;
    writeUVarIntString(value: string | null): this;
    writeBuffer(value: Buffer): this;
  }
}

declare module 'kafkajs/src/protocol/decoder.js' {
  export default class Decoder {
    constructor(buffer: Buffer);
    buffer: Buffer;
    offset: number;
    readInt8(): number;
    readInt16(): number;
    readInt32(): number;
    readBoolean(): boolean;
    readString(): string | null;
    readBytes(length?: number): Buffer | null;
    readUVarInt(): number;
    readUVarIntString(): string | null;
    forward(length: number): void;
  }
}

declare module 'kafkajs/src/protocol/error.js' {
  const errors: { errorCodes: { code: number; type: string; retriable: boolean }[] };
  export default errors;
}
