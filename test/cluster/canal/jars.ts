import { maven } from '../install.js';

const canal = (artifact: string, version: string, more = '') =>
  `<dependency><groupId>com.alibaba.otter</groupId><artifactId>${artifact}</artifactId><version>${version}</version>${more}</dependency>`;
const alone =
  '<exclusions><exclusion><groupId>com.alibaba.otter</groupId><artifactId>*</artifactId></exclusion></exclusions>';

/** The newest of Canal's libraries that Maven Central serves. Its launcher and Spring files are not among them. */
export const canalJars = () =>
  maven(
    'canal',
    `<project><modelVersion>4.0.0</modelVersion>
<groupId>local</groupId><artifactId>canal</artifactId><version>0</version><dependencies>
${canal('canal.server', '1.1.7')}
${canal('connector.core', '1.1.7')}
${canal('connector.kafka', '1.1.7')}
${canal('canal.prometheus', '1.1.4', alone)}
</dependencies></project>`,
  );
