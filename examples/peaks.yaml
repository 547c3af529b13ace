# Partitions are prepared as soon as a peak is declared, and pods shortly before it. To see the day of the sale:
#   syncpipeline plan -f examples/peaks.yaml --at 2030-11-11T12:00:00+08:00
apiVersion: syncpipeline.dev/v1alpha1
kind: SyncPipeline
metadata:
  name: shop
spec:
  kafka:
    bootstrapServers: [kafka:9092]
  topics:
    - { name: shop-clicks, ordering: None, rate: 1M/min }
    - { name: shop-search, ordering: None, rate: 2k/s }
  capacity:
    threadRate: 10k/s
    podRate: 25k/s
    maxPods: 20
    peaks:
      - { name: sale, start: '2030-11-11T00:00:00+08:00', duration: 24h, percent: 200, lead: 30m }
      - { name: lunch, schedule: '30 11 * * *', timeZone: Asia/Shanghai, duration: 2h, percent: 150 }
  logstash:
    groupId: shop
    startFrom: Earliest
  elasticsearch:
    hosts: [http://elasticsearch:9200]
