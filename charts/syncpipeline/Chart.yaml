apiVersion: v2
name: syncpipeline
description: A Kubernetes operator that sizes Kafka topics and Logstash together, and skips no record doing it
type: application
version: 0.1.0
appVersion: 0.1.0
keywords: [kafka, logstash, canal, elasticsearch]
