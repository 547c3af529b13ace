import { createPrivateKey, generateKeyPairSync, randomBytes, sign } from 'node:crypto';
import forge from 'node-forge';

const DAY = 86_400_000;

export interface Issued {
  name: string;
  /** Its own certificate, then those of intermediate authorities. */
  cert: string;
  key: string;
  isRoot: boolean;
}

export interface IssueOptions {
  /** Default: it signs itself. */
  by?: Issued;
  authority?: boolean;
  /** cert-manager writes pkcs1 for RSA and sec1 for EC; Strimzi writes pkcs8. */
  format?: 'pkcs1' | 'sec1' | 'pkcs8';
}

/** A certificate for CN=name and 127.0.0.1, with its key, as PEM. */
export function issue(name: string, { by, authority = !by, format = 'pkcs8' }: IssueOptions = {}): Issued {
  const { publicKey, privateKey } =
    format === 'sec1'
      ? generateKeyPairSync('ec', { namedCurve: 'P-256' })
      : generateKeyPairSync('rsa', { modulusLength: 2048 });
  const key = privateKey.export({ type: format, format: 'pem' }).toString();
  const signer = by?.key ?? key;

  const certificate = forge.pki.createCertificate();
  certificate.serialNumber = `01${randomBytes(8).toString('hex')}`;
  certificate.validity = { notBefore: new Date(Date.now() - DAY), notAfter: new Date(Date.now() + DAY) };
  certificate.setSubject([{ name: 'commonName', value: name }]);
  certificate.setIssuer([{ name: 'commonName', value: by?.name ?? name }]);
  certificate.setExtensions([
    { name: 'basicConstraints', cA: authority },
    // With SASL, Canal's Kafka client checks the name that an address resolves back to.
    {
      name: 'subjectAltName',
      altNames: [
        { type: 7, ip: '127.0.0.1' },
        { type: 2, value: 'localhost' },
      ],
    },
  ]);
  certificate.signatureOid = certificate.siginfo.algorithmOid = forge.pki.oids.sha256WithRSAEncryption;
  // forge knows only RSA keys, so it gets the signer's, and ours then takes that place.
  const { n, e } = forge.pki.privateKeyFromPem(signer);
  certificate.publicKey = forge.pki.setRsaPublicKey(n, e);
  const body = (certificate.tbsCertificate = forge.pki.getTBSCertificate(certificate));
  body.value[6] = forge.asn1.fromDer(publicKey.export({ type: 'spki', format: 'der' }).toString('binary'));
  const signed = Buffer.from(forge.asn1.toDer(body).getBytes(), 'binary');
  certificate.signature = sign('sha256', signed, createPrivateKey(signer)).toString('binary');

  const own = forge.pki.certificateToPem(certificate).replaceAll('\r', '');
  return { name, key, cert: by && !by.isRoot ? own + by.cert : own, isRoot: !by };
}
