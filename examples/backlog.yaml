# Takes over 24 topics from a Logstash that has 8 pods of 24 threads and still falls behind. To see what it would do:
#   syncpipeline plan -f examples/backlog.yaml --snapshot examples/snapshots/backlog.yaml
apiVersion: syncpipeline.dev/v1alpha1
kind: SyncPipeline
metadata:
  name: shop-logs
spec:
  kafka:
    bootstrapServers: [kafka:9092]
  topics:
    - pattern: xx-.*
      ordering: None
  capacity: # learned when left out; stated, it counts from the first minute
    threadRate: 10k/s
    podRate: 25k/s
  logstash:
    groupId: logstash # the group that reads today, so its offsets carry over
    filter: |
      mutate { convert => ["response-time", "float"] }
  elasticsearch:
    hosts: [http://elasticsearch:9200]
