import { createCipheriv, createHash, createHmac, type KeyObject, type X509Certificate } from 'node:crypto';
import forge from 'node-forge';

/*
 * Key stores for Java 8, which is why the algorithms are old. forge's own `toPkcs12Asn1` takes only RSA, cannot mark a
 * certificate as trusted, and salts at random, whereas equal input must give equal bytes for a pass to write nothing.
 */

const { asn1 } = forge;
type Node = forge.asn1.Asn1;

const OID = {
  data: '1.2.840.113549.1.7.1',
  shroudedKeyBag: '1.2.840.113549.1.12.10.1.2',
  certificateBag: '1.2.840.113549.1.12.10.1.3',
  x509: '1.2.840.113549.1.9.22.1',
  localKeyId: '1.2.840.113549.1.9.21',
  sha1With3Des: '1.2.840.113549.1.12.1.3',
  sha1: '1.3.14.3.2.26',
  trustedByJava: '2.16.840.1.113894.746875.1.1',
  anyUsage: '2.5.29.37.0',
};
const PURPOSE = { key: 1, iv: 2, mac: 3 };
/** The password is public, so more rounds would protect nothing. */
const ROUNDS = 1;

const universal = (type: forge.asn1.Type, value: string | Node[]) =>
  asn1.create(asn1.Class.UNIVERSAL, type, Array.isArray(value), value);
const sequence = (...items: Node[]) => universal(asn1.Type.SEQUENCE, items);
const set = (...items: Node[]) => universal(asn1.Type.SET, items);
const oid = (id: string) => universal(asn1.Type.OID, asn1.oidToDer(id).getBytes());
const integer = (value: number) => universal(asn1.Type.INTEGER, asn1.integerToDer(value).getBytes());
const octets = (bytes: Buffer) => universal(asn1.Type.OCTETSTRING, bytes.toString('binary'));
const explicit = (item: Node) => asn1.create(asn1.Class.CONTEXT_SPECIFIC, 0, true, [item]);
const der = (item: Node) => Buffer.from(asn1.toDer(item).getBytes(), 'binary');
const data = (bytes: Buffer) => sequence(oid(OID.data), explicit(octets(bytes)));
const saltOf = (bytes: Buffer) => createHash('sha256').update(bytes).digest().subarray(0, 20);

function derive(password: string, salt: Buffer, purpose: number, length: number): Buffer {
  const seed = new forge.util.ByteStringBuffer(salt.toString('binary'));
  return Buffer.from(forge.pkcs12.generateKey(password, seed, purpose, ROUNDS, length).getBytes(), 'binary');
}

const attributes = (id: string, value: Node) => set(sequence(oid(id), set(value)));
const certificateBag = ({ raw }: X509Certificate, ...marks: Node[]) =>
  sequence(oid(OID.certificateBag), explicit(sequence(oid(OID.x509), explicit(octets(raw)))), ...marks);

function store(bags: Node[], password: string): Buffer {
  const content = der(sequence(data(der(sequence(...bags)))));
  const salt = saltOf(content);
  const mac = createHmac('sha1', derive(password, salt, PURPOSE.mac, 20))
    .update(content)
    .digest();
  const digest = sequence(sequence(oid(OID.sha1), universal(asn1.Type.NULL, '')), octets(mac));
  return der(sequence(integer(3), data(content), sequence(digest, octets(salt), integer(ROUNDS))));
}

export const trustStore = (authorities: X509Certificate[], password: string) =>
  store(
    authorities.map((authority) => certificateBag(authority, attributes(OID.trustedByJava, oid(OID.anyUsage)))),
    password,
  );

/** The chain starts with the key's own certificate. */
export function keyStore(key: KeyObject, chain: X509Certificate[], password: string): Buffer {
  const plain = key.export({ type: 'pkcs8', format: 'der' });
  const salt = saltOf(plain);
  const cipher = createCipheriv(
    'des-ede3-cbc',
    derive(password, salt, PURPOSE.key, 24),
    derive(password, salt, PURPOSE.iv, 8),
  );
  const algorithm = sequence(oid(OID.sha1With3Des), sequence(octets(salt), integer(ROUNDS)));
  const shrouded = sequence(algorithm, octets(Buffer.concat([cipher.update(plain), cipher.final()])));
  const paired = attributes(OID.localKeyId, octets(Buffer.from('client')));
  const certificates = chain.map((certificate, index) =>
    index === 0 ? certificateBag(certificate, paired) : certificateBag(certificate),
  );
  return store([sequence(oid(OID.shroudedKeyBag), explicit(shrouded), paired), ...certificates], password);
}
