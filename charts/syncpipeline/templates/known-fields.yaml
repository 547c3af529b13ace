{{- if and .Values.crd.install (semverCompare ">=1.30-0" .Capabilities.KubeVersion.Version) }}
# Written by `make generate` from src/api.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: known-fields.syncpipeline.dev
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - apiGroups:
          - syncpipeline.dev
        apiVersions:
          - v1alpha1
        resources:
          - syncpipelines
        operations:
          - CREATE
          - UPDATE
  matchConditions:
    - name: edited
      expression: oldObject == null || object.metadata.generation != oldObject.metadata.generation && !has(object.metadata.deletionTimestamp)
  validations:
    - expression: object.all(k, k in ['apiVersion','kind','metadata','spec','status'])
      messageExpression: "'' + object.filter(k, !(k in ['apiVersion','kind','metadata','spec','status']))[0] + ' is not a known field: use one of apiVersion, kind, metadata, spec, status'"
    - expression: "!('spec' in object) || object['spec'].all(k, k in ['mode','suspend','kafka','topics','maxMessageSize','capacity','logstash','groups','elasticsearch','canal'])"
      messageExpression: "'spec.' + object['spec'].filter(k, !(k in ['mode','suspend','kafka','topics','maxMessageSize','capacity','logstash','groups','elasticsearch','canal']))[0] + ' is not a known field: use one of mode, suspend, kafka, topics, maxMessageSize, capacity, logstash, groups, elasticsearch, canal'"
    - expression: "!('spec' in object) || !('kafka' in object['spec']) || object['spec']['kafka'].all(k, k in ['bootstrapServers','tls','sasl','manage'])"
      messageExpression: "'spec.kafka.' + object['spec']['kafka'].filter(k, !(k in ['bootstrapServers','tls','sasl','manage']))[0] + ' is not a known field: use one of bootstrapServers, tls, sasl, manage'"
    - expression: "!('spec' in object) || !('kafka' in object['spec']) || !('tls' in object['spec']['kafka']) || object['spec']['kafka']['tls'].all(k, k in ['caSecretRef','clientSecretRef'])"
      messageExpression: "'spec.kafka.tls.' + object['spec']['kafka']['tls'].filter(k, !(k in ['caSecretRef','clientSecretRef']))[0] + ' is not a known field: use one of caSecretRef, clientSecretRef'"
    - expression: "!('spec' in object) || !('kafka' in object['spec']) || !('tls' in object['spec']['kafka']) || !('caSecretRef' in object['spec']['kafka']['tls']) || object['spec']['kafka']['tls']['caSecretRef'].all(k, k in ['name','key'])"
      messageExpression: "'spec.kafka.tls.caSecretRef.' + object['spec']['kafka']['tls']['caSecretRef'].filter(k, !(k in ['name','key']))[0] + ' is not a known field: use one of name, key'"
    - expression: "!('spec' in object) || !('kafka' in object['spec']) || !('tls' in object['spec']['kafka']) || !('clientSecretRef' in object['spec']['kafka']['tls']) || object['spec']['kafka']['tls']['clientSecretRef'].all(k, k in ['name','certificateKey','key'])"
      messageExpression: "'spec.kafka.tls.clientSecretRef.' + object['spec']['kafka']['tls']['clientSecretRef'].filter(k, !(k in ['name','certificateKey','key']))[0] + ' is not a known field: use one of name, certificateKey, key'"
    - expression: "!('spec' in object) || !('kafka' in object['spec']) || !('sasl' in object['spec']['kafka']) || object['spec']['kafka']['sasl'].all(k, k in ['mechanism','username','passwordSecretRef'])"
      messageExpression: "'spec.kafka.sasl.' + object['spec']['kafka']['sasl'].filter(k, !(k in ['mechanism','username','passwordSecretRef']))[0] + ' is not a known field: use one of mechanism, username, passwordSecretRef'"
    - expression: "!('spec' in object) || !('kafka' in object['spec']) || !('sasl' in object['spec']['kafka']) || !('passwordSecretRef' in object['spec']['kafka']['sasl']) || object['spec']['kafka']['sasl']['passwordSecretRef'].all(k, k in ['name','key'])"
      messageExpression: "'spec.kafka.sasl.passwordSecretRef.' + object['spec']['kafka']['sasl']['passwordSecretRef'].filter(k, !(k in ['name','key']))[0] + ' is not a known field: use one of name, key'"
    - expression: "!('spec' in object) || !('kafka' in object['spec']) || !('manage' in object['spec']['kafka']) || object['spec']['kafka']['manage'].all(k, k in ['partitions','config'])"
      messageExpression: "'spec.kafka.manage.' + object['spec']['kafka']['manage'].filter(k, !(k in ['partitions','config']))[0] + ' is not a known field: use one of partitions, config'"
    - expression: "!('spec' in object) || !('topics' in object['spec']) || object['spec']['topics'].all(e0, e0.all(k, k in ['name','pattern','exclude','ordering','rate','partitions','replicationFactor','config','allowDataRemoval','group','maxSilence','format']))"
      messageExpression: "'spec.topics[].' + object['spec']['topics'].filter(e, !(e.all(k, k in ['name','pattern','exclude','ordering','rate','partitions','replicationFactor','config','allowDataRemoval','group','maxSilence','format'])))[0].filter(k, !(k in ['name','pattern','exclude','ordering','rate','partitions','replicationFactor','config','allowDataRemoval','group','maxSilence','format']))[0] + ' is not a known field: use one of name, pattern, exclude, ordering, rate, partitions, replicationFactor, config, allowDataRemoval, group, maxSilence, format'"
    - expression: "!('spec' in object) || !('topics' in object['spec']) || object['spec']['topics'].all(e1, !('partitions' in e1) || e1['partitions'].all(k, k in ['min','max','allowOtherReaders']))"
      messageExpression: "'spec.topics[].partitions.' + object['spec']['topics'].filter(e, !(!('partitions' in e) || e['partitions'].all(k, k in ['min','max','allowOtherReaders'])))[0]['partitions'].filter(k, !(k in ['min','max','allowOtherReaders']))[0] + ' is not a known field: use one of min, max, allowOtherReaders'"
    - expression: "!('spec' in object) || !('capacity' in object['spec']) || object['spec']['capacity'].all(k, k in ['threadRate','podRate','targetUtilizationPercent','maxLag','catchUpWithin','maxPods','peaks'])"
      messageExpression: "'spec.capacity.' + object['spec']['capacity'].filter(k, !(k in ['threadRate','podRate','targetUtilizationPercent','maxLag','catchUpWithin','maxPods','peaks']))[0] + ' is not a known field: use one of threadRate, podRate, targetUtilizationPercent, maxLag, catchUpWithin, maxPods, peaks'"
    - expression: "!('spec' in object) || !('capacity' in object['spec']) || !('peaks' in object['spec']['capacity']) || object['spec']['capacity']['peaks'].all(e0, e0.all(k, k in ['name','start','schedule','timeZone','duration','percent','lead']))"
      messageExpression: "'spec.capacity.peaks[].' + object['spec']['capacity']['peaks'].filter(e, !(e.all(k, k in ['name','start','schedule','timeZone','duration','percent','lead'])))[0].filter(k, !(k in ['name','start','schedule','timeZone','duration','percent','lead']))[0] + ' is not a known field: use one of name, start, schedule, timeZone, duration, percent, lead'"
    - expression: "!('spec' in object) || !('logstash' in object['spec']) || object['spec']['logstash'].all(k, k in ['groupId','startFrom','image','replicas','maxThreadsPerPod','threadsPerPod','codec','filter','output','settings','podTemplate'])"
      messageExpression: "'spec.logstash.' + object['spec']['logstash'].filter(k, !(k in ['groupId','startFrom','image','replicas','maxThreadsPerPod','threadsPerPod','codec','filter','output','settings','podTemplate']))[0] + ' is not a known field: use one of groupId, startFrom, image, replicas, maxThreadsPerPod, threadsPerPod, codec, filter, output, settings, podTemplate'"
    - expression: "!('spec' in object) || !('logstash' in object['spec']) || !('replicas' in object['spec']['logstash']) || object['spec']['logstash']['replicas'].all(k, k in ['min','max'])"
      messageExpression: "'spec.logstash.replicas.' + object['spec']['logstash']['replicas'].filter(k, !(k in ['min','max']))[0] + ' is not a known field: use one of min, max'"
    - expression: "!('spec' in object) || !('groups' in object['spec']) || object['spec']['groups'].all(e0, e0.all(k, k in ['name','replicas','maxThreadsPerPod','threadsPerPod','capacity','scaleTargetRef']))"
      messageExpression: "'spec.groups[].' + object['spec']['groups'].filter(e, !(e.all(k, k in ['name','replicas','maxThreadsPerPod','threadsPerPod','capacity','scaleTargetRef'])))[0].filter(k, !(k in ['name','replicas','maxThreadsPerPod','threadsPerPod','capacity','scaleTargetRef']))[0] + ' is not a known field: use one of name, replicas, maxThreadsPerPod, threadsPerPod, capacity, scaleTargetRef'"
    - expression: "!('spec' in object) || !('groups' in object['spec']) || object['spec']['groups'].all(e1, !('replicas' in e1) || e1['replicas'].all(k, k in ['min','max']))"
      messageExpression: "'spec.groups[].replicas.' + object['spec']['groups'].filter(e, !(!('replicas' in e) || e['replicas'].all(k, k in ['min','max'])))[0]['replicas'].filter(k, !(k in ['min','max']))[0] + ' is not a known field: use one of min, max'"
    - expression: "!('spec' in object) || !('groups' in object['spec']) || object['spec']['groups'].all(e1, !('capacity' in e1) || e1['capacity'].all(k, k in ['threadRate','podRate','targetUtilizationPercent','maxLag','catchUpWithin']))"
      messageExpression: "'spec.groups[].capacity.' + object['spec']['groups'].filter(e, !(!('capacity' in e) || e['capacity'].all(k, k in ['threadRate','podRate','targetUtilizationPercent','maxLag','catchUpWithin'])))[0]['capacity'].filter(k, !(k in ['threadRate','podRate','targetUtilizationPercent','maxLag','catchUpWithin']))[0] + ' is not a known field: use one of threadRate, podRate, targetUtilizationPercent, maxLag, catchUpWithin'"
    - expression: "!('spec' in object) || !('groups' in object['spec']) || object['spec']['groups'].all(e1, !('scaleTargetRef' in e1) || e1['scaleTargetRef'].all(k, k in ['apiVersion','kind','name','container']))"
      messageExpression: "'spec.groups[].scaleTargetRef.' + object['spec']['groups'].filter(e, !(!('scaleTargetRef' in e) || e['scaleTargetRef'].all(k, k in ['apiVersion','kind','name','container'])))[0]['scaleTargetRef'].filter(k, !(k in ['apiVersion','kind','name','container']))[0] + ' is not a known field: use one of apiVersion, kind, name, container'"
    - expression: "!('spec' in object) || !('elasticsearch' in object['spec']) || object['spec']['elasticsearch'].all(k, k in ['hosts','username','passwordSecretRef','apiKeySecretRef','caSecretRef','index','dataStream','documentId','rejected','lifecycle'])"
      messageExpression: "'spec.elasticsearch.' + object['spec']['elasticsearch'].filter(k, !(k in ['hosts','username','passwordSecretRef','apiKeySecretRef','caSecretRef','index','dataStream','documentId','rejected','lifecycle']))[0] + ' is not a known field: use one of hosts, username, passwordSecretRef, apiKeySecretRef, caSecretRef, index, dataStream, documentId, rejected, lifecycle'"
    - expression: "!('spec' in object) || !('elasticsearch' in object['spec']) || !('passwordSecretRef' in object['spec']['elasticsearch']) || object['spec']['elasticsearch']['passwordSecretRef'].all(k, k in ['name','key'])"
      messageExpression: "'spec.elasticsearch.passwordSecretRef.' + object['spec']['elasticsearch']['passwordSecretRef'].filter(k, !(k in ['name','key']))[0] + ' is not a known field: use one of name, key'"
    - expression: "!('spec' in object) || !('elasticsearch' in object['spec']) || !('apiKeySecretRef' in object['spec']['elasticsearch']) || object['spec']['elasticsearch']['apiKeySecretRef'].all(k, k in ['name','key'])"
      messageExpression: "'spec.elasticsearch.apiKeySecretRef.' + object['spec']['elasticsearch']['apiKeySecretRef'].filter(k, !(k in ['name','key']))[0] + ' is not a known field: use one of name, key'"
    - expression: "!('spec' in object) || !('elasticsearch' in object['spec']) || !('caSecretRef' in object['spec']['elasticsearch']) || object['spec']['elasticsearch']['caSecretRef'].all(k, k in ['name','key'])"
      messageExpression: "'spec.elasticsearch.caSecretRef.' + object['spec']['elasticsearch']['caSecretRef'].filter(k, !(k in ['name','key']))[0] + ' is not a known field: use one of name, key'"
    - expression: "!('spec' in object) || !('elasticsearch' in object['spec']) || !('rejected' in object['spec']['elasticsearch']) || object['spec']['elasticsearch']['rejected'].all(k, k in ['index','drop'])"
      messageExpression: "'spec.elasticsearch.rejected.' + object['spec']['elasticsearch']['rejected'].filter(k, !(k in ['index','drop']))[0] + ' is not a known field: use one of index, drop'"
    - expression: "!('spec' in object) || !('elasticsearch' in object['spec']) || !('lifecycle' in object['spec']['elasticsearch']) || object['spec']['elasticsearch']['lifecycle'].all(k, k in ['warmAfter','warmNodeAttributes','deleteAfter','applyToExisting','allowDataRemoval'])"
      messageExpression: "'spec.elasticsearch.lifecycle.' + object['spec']['elasticsearch']['lifecycle'].filter(k, !(k in ['warmAfter','warmNodeAttributes','deleteAfter','applyToExisting','allowDataRemoval']))[0] + ' is not a known field: use one of warmAfter, warmNodeAttributes, deleteAfter, applyToExisting, allowDataRemoval'"
    - expression: "!('spec' in object) || !('canal' in object['spec']) || object['spec']['canal'].all(k, k in ['mysql','tables','settings','image','heap','podTemplate','storage','startFrom','external'])"
      messageExpression: "'spec.canal.' + object['spec']['canal'].filter(k, !(k in ['mysql','tables','settings','image','heap','podTemplate','storage','startFrom','external']))[0] + ' is not a known field: use one of mysql, tables, settings, image, heap, podTemplate, storage, startFrom, external'"
    - expression: "!('spec' in object) || !('canal' in object['spec']) || !('mysql' in object['spec']['canal']) || object['spec']['canal']['mysql'].all(k, k in ['address','username','passwordSecretRef'])"
      messageExpression: "'spec.canal.mysql.' + object['spec']['canal']['mysql'].filter(k, !(k in ['address','username','passwordSecretRef']))[0] + ' is not a known field: use one of address, username, passwordSecretRef'"
    - expression: "!('spec' in object) || !('canal' in object['spec']) || !('mysql' in object['spec']['canal']) || !('passwordSecretRef' in object['spec']['canal']['mysql']) || object['spec']['canal']['mysql']['passwordSecretRef'].all(k, k in ['name','key'])"
      messageExpression: "'spec.canal.mysql.passwordSecretRef.' + object['spec']['canal']['mysql']['passwordSecretRef'].filter(k, !(k in ['name','key']))[0] + ' is not a known field: use one of name, key'"
    - expression: "!('spec' in object) || !('canal' in object['spec']) || !('tables' in object['spec']['canal']) || object['spec']['canal']['tables'].all(e0, e0.all(k, k in ['match','topic','excludeColumns']))"
      messageExpression: "'spec.canal.tables[].' + object['spec']['canal']['tables'].filter(e, !(e.all(k, k in ['match','topic','excludeColumns'])))[0].filter(k, !(k in ['match','topic','excludeColumns']))[0] + ' is not a known field: use one of match, topic, excludeColumns'"
    - expression: "!('spec' in object) || !('canal' in object['spec']) || !('storage' in object['spec']['canal']) || object['spec']['canal']['storage'].all(k, k in ['className','size'])"
      messageExpression: "'spec.canal.storage.' + object['spec']['canal']['storage'].filter(k, !(k in ['className','size']))[0] + ' is not a known field: use one of className, size'"
    - expression: "!('spec' in object) || !('canal' in object['spec']) || !('external' in object['spec']['canal']) || object['spec']['canal']['external'].all(k, k in ['metricsUrl','destination','podSelector'])"
      messageExpression: "'spec.canal.external.' + object['spec']['canal']['external'].filter(k, !(k in ['metricsUrl','destination','podSelector']))[0] + ' is not a known field: use one of metricsUrl, destination, podSelector'"
---
# Written by `make generate` from src/api.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: known-fields.syncpipeline.dev
spec:
  policyName: known-fields.syncpipeline.dev
  validationActions:
    - Deny
{{- end }}
