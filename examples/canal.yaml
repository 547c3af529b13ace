# MySQL tables are mirrored into indices such as shop-orders.shop.orders. docs/canal.md has the grants that MySQL needs.
apiVersion: syncpipeline.dev/v1alpha1
kind: SyncPipeline
metadata:
  name: shop
spec:
  kafka:
    bootstrapServers: [kafka:9092]
  canal:
    mysql:
      address: mysql:3306
      username: canal
      passwordSecretRef: { name: canal-user }
    tables:
      - match: shop\.orders
        topic: shop-orders
        excludeColumns: [photo]
      - match: shop\.(customers|addresses)
        topic: shop-customers
  logstash:
    groupId: shop-rows
  elasticsearch:
    hosts: [http://elasticsearch:9200]
