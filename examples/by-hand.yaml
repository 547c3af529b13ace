# The cure for backlog.yaml with every number chosen by a person: a group for each hot topic, and 24, 24 and 8
# partitions. The operator still moves the offsets, and keeps consumer_threads x replicas = partitions.
apiVersion: syncpipeline.dev/v1alpha1
kind: SyncPipeline
metadata:
  name: shop-logs-by-hand
spec:
  kafka:
    bootstrapServers: [kafka:9092]
  topics:
    - { name: xx-order, ordering: None, group: order, partitions: { min: 24, max: 24 } }
    - { name: xx-user, ordering: None, group: user, partitions: { min: 24, max: 24 } }
    - { pattern: xx-.*, ordering: None, group: main, partitions: { min: 8, max: 8 } }
  groups:
    - { name: order, replicas: { min: 3, max: 3 } }
    - { name: user, replicas: { min: 3, max: 3 } }
    - { name: main, replicas: { min: 2, max: 2 } }
  logstash:
    groupId: logstash
  elasticsearch:
    hosts: [http://elasticsearch:9200]
