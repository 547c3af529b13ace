# Every topic that starts with "logs-" goes to a daily index of its own name.
apiVersion: syncpipeline.dev/v1alpha1
kind: SyncPipeline
metadata:
  name: logs
spec:
  kafka:
    bootstrapServers: [kafka:9092]
  topics:
    - pattern: logs-.*
      ordering: None # Key, if the records of one key must stay in order
  logstash:
    groupId: logstash
    startFrom: Earliest # used only while this group has no stored offsets
  elasticsearch:
    hosts: [http://elasticsearch:9200]
