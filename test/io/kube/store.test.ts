import { expect } from 'chai';
import { Store } from '../../../src/io/kube/store.js';

const object = (version, { name = 'a', uid = name, key = 'k', ...more } = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { namespace: 'n', name, uid, resourceVersion: `${version}`, labels: { key }, ...more },
});

describe("the cache's store", () => {
  let store, changes;
  beforeEach(() => {
    changes = [];
    store = new Store({
      keyOf: ({ metadata }) => metadata.labels.key,
      trim: ({ metadata }) => `${metadata.uid}@${metadata.resourceVersion}`,
      onChange: (...change) => changes.push(change),
    });
  });
  const list = (version, objects, meanwhile = () => {}) => {
    const listing = store.beginList();
    objects.forEach(listing.add);
    meanwhile();
    listing.finish(`${version}`);
  };

  it('keeps our write when older events arrive, comparing versions as numbers', () => {
    store.note(object(10));
    store.saw(object(9));
    store.saw(object(10));
    expect(changes).to.eql([['k', undefined, 'a@10']]);
    store.saw(object(11));
    expect(store.byKey('k')).to.eql(['a@11']);
  });

  it('keeps an object that we deleted away until the server confirms it', () => {
    store.saw(object(1));
    store.forget(object(1));
    store.saw(object(2));
    expect(store.all()).to.eql([]);
  });

  it('shows a deleted object again while a finalizer holds it', () => {
    store.saw(object(1));
    store.forget(object(1));
    store.saw(object(2, { deletionTimestamp: '2027-01-01T00:00:00Z' }));
    expect(store.all()).to.eql(['a@2']);
  });

  it('keeps what we made again when the deletion of its namesake arrives', () => {
    store.saw(object(1));
    store.forget(object(1));
    store.note(object(3, { uid: 'second' }));
    store.sawDeletion(object(2));
    expect(store.all()).to.eql(['second@3']);
  });

  it('does not bring back a deleted object for the late answer to a write', () => {
    store.saw(object(1));
    store.sawDeletion(object(3));
    store.note(object(2));
    expect(store.all()).to.eql([]);
  });

  it('tells both keys when an object changes hands', () => {
    store.saw(object(1));
    store.saw(object(2, { key: 'other' }));
    expect(changes.slice(1)).to.eql([
      ['k', 'a@1', undefined],
      ['other', undefined, 'a@2'],
    ]);
    expect([store.byKey('k'), store.byKey('other')]).to.eql([[], ['a@2']]);
  });

  it('reports only the differences of a new list', () => {
    list(3, [object(1), object(2, { name: 'b' }), object(3, { name: 'c' })]);
    changes.length = 0;
    list(6, [object(1), object(4, { name: 'b' }), object(5, { name: 'd' })]);
    expect(changes).to.eql([
      ['k', 'b@2', 'b@4'],
      ['k', 'c@3', undefined],
      ['k', undefined, 'd@5'],
    ]);
  });

  it('keeps what we wrote and deleted while a list was on its way', () => {
    list(2, [object(1), object(2, { name: 'b' })]);
    list(2, [object(1), object(2, { name: 'b' })], () => {
      store.note(object(3));
      store.note(object(4, { name: 'c' }));
      store.forget(object(2, { name: 'b' }));
    });
    expect(store.all()).to.eql(['a@3', 'c@4']);
  });

  it('follows a list back to older versions, as after a restore of etcd', () => {
    store.note(object(100));
    list(7, [object(5)]);
    expect(store.all()).to.eql(['a@5']);
  });
});
