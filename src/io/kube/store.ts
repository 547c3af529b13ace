import type { KubeObject } from '../../core/model/objects.js';

export interface StoreOptions<T> {
  /** What the object is looked up by, such as the pipeline that owns it. Given the whole object. */
  keyOf(object: KubeObject): string;
  /** What to keep of it. */
  trim?(object: KubeObject): T;
  /** Called for every change, our own writes included: their answers may carry someone else's edit. */
  onChange?(key: string, before: T | undefined, after: T | undefined): void;
}

interface Entry<T> {
  key: string;
  uid: string | undefined;
  version: bigint;
  value: T;
}

type Identified = Pick<KubeObject, 'metadata'>;

/** Longer than any request may take, so that no answer to a write can arrive later. */
const REMEMBER_DELETED_MS = 60_000;

const idOf = ({ metadata }: Identified) => `${metadata.namespace}/${metadata.name}`;
const versionOf = ({ metadata }: Identified) => BigInt(metadata.resourceVersion ?? 0);

/** Merges what lists, watches and our own writes say of each object, in whatever order they arrive. */
export class Store<T> {
  readonly #entries = new Map<string, Entry<T>>();
  readonly #byKey = new Map<string, Entry<T>[]>();
  /** Uids that we deleted, of which the watch may still bring older news. */
  readonly #forgotten = new Set<string | undefined>();
  /** Uids that the server said are gone, and when. The answer to an earlier write must not bring them back. */
  readonly #gone = new Map<string | undefined, number>();
  /** What was noted since the current list began, and so may be newer than it. */
  #noted?: Set<string>;

  constructor(private readonly options: StoreOptions<T>) {}

  byKey(key: string): T[] {
    return this.#byKey.get(key)?.map(({ value }) => value) ?? [];
  }

  all(): T[] {
    return Array.from(this.#entries.values(), ({ value }) => value);
  }

  note(object: KubeObject) {
    if (this.#gone.has(object.metadata.uid)) return;
    this.#noted?.add(idOf(object));
    this.saw(object);
  }

  forget(object: Identified) {
    const id = idOf(object);
    const entry = this.#entries.get(id);
    if (!entry || entry.uid !== (object.metadata.uid ?? entry.uid)) return;
    this.#forgotten.add(entry.uid);
    this.#set(id, undefined);
  }

  saw(object: KubeObject) {
    const id = idOf(object);
    const known = this.#entries.get(id);
    if ((known && known.version >= versionOf(object)) || this.#isForgotten(object)) return;
    this.#gone.delete(object.metadata.uid);
    this.#set(id, this.#parseEntry(object));
  }

  sawDeletion(object: KubeObject) {
    const { uid } = object.metadata;
    this.#forgotten.delete(uid);
    this.#bury(uid);
    // We may have made another of that name already.
    if (this.#entries.get(idOf(object))?.uid === uid) this.#set(idOf(object), undefined);
  }

  /** Nothing changes until `finish`, so a list that fails half-way removes nothing. */
  beginList() {
    const listed = new Map<string, Entry<T>>();
    const noted = (this.#noted = new Set<string>());
    const forgottenBefore = [...this.#forgotten];
    return {
      add: (object: KubeObject) => {
        const known = this.#entries.get(idOf(object));
        const unchanged = known?.uid === object.metadata.uid && known?.version === versionOf(object);
        listed.set(idOf(object), unchanged ? known : this.#parseEntry(object));
      },
      finish: (resourceVersion = '0') => {
        this.#noted = undefined;
        for (const uid of forgottenBefore) this.#forgotten.delete(uid);
        for (const id of new Set([...this.#entries.keys(), ...listed.keys()])) {
          const [known, entry] = [this.#entries.get(id), listed.get(id)];
          if (known && noted.has(id) && known.version > BigInt(resourceVersion)) continue;
          if (entry === known || (entry && this.#forgotten.has(entry.uid))) continue;
          if (known && known.uid !== entry?.uid) this.#bury(known.uid);
          this.#set(id, entry);
        }
      },
    };
  }

  /** An object that a finalizer holds is shown again, as terminating. */
  #isForgotten = ({ metadata }: Identified) => this.#forgotten.has(metadata.uid) && !metadata.deletionTimestamp;

  #bury(uid: string | undefined) {
    const now = performance.now();
    for (const [old, at] of this.#gone) {
      if (now - at < REMEMBER_DELETED_MS) break;
      this.#gone.delete(old);
    }
    this.#gone.set(uid, now);
  }

  #parseEntry(object: KubeObject): Entry<T> {
    const key = this.options.keyOf(object);
    const { uid } = object.metadata;
    return { key, uid, version: versionOf(object), value: this.options.trim?.(object) ?? (object as T) };
  }

  #set(id: string, after: Entry<T> | undefined) {
    const before = this.#entries.get(id);
    if (before) {
      const others = this.#byKey.get(before.key)?.filter((entry) => entry !== before) ?? [];
      if (others.length > 0) this.#byKey.set(before.key, others);
      else this.#byKey.delete(before.key);
    }
    if (after) {
      this.#entries.set(id, after);
      this.#byKey.set(after.key, [...(this.#byKey.get(after.key) ?? []), after]);
    } else this.#entries.delete(id);

    const moved = before && before.key !== after?.key;
    if (moved) this.options.onChange?.(before.key, before.value, undefined);
    if (after) this.options.onChange?.(after.key, moved ? undefined : before?.value, after.value);
  }
}
