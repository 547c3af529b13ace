import {
  array,
  arrayOrAll,
  bool,
  bytes,
  compactArray,
  compactArrayOrAll,
  compactString,
  flexible,
  int16,
  int32,
  int64,
  int8,
  nullableString,
  string,
  struct,
  taggedStruct,
  uuid,
  type Codec,
} from './codec.js';

/** Every request that we send, in a version that brokers from 2.4 to 4.2 accept unless noted. None of them deletes. */
export interface Api<Request, Response> {
  name: string;
  key: number;
  version: number;
  request: Codec<Request>;
  response: Codec<Response>;
}

const api = <Q, R>(name: string, key: number, version: number, request: Codec<Q>, response: Codec<R>): Api<Q, R> => ({
  name,
  key,
  version,
  request,
  response,
});

const list = <F extends Record<string, Codec<unknown>>>(fields: F) => array(struct(fields));
const byPartition = <F extends Record<string, Codec<unknown>>>(fields: F) =>
  list({ name: string, partitions: list({ index: int32, ...fields }) });
const topicResults = struct({ throttle: int32, results: list({ name: string, error: int16, text: string }) });

export const RESOURCE = { topic: 2, broker: 4 };

export const ApiVersions = api(
  'ApiVersions',
  18,
  0,
  struct({}),
  struct({ error: int16, apis: list({ key: int16, minVersion: int16, maxVersion: int16 }) }),
);

export const Metadata = api(
  'Metadata',
  3,
  8,
  struct({ topics: arrayOrAll(string), autoCreate: bool, clusterOperations: bool, topicOperations: bool }),
  struct({
    throttle: int32,
    brokers: list({ id: int32, host: string, port: int32, rack: string }),
    clusterId: nullableString,
    controller: int32,
    topics: list({
      error: int16,
      name: string,
      internal: bool,
      partitions: list({
        error: int16,
        index: int32,
        leader: int32,
        epoch: int32,
        replicas: array(int32),
        inSync: array(int32),
        offline: array(int32),
      }),
      operations: int32,
    }),
  }),
);

/** The same with each topic's id, which brokers offer from 2.8 on. */
export const MetadataWithIds = api(
  'Metadata',
  3,
  10,
  flexible(
    taggedStruct({
      topics: compactArrayOrAll(taggedStruct({ id: uuid, name: compactString })),
      autoCreate: bool,
      clusterOperations: bool,
      topicOperations: bool,
    }),
  ),
  flexible(
    taggedStruct({
      throttle: int32,
      brokers: compactArray(taggedStruct({ id: int32, host: compactString, port: int32, rack: compactString })),
      clusterId: compactString,
      controller: int32,
      topics: compactArray(
        taggedStruct({
          error: int16,
          name: compactString,
          id: uuid,
          internal: bool,
          partitions: compactArray(
            taggedStruct({
              error: int16,
              index: int32,
              leader: int32,
              epoch: int32,
              replicas: compactArray(int32),
              inSync: compactArray(int32),
              offline: compactArray(int32),
            }),
          ),
          operations: int32,
        }),
      ),
    }),
  ),
);

export const ListOffsets = api(
  'ListOffsets',
  2,
  3,
  struct({ replica: int32, readCommitted: bool, topics: byPartition({ time: int64 }) }),
  struct({ throttle: int32, topics: byPartition({ error: int16, time: int64, offset: int64 }) }),
);

export const FindCoordinator = api(
  'FindCoordinator',
  10,
  2,
  struct({ groupId: string, keyType: int8 }),
  struct({ throttle: int32, error: int16, text: string, id: int32, host: string, port: int32 }),
);

export const ListGroups = api(
  'ListGroups',
  16,
  2,
  struct({}),
  struct({ throttle: int32, error: int16, groups: list({ groupId: string, protocolType: string }) }),
);

export const DescribeGroups = api(
  'DescribeGroups',
  15,
  3,
  struct({ groupIds: array(string), operations: bool }),
  struct({
    throttle: int32,
    groups: list({
      error: int16,
      groupId: string,
      state: string,
      protocolType: string,
      assignor: string,
      members: list({ memberId: string, clientId: string, host: string, subscription: bytes, assignment: bytes }),
      operations: int32,
    }),
  }),
);

/** What consumers put in the two byte fields above. Later versions only append. */
export const Subscription = struct({ version: int16, topics: array(string) });
export const Assignment = struct({ version: int16, topics: list({ name: string, partitions: array(int32) }) });

const assigned = taggedStruct({
  topics: compactArray(taggedStruct({ id: uuid, name: compactString, partitions: compactArray(int32) })),
});

/** Sent only to brokers that offer it, since no other has KIP-848 groups. */
export const ConsumerGroupDescribe = api(
  'ConsumerGroupDescribe',
  69,
  0,
  flexible(taggedStruct({ groupIds: compactArray(compactString), operations: bool })),
  flexible(
    taggedStruct({
      throttle: int32,
      groups: compactArray(
        taggedStruct({
          error: int16,
          text: compactString,
          groupId: compactString,
          state: compactString,
          epoch: int32,
          assignmentEpoch: int32,
          assignor: compactString,
          members: compactArray(
            taggedStruct({
              memberId: compactString,
              instanceId: compactString,
              rack: compactString,
              epoch: int32,
              clientId: compactString,
              host: compactString,
              subscription: compactArray(compactString),
              pattern: compactString,
              assignment: assigned,
              target: assigned,
            }),
          ),
          operations: int32,
        }),
      ),
    }),
  ),
);

export const OffsetFetch = api(
  'OffsetFetch',
  9,
  4,
  struct({ groupId: string, topics: arrayOrAll(struct({ name: string, partitions: array(int32) })) }),
  struct({ throttle: int32, topics: byPartition({ offset: int64, note: string, error: int16 }), error: int16 }),
);

export const DescribeConfigs = api(
  'DescribeConfigs',
  32,
  1,
  struct({ resources: list({ type: int8, name: string, keys: array(string) }), synonyms: bool }),
  struct({
    throttle: int32,
    results: list({
      error: int16,
      text: string,
      type: int8,
      name: string,
      configs: list({
        key: string,
        value: nullableString,
        readOnly: bool,
        source: int8,
        sensitive: bool,
        synonyms: list({ key: string, value: string, source: int8 }),
      }),
    }),
  }),
);

export const OffsetCommit = api(
  'OffsetCommit',
  8,
  5,
  struct({
    groupId: string,
    generation: int32,
    memberId: string,
    topics: byPartition({ offset: int64, note: string }),
  }),
  struct({ throttle: int32, topics: byPartition({ error: int16 }) }),
);

export const CreateTopics = api(
  'CreateTopics',
  19,
  4,
  struct({
    topics: list({
      name: string,
      partitions: int32,
      replicationFactor: int16,
      placement: list({ index: int32, brokers: array(int32) }),
      configs: list({ key: string, value: string }),
    }),
    timeout: int32,
    validateOnly: bool,
  }),
  topicResults,
);

export const CreatePartitions = api(
  'CreatePartitions',
  37,
  1,
  struct({
    topics: list({ name: string, partitions: int32, placement: arrayOrAll(array(int32)) }),
    timeout: int32,
    validateOnly: bool,
  }),
  topicResults,
);

export const IncrementalAlterConfigs = api(
  'IncrementalAlterConfigs',
  44,
  0,
  struct({
    resources: list({ type: int8, name: string, configs: list({ key: string, operation: int8, value: string }) }),
    validateOnly: bool,
  }),
  struct({ throttle: int32, results: list({ error: int16, text: string, type: int8, name: string }) }),
);
