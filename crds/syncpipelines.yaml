# Written by `make generate` from src/api.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: syncpipelines.syncpipeline.dev
spec:
  group: syncpipeline.dev
  scope: Namespaced
  names:
    kind: SyncPipeline
    listKind: SyncPipelineList
    plural: syncpipelines
    singular: syncpipeline
    shortNames:
      - sp
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Groups
          type: integer
          jsonPath: .status.summary.groups
        - name: Pods
          type: string
          jsonPath: .status.summary.pods
        - name: In
          type: string
          jsonPath: .status.summary.in
        - name: Out
          type: string
          jsonPath: .status.summary.out
        - name: Lag
          type: string
          jsonPath: .status.summary.lag
        - name: Lost
          type: integer
          jsonPath: .status.summary.lost
        - name: Bottleneck
          type: string
          jsonPath: .status.bottleneck.stage
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: Kafka topics, the Logstash pods that read them and their sink, sized together.
          type: object
          required:
            - spec
          x-kubernetes-preserve-unknown-fields: true
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              description: The pipeline as it should be.
              type: object
              properties:
                mode:
                  default: Apply
                  description: Observe measures, diagnoses and plans, and writes only status and Events.
                  type: string
                  enum:
                    - Apply
                    - Observe
                suspend:
                  default: false
                  description: Change nothing for now, as does the annotation syncpipeline.dev/suspend.
                  type: boolean
                kafka:
                  type: object
                  properties:
                    bootstrapServers:
                      minItems: 1
                      maxItems: 32
                      type: array
                      items:
                        type: string
                        maxLength: 260
                        x-kubernetes-validations:
                          - rule: self.matches(r'^([a-zA-Z0-9._-]+|\[[0-9a-fA-F:.]+\]):[0-9]{1,5}$')
                            message: must be one host and port, such as kafka:9092
                      description: Brokers, as host:port.
                    tls:
                      description: Connect over TLS; {} trusts the system's roots.
                      type: object
                      properties:
                        caSecretRef:
                          description: "The brokers' CA, as PEM. Default: the system's roots."
                          type: object
                          properties:
                            name:
                              type: string
                              maxLength: 253
                              description: A Secret in the pipeline's namespace.
                              x-kubernetes-validations:
                                - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                  message: must be a Kubernetes name such as kafka-user
                            key:
                              default: ca.crt
                              description: The key in that Secret.
                              type: string
                              maxLength: 253
                              x-kubernetes-validations:
                                - rule: self.matches(r'^[-._a-zA-Z0-9]+$')
                                  message: must be a Secret key such as password
                          required:
                            - name
                          x-kubernetes-preserve-unknown-fields: true
                        clientSecretRef:
                          description: A client certificate and its key, as PEM, for mutual TLS.
                          type: object
                          properties:
                            name:
                              type: string
                              maxLength: 253
                              description: A Secret in the pipeline's namespace.
                              x-kubernetes-validations:
                                - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                  message: must be a Kubernetes name such as kafka-user
                            certificateKey:
                              description: "Default: tls.crt (cert-manager) or user.crt (Strimzi)."
                              type: string
                              maxLength: 253
                              x-kubernetes-validations:
                                - rule: self.matches(r'^[-._a-zA-Z0-9]+$')
                                  message: must be a Secret key such as password
                            key:
                              description: "The private key. Default: tls.key or user.key."
                              type: string
                              maxLength: 253
                              x-kubernetes-validations:
                                - rule: self.matches(r'^[-._a-zA-Z0-9]+$')
                                  message: must be a Secret key such as password
                          required:
                            - name
                          x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-preserve-unknown-fields: true
                    sasl:
                      description: Log in with SASL.
                      type: object
                      properties:
                        mechanism:
                          type: string
                          enum:
                            - PLAIN
                            - SCRAM-SHA-256
                            - SCRAM-SHA-512
                          description: The SASL mechanism.
                        username:
                          type: string
                          minLength: 1
                          maxLength: 256
                          description: The Kafka user.
                        passwordSecretRef:
                          type: object
                          properties:
                            name:
                              type: string
                              maxLength: 253
                              description: A Secret in the pipeline's namespace.
                              x-kubernetes-validations:
                                - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                  message: must be a Kubernetes name such as kafka-user
                            key:
                              default: password
                              description: The key in that Secret.
                              type: string
                              maxLength: 253
                              x-kubernetes-validations:
                                - rule: self.matches(r'^[-._a-zA-Z0-9]+$')
                                  message: must be a Secret key such as password
                          required:
                            - name
                          description: That user's password.
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                        - mechanism
                        - username
                        - passwordSecretRef
                      x-kubernetes-preserve-unknown-fields: true
                    manage:
                      description: What the operator may change in Kafka.
                      default: {}
                      type: object
                      properties:
                        partitions:
                          default: Apply
                          description: Recommend reports the topics and partitions needed and leaves the change to another team.
                          type: string
                          enum:
                            - Apply
                            - Recommend
                        config:
                          default: Apply
                          description: Recommend reports the topic settings needed and leaves the change to another team.
                          type: string
                          enum:
                            - Apply
                            - Recommend
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                    - bootstrapServers
                  description: The Kafka cluster.
                  x-kubernetes-preserve-unknown-fields: true
                topics:
                  description: The topics to read.
                  maxItems: 10000
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        description: One topic, created when missing. A name beats a pattern.
                        type: string
                        maxLength: 249
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[a-zA-Z0-9._-]+$')
                            message: 'must be a topic name such as orders: letters, digits, ".", "_" and "-"'
                      pattern:
                        description: RE2, matched against whole names, never internal ones. The first wins.
                        type: string
                        minLength: 1
                        maxLength: 512
                      exclude:
                        description: Names, or RE2 expressions, that the pattern leaves out.
                        maxItems: 100
                        type: array
                        items:
                          type: string
                          minLength: 1
                          maxLength: 512
                      ordering:
                        type: string
                        enum:
                          - None
                          - Key
                        description: "Key: records of one key must stay in order, so partitions stay too."
                      rate:
                        description: The expected rate, a floor under the measured one. For a pattern, its topics' total.
                        type: string
                        maxLength: 24
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[0-9]+(\.[0-9]+)?[kMG]?/(s|min|h|d)$')
                            message: must be a rate such as 500/s, 10k/s or 1M/min
                      partitions:
                        description: Bounds on the partitions of each topic; min = max pins the count.
                        type: object
                        properties:
                          min:
                            description: The least partitions. Raising it grows a topic whatever its ordering.
                            type: integer
                            minimum: 1
                            maximum: 10000
                          max:
                            description: "The most partitions. Default: 48, or min if that is higher."
                            type: integer
                            minimum: 1
                            maximum: 10000
                          allowOtherReaders:
                            description: Grow although other groups read the topic. One set to latest loses the first records of a partition.
                            type: boolean
                        x-kubernetes-validations:
                          - rule: "!has(self.min) || !has(self.max) || self.min <= self.max"
                            message: "min must not be above max: lower min or raise max"
                        x-kubernetes-preserve-unknown-fields: true
                      replicationFactor:
                        description: "Used on creation. Default: the broker's."
                        type: integer
                        minimum: 1
                        maximum: 32
                      config:
                        description: Topic settings. Those not given here stay as they are.
                        type: object
                        additionalProperties:
                          type: string
                          maxLength: 1024
                      allowDataRemoval:
                        description: Apply settings in config that erase stored records.
                        type: boolean
                      group:
                        description: "The group that reads it; main is the shared one. Default: chosen by rate."
                        type: string
                        maxLength: 249
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[a-zA-Z0-9._-]+$')
                            message: 'must be a group name such as orders: letters, digits, ".", "_" and "-"'
                      maxSilence:
                        description: No new record for this long is a finding.
                        type: string
                        maxLength: 24
                        x-kubernetes-validations:
                          - rule: self.matches(r'^([0-9]+(\.[0-9]+)?[smhd])+$')
                            message: must be a duration such as 30s, 5m, 1h30m or 7d
                      format:
                        description: "CanalFlat: rows from a Canal run elsewhere, indexed by key."
                        type: string
                        enum:
                          - CanalFlat
                    required:
                      - ordering
                    x-kubernetes-validations:
                      - rule: has(self.name) != has(self.pattern)
                        message: "give either name or pattern, such as name: orders"
                      - rule: "!has(self.exclude) || has(self.pattern)"
                        message: exclude goes with pattern, not with name
                      - rule: "!has(self.format) || self.ordering == 'Key'"
                        message: "format CanalFlat needs ordering: Key"
                    x-kubernetes-preserve-unknown-fields: true
                maxMessageSize:
                  description: The largest record, applied to consumers, topics and Canal. With Canal the default is 10Mi.
                  type: string
                  maxLength: 24
                  x-kubernetes-validations:
                    - rule: self.matches(r'^[0-9]+(\.[0-9]+)?(k|M|G|Ki|Mi|Gi|Ti)?$')
                      message: must be a size such as 512Ki, 10Mi or "1048576"
                capacity:
                  description: What threads and pods can do, and how much lag is acceptable.
                  default: {}
                  type: object
                  properties:
                    threadRate:
                      description: "What one consumer thread can read. Default: learned."
                      type: string
                      maxLength: 24
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[0-9]+(\.[0-9]+)?[kMG]?/(s|min|h|d)$')
                          message: must be a rate such as 500/s, 10k/s or 1M/min
                    podRate:
                      description: "What one pod can process. Default: learned."
                      type: string
                      maxLength: 24
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[0-9]+(\.[0-9]+)?[kMG]?/(s|min|h|d)$')
                          message: must be a rate such as 500/s, 10k/s or 1M/min
                    targetUtilizationPercent:
                      default: 90
                      type: integer
                      minimum: 10
                      maximum: 100
                      description: How busy threads and pods are planned to be.
                    maxLag:
                      default: 5m
                      description: The greatest age wanted of the oldest unread record.
                      type: string
                      maxLength: 24
                      x-kubernetes-validations:
                        - rule: self.matches(r'^([0-9]+(\.[0-9]+)?[smhd])+$')
                          message: must be a duration such as 30s, 5m, 1h30m or 7d
                    catchUpWithin:
                      default: 30m
                      description: How soon a backlog should be gone.
                      type: string
                      maxLength: 24
                      x-kubernetes-validations:
                        - rule: self.matches(r'^([0-9]+(\.[0-9]+)?[smhd])+$')
                          message: must be a duration such as 30s, 5m, 1h30m or 7d
                    maxPods:
                      description: The most pods of all groups together.
                      type: integer
                      minimum: 1
                      maximum: 10000
                    peaks:
                      description: Traffic that is known in advance.
                      maxItems: 64
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            minLength: 1
                            maxLength: 63
                            description: Shown in Events and status.
                          start:
                            description: "A one-off start, with its offset: 2027-01-02T00:00:00+08:00."
                            type: string
                            maxLength: 40
                            x-kubernetes-validations:
                              - rule: self.matches('^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]+(Z|[-+][0-9:]+)$')
                                message: must be a time with its offset, such as "2027-01-02T00:00:00+08:00"
                          schedule:
                            description: A recurring start, as five cron fields.
                            type: string
                            maxLength: 128
                            x-kubernetes-validations:
                              - rule: self.matches(r'^\s*(\S+\s+){4}\S+\s*$')
                                message: must be five cron fields that name a time which comes, such as "30 11 * * *"
                          timeZone:
                            description: "The IANA time zone of schedule. Default: UTC."
                            type: string
                            maxLength: 64
                          duration:
                            description: How long it lasts.
                            type: string
                            maxLength: 24
                            x-kubernetes-validations:
                              - rule: self.matches(r'^([0-9]+(\.[0-9]+)?[smhd])+$')
                                message: must be a duration such as 30s, 5m, 1h30m or 7d
                          percent:
                            type: integer
                            minimum: 101
                            maximum: 10000
                            description: Traffic as a percentage of the rate before it; 200 is double.
                          lead:
                            description: How long before the start the pods are added.
                            default: 15m
                            type: string
                            maxLength: 24
                            x-kubernetes-validations:
                              - rule: self.matches(r'^([0-9]+(\.[0-9]+)?[smhd])+$')
                                message: must be a duration such as 30s, 5m, 1h30m or 7d
                        required:
                          - name
                          - duration
                          - percent
                        x-kubernetes-validations:
                          - rule: has(self.start) != has(self.schedule)
                            message: 'give either start or schedule, such as start: "2027-01-02T00:00:00+08:00"'
                          - rule: "!has(self.timeZone) || has(self.schedule)"
                            message: timeZone goes with schedule; a start gives its own offset
                        x-kubernetes-preserve-unknown-fields: true
                  x-kubernetes-preserve-unknown-fields: true
                logstash:
                  type: object
                  properties:
                    groupId:
                      type: string
                      minLength: 1
                      maxLength: 200
                      x-kubernetes-validations:
                        - rule: self == oldSelf
                          message: "cannot change, since the offsets are stored under it: restore it"
                        - rule: "!self.contains('.sp.') && !self.endsWith('.sp')"
                          message: 'cannot contain ".sp.", which marks the groups split from it: use an id such as logstash'
                      description: The consumer group of main; split groups are <groupId>.sp.<group>. Immutable.
                    startFrom:
                      description: "Where to begin when no offset is stored: Earliest, Latest (the end of each topic when the operator first sees the pipeline) or a time."
                      type: string
                      maxLength: 40
                      x-kubernetes-validations:
                        - rule: self.matches('^(Earliest|Latest|[0-9]{4}-[0-9]{2}-[0-9]{2}T.+)$')
                          message: must be Earliest, Latest or a time such as 2027-01-02T00:00:00Z
                    image:
                      default: docker.elastic.co/logstash/logstash:8.19.20
                      description: An image of Logstash 8.19 or 9.
                      type: string
                      minLength: 1
                      maxLength: 512
                    replicas:
                      description: Bounds on the pods of each group.
                      type: object
                      properties:
                        min:
                          description: "The least pods. Default: 1."
                          type: integer
                          minimum: 1
                          maximum: 1000
                        max:
                          description: "The most pods. Default: 12, or min if that is higher."
                          type: integer
                          minimum: 1
                          maximum: 1000
                      x-kubernetes-validations:
                        - rule: "!has(self.min) || !has(self.max) || self.min <= self.max"
                          message: "min must not be above max: lower min or raise max"
                      x-kubernetes-preserve-unknown-fields: true
                    maxThreadsPerPod:
                      default: 48
                      type: integer
                      minimum: 1
                      maximum: 256
                      description: The most consumer threads in one pod.
                    threadsPerPod:
                      description: Fixes consumer_threads, so that a resize needs no rollout.
                      type: integer
                      minimum: 1
                      maximum: 256
                    codec:
                      default: json
                      description: The kafka input's codec, with any options.
                      type: string
                      maxLength: 1310720
                    filter:
                      description: The inside of a filter block.
                      type: string
                      maxLength: 1310720
                    output:
                      description: The inside of an output block, in place of or beside elasticsearch.
                      type: string
                      maxLength: 1310720
                    settings:
                      description: Entries of logstash.yml, such as pipeline.batch.size.
                      type: object
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                    podTemplate:
                      type: object
                      description: "A Pod template, merged over ours: maps by key; containers, env and volumes by name; mounts by path."
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                    - groupId
                  description: The consumers.
                  x-kubernetes-preserve-unknown-fields: true
                groups:
                  description: Overrides by group.
                  maxItems: 100
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        maxLength: 249
                        description: main, a group given under topics, or a topic that gets a group of its own.
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[a-zA-Z0-9._-]+$')
                            message: 'must be a group name such as orders: letters, digits, ".", "_" and "-"'
                      replicas:
                        description: Bounds on this group's pods.
                        type: object
                        properties:
                          min:
                            description: "The least pods. Default: 1."
                            type: integer
                            minimum: 1
                            maximum: 1000
                          max:
                            description: "The most pods. Default: 12, or min if that is higher."
                            type: integer
                            minimum: 1
                            maximum: 1000
                        x-kubernetes-validations:
                          - rule: "!has(self.min) || !has(self.max) || self.min <= self.max"
                            message: "min must not be above max: lower min or raise max"
                        x-kubernetes-preserve-unknown-fields: true
                      maxThreadsPerPod:
                        type: integer
                        minimum: 1
                        maximum: 256
                        description: The most consumer threads in one pod.
                      threadsPerPod:
                        description: Fixes consumer_threads, so that a resize needs no rollout.
                        type: integer
                        minimum: 1
                        maximum: 256
                      capacity:
                        description: This group's capacity.
                        type: object
                        properties:
                          threadRate:
                            description: "What one consumer thread can read. Default: learned."
                            type: string
                            maxLength: 24
                            x-kubernetes-validations:
                              - rule: self.matches(r'^[0-9]+(\.[0-9]+)?[kMG]?/(s|min|h|d)$')
                                message: must be a rate such as 500/s, 10k/s or 1M/min
                          podRate:
                            description: "What one pod can process. Default: learned."
                            type: string
                            maxLength: 24
                            x-kubernetes-validations:
                              - rule: self.matches(r'^[0-9]+(\.[0-9]+)?[kMG]?/(s|min|h|d)$')
                                message: must be a rate such as 500/s, 10k/s or 1M/min
                          targetUtilizationPercent:
                            type: integer
                            minimum: 10
                            maximum: 100
                            description: How busy threads and pods are planned to be.
                          maxLag:
                            description: The greatest age wanted of the oldest unread record.
                            type: string
                            maxLength: 24
                            x-kubernetes-validations:
                              - rule: self.matches(r'^([0-9]+(\.[0-9]+)?[smhd])+$')
                                message: must be a duration such as 30s, 5m, 1h30m or 7d
                          catchUpWithin:
                            description: How soon a backlog should be gone.
                            type: string
                            maxLength: 24
                            x-kubernetes-validations:
                              - rule: self.matches(r'^([0-9]+(\.[0-9]+)?[smhd])+$')
                                message: must be a duration such as 30s, 5m, 1h30m or 7d
                        x-kubernetes-preserve-unknown-fields: true
                      scaleTargetRef:
                        description: Size your own Deployment, through replicas and three SYNCPIPELINE_ variables, instead of ours.
                        type: object
                        properties:
                          apiVersion:
                            default: apps/v1
                            description: The workload's API version.
                            type: string
                            enum:
                              - apps/v1
                          kind:
                            default: Deployment
                            description: The workload's kind.
                            type: string
                            enum:
                              - Deployment
                          name:
                            type: string
                            maxLength: 253
                            description: A Deployment in the pipeline's namespace.
                            x-kubernetes-validations:
                              - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                message: must be a Kubernetes name such as kafka-user
                          container:
                            description: "Its Logstash container. Default: the only one, or logstash."
                            type: string
                            maxLength: 253
                            x-kubernetes-validations:
                              - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                message: must be a Kubernetes name such as kafka-user
                        required:
                          - name
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                      - name
                    x-kubernetes-preserve-unknown-fields: true
                elasticsearch:
                  description: Where the records go.
                  type: object
                  properties:
                    hosts:
                      minItems: 1
                      maxItems: 32
                      type: array
                      items:
                        type: string
                        maxLength: 512
                        x-kubernetes-validations:
                          - rule: self.matches(r'^https?:\/\/([a-zA-Z0-9._-]+|\[[0-9a-fA-F:.]+\])(:[0-9]{1,5})?(\/[a-zA-Z0-9._~/-]*)?$')
                            message: must be a URL with no password in it, such as https://elasticsearch:9200
                      description: URLs of Elasticsearch.
                    username:
                      description: The user that writes.
                      type: string
                      minLength: 1
                      maxLength: 256
                    passwordSecretRef:
                      description: That user's password.
                      type: object
                      properties:
                        name:
                          type: string
                          maxLength: 253
                          description: A Secret in the pipeline's namespace.
                          x-kubernetes-validations:
                            - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be a Kubernetes name such as kafka-user
                        key:
                          default: password
                          description: The key in that Secret.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches(r'^[-._a-zA-Z0-9]+$')
                              message: must be a Secret key such as password
                      required:
                        - name
                      x-kubernetes-preserve-unknown-fields: true
                    apiKeySecretRef:
                      description: An API key, as id:key, in place of a user.
                      type: object
                      properties:
                        name:
                          type: string
                          maxLength: 253
                          description: A Secret in the pipeline's namespace.
                          x-kubernetes-validations:
                            - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be a Kubernetes name such as kafka-user
                        key:
                          default: api-key
                          description: The key in that Secret.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches(r'^[-._a-zA-Z0-9]+$')
                              message: must be a Secret key such as password
                      required:
                        - name
                      x-kubernetes-preserve-unknown-fields: true
                    caSecretRef:
                      description: "Its CA, as PEM. Default: the system's roots."
                      type: object
                      properties:
                        name:
                          type: string
                          maxLength: 253
                          description: A Secret in the pipeline's namespace.
                          x-kubernetes-validations:
                            - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be a Kubernetes name such as kafka-user
                        key:
                          default: ca.crt
                          description: The key in that Secret.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches(r'^[-._a-zA-Z0-9]+$')
                              message: must be a Secret key such as password
                      required:
                        - name
                      x-kubernetes-preserve-unknown-fields: true
                    index:
                      description: "The index. Default: the topic in lower case, then -%{+YYYY-MM-dd}."
                      type: string
                      minLength: 1
                      maxLength: 255
                    dataStream:
                      description: A data stream to write to, as type-dataset-namespace.
                      type: string
                      maxLength: 255
                      x-kubernetes-validations:
                        - rule: self.matches(r'^(logs|metrics|synthetics|traces)-[a-z0-9_.]{1,100}-[a-z0-9_.-]{1,100}$')
                          message: must be type-dataset-namespace in lower case, such as logs-shop-default
                    documentId:
                      default: Auto
                      description: "Auto (or Record): made from the Kafka record, so that reading it again adds no copy. None: Elasticsearch's own. Or a format, such as %{order_id}."
                      type: string
                      minLength: 1
                      maxLength: 512
                    rejected:
                      description: Documents that Elasticsearch refuses.
                      type: object
                      properties:
                        index:
                          description: "Where they are kept. Default: syncpipeline-rejected-<namespace>.<name>_%{+YYYY-MM-dd}."
                          type: string
                          maxLength: 200
                          x-kubernetes-validations:
                            - rule: self.matches(r'^[a-z0-9][a-z0-9._-]*(%[{][+][YyMdw._-]+[}])?$')
                              message: must be a name in lower case, which may end in a date, such as rejected-shop-%{+YYYY-MM-dd}
                        drop:
                          description: Count them, and keep none.
                          type: boolean
                      x-kubernetes-preserve-unknown-fields: true
                    lifecycle:
                      description: An ILM policy for this pipeline's indices.
                      type: object
                      properties:
                        warmAfter:
                          description: The age at which an index moves to warm nodes.
                          type: string
                          maxLength: 24
                          x-kubernetes-validations:
                            - rule: self.matches(r'^([0-9]+(\.[0-9]+)?[smhd])+$')
                              message: must be a duration such as 30s, 5m, 1h30m or 7d
                        warmNodeAttributes:
                          description: "Finds the warm nodes by attribute, such as box_type: warm. Default: the data_warm tier."
                          type: object
                          additionalProperties:
                            type: string
                            maxLength: 128
                            pattern: ^[\w.*,-]+$
                        deleteAfter:
                          description: The age at which an index is deleted.
                          type: string
                          maxLength: 24
                          x-kubernetes-validations:
                            - rule: self.matches(r'^([0-9]+(\.[0-9]+)?[smhd])+$')
                              message: must be a duration such as 30s, 5m, 1h30m or 7d
                        applyToExisting:
                          description: Attach the policy to existing indices too.
                          type: boolean
                        allowDataRemoval:
                          description: Attach or shorten the policy even where it would delete indices at once.
                          type: boolean
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                    - hosts
                  x-kubernetes-validations:
                    - rule: has(self.username) == has(self.passwordSecretRef) && !(has(self.username) && has(self.apiKeySecretRef))
                      message: give username with passwordSecretRef, or apiKeySecretRef, or neither
                    - rule: "!(has(self.index) && has(self.dataStream))"
                      message: give either index or dataStream
                    - rule: "!(has(self.dataStream) && has(self.lifecycle))"
                      message: "a data stream's own template sets its lifecycle: remove lifecycle, or use index"
                  x-kubernetes-preserve-unknown-fields: true
                canal:
                  description: Rows from MySQL, through Canal.
                  type: object
                  properties:
                    mysql:
                      description: The database.
                      type: object
                      properties:
                        address:
                          type: string
                          maxLength: 260
                          description: The server whose binlog is read, as host:port.
                          x-kubernetes-validations:
                            - rule: self.matches(r'^([a-zA-Z0-9._-]+|\[[0-9a-fA-F:.]+\]):[0-9]{1,5}$')
                              message: must be one host and port, such as kafka:9092
                        username:
                          type: string
                          minLength: 1
                          maxLength: 128
                          description: A user with SELECT, REPLICATION SLAVE and REPLICATION CLIENT.
                        passwordSecretRef:
                          type: object
                          properties:
                            name:
                              type: string
                              maxLength: 253
                              description: A Secret in the pipeline's namespace.
                              x-kubernetes-validations:
                                - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                  message: must be a Kubernetes name such as kafka-user
                            key:
                              default: password
                              description: The key in that Secret.
                              type: string
                              maxLength: 253
                              x-kubernetes-validations:
                                - rule: self.matches(r'^[-._a-zA-Z0-9]+$')
                                  message: must be a Secret key such as password
                          required:
                            - name
                          description: That user's password.
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                        - address
                        - username
                        - passwordSecretRef
                      x-kubernetes-preserve-unknown-fields: true
                    tables:
                      description: The tables to follow, and their topics.
                      minItems: 1
                      maxItems: 500
                      type: array
                      items:
                        type: object
                        properties:
                          match:
                            type: string
                            minLength: 1
                            maxLength: 512
                            description: A regular expression for the whole of database.table, blind to case. The first that matches wins.
                          topic:
                            type: string
                            maxLength: 249
                            description: The topic for its rows, created when missing. An entry of that name under topics tunes it.
                            x-kubernetes-validations:
                              - rule: self.matches(r'^[a-zA-Z0-9._-]+$')
                                message: 'must be a topic name such as orders: letters, digits, ".", "_" and "-"'
                          excludeColumns:
                            description: Columns that never leave Canal. Never list a column of the primary key.
                            maxItems: 4096
                            type: array
                            items:
                              type: string
                              minLength: 1
                              maxLength: 64
                        required:
                          - match
                          - topic
                        x-kubernetes-preserve-unknown-fields: true
                    settings:
                      description: Tuning keys of canal.properties, such as kafka.linger.ms.
                      type: object
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                    image:
                      description: "Default: canal/canal-server:v1.1.8."
                      type: string
                      minLength: 1
                      maxLength: 512
                    heap:
                      description: "Canal's Java heap, which bounds maxMessageSize. Default: 1Gi."
                      type: string
                      maxLength: 24
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[0-9]+(\.[0-9]+)?(k|M|G|Ki|Mi|Gi|Ti)?$')
                          message: must be a size such as 512Ki, 10Mi or "1048576"
                    podTemplate:
                      type: object
                      description: "A Pod template, merged over ours: maps by key; containers, env and volumes by name; mounts by path."
                      x-kubernetes-preserve-unknown-fields: true
                    storage:
                      description: The volume for the cursor and the schema history, as it is created. It outlives the pipeline.
                      type: object
                      properties:
                        className:
                          description: "Default: the cluster's."
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be a Kubernetes name such as kafka-user
                        size:
                          description: "Default: 1Gi."
                          type: string
                          maxLength: 24
                          x-kubernetes-validations:
                            - rule: self.matches(r'^[0-9]+(\.[0-9]+)?(k|M|G|Ki|Mi|Gi|Ti)?$')
                              message: must be a size such as 512Ki, 10Mi or "1048576"
                      x-kubernetes-preserve-unknown-fields: true
                    startFrom:
                      description: "Where to begin with no stored position: Latest, file:offset or a time. A value is used once."
                      type: string
                      maxLength: 300
                    external:
                      description: A Canal that someone else runs. It is diagnosed and never changed.
                      type: object
                      properties:
                        metricsUrl:
                          type: string
                          maxLength: 512
                          description: Its Prometheus endpoint.
                          x-kubernetes-validations:
                            - rule: self.matches(r'^https?:\/\/([a-zA-Z0-9._-]+|\[[0-9a-fA-F:.]+\])(:[0-9]{1,5})?(\/[a-zA-Z0-9._~/-]*)?$')
                              message: must be a URL with no password in it, such as http://canal:11112/metrics
                        destination:
                          type: string
                          minLength: 1
                          maxLength: 253
                          description: The instance, as in canal.destinations.
                        podSelector:
                          description: Labels of its pod in the pipeline's namespace, whose log explains a stall.
                          type: object
                          additionalProperties:
                            type: string
                            pattern: ^[\w.-]{0,63}$
                      required:
                        - metricsUrl
                        - destination
                      x-kubernetes-preserve-unknown-fields: true
                  x-kubernetes-validations:
                    - rule: "has(self.external) ? !has(self.mysql) && !has(self.tables) : has(self.mysql) && has(self.tables)"
                      message: give mysql and tables to have Canal run, or external alone to watch one that runs elsewhere
                  x-kubernetes-preserve-unknown-fields: true
              required:
                - kafka
                - logstash
              x-kubernetes-validations:
                - rule: has(self.elasticsearch) || has(self.logstash.output) || has(self.groups)
                  message: give elasticsearch or logstash.output, or the records would be read and dropped
              x-kubernetes-preserve-unknown-fields: true
            status:
              description: The pipeline as last seen.
              type: object
              properties:
                observedGeneration:
                  default: -1
                  description: The generation that this status describes.
                  type: integer
                conditions:
                  description: "Ready, Reconciling and Stalled: whether the spec is in force. Settled: no step is pending. KeepingUp: lag. Intact: no loss awaits acknowledgement. Conflict: someone else manages a part."
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                      reason:
                        type: string
                      message:
                        type: string
                      observedGeneration:
                        type: integer
                      lastTransitionTime:
                        type: string
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                bottleneck:
                  description: What limits the pipeline now.
                  type: object
                  properties:
                    stage:
                      type: string
                      enum:
                        - Source
                        - Partitions
                        - Skew
                        - StuckPartition
                        - Members
                        - Logstash
                        - Elasticsearch
                        - None
                        - Unknown
                      description: The slow stage.
                    reason:
                      description: A fixed word for the cause, where a stage has several.
                      type: string
                    message:
                      type: string
                      description: The evidence and the next step.
                  required:
                    - stage
                    - message
                summary:
                  description: The columns of kubectl get.
                  type: object
                  properties:
                    groups:
                      type: integer
                    pods:
                      type: string
                    in:
                      description: Records arriving.
                      type: string
                    out:
                      description: Records committed; or, while some are rejected or dropped, the rate of each outcome.
                      type: string
                    lost:
                      description: Lost records that nobody has acknowledged.
                      type: integer
                    lag:
                      description: Unread records.
                      type: string
                  required:
                    - groups
                    - pods
                groups:
                  description: The consumer groups.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                      groupId:
                        type: string
                        description: Its consumer group in Kafka.
                      topics:
                        type: array
                        items:
                          type: string
                        description: Its first 30 topics.
                      topicCount:
                        type: integer
                      partitions:
                        type: integer
                        description: Partitions of its widest topic.
                      replicas:
                        type: integer
                        description: Pods planned.
                      threadsPerPod:
                        type: integer
                        description: consumer_threads planned.
                      members:
                        description: Members that Kafka shows.
                        type: integer
                      produceRate:
                        description: Records arriving, as measured.
                        type: string
                      consumeRate:
                        description: Records committed, as measured.
                        type: string
                      indexedRate:
                        description: Documents that Elasticsearch took, as its pods count them.
                        type: string
                      rejectedRate:
                        description: Documents that Elasticsearch refused.
                        type: string
                      droppedRate:
                        description: Events that logstash.filter dropped.
                        type: string
                      threadRate:
                        description: What one thread can read, and whether that is assumed, declared or learned.
                        type: string
                      podRate:
                        description: What one pod can process, likewise.
                        type: string
                      lag:
                        description: Unread records, rounded.
                        type: integer
                      lagSeconds:
                        description: The age of the oldest unread record.
                        type: integer
                      drainSeconds:
                        description: Time until the lag is gone at the present rates; absent if it is not falling.
                        type: integer
                      reason:
                        type: string
                        description: Why it has this size.
                    required:
                      - name
                      - groupId
                      - topics
                      - topicCount
                      - partitions
                      - replicas
                      - threadsPerPod
                      - reason
                pending:
                  description: Steps not yet taken, each with what it waits for.
                  type: array
                  items:
                    type: object
                    properties:
                      step:
                        type: string
                      waitingFor:
                        type: string
                    required:
                      - step
                      - waitingFor
                findings:
                  description: What needs attention, the gravest first.
                  type: array
                  items:
                    type: object
                    properties:
                      code:
                        type: string
                        description: A fixed word, explained in the troubleshooting page.
                      severity:
                        type: string
                        enum:
                          - error
                          - warning
                          - info
                      message:
                        type: string
                        description: The figures, and what to do.
                    required:
                      - code
                      - severity
                      - message
                losses:
                  description: Up to 50 losses, until the annotation syncpipeline.dev/losses-seen acknowledges them.
                  type: array
                  items:
                    type: object
                    properties:
                      what:
                        type: string
                        enum:
                          - Erased
                          - Cut
                        description: "Erased: Kafka removed the records unread. Cut: a refused document was too large to keep whole."
                      when:
                        type: string
                        description: When it was noticed.
                      topic:
                        type: string
                      partition:
                        type: integer
                      offsets:
                        type: object
                        properties:
                          first:
                            type: integer
                          last:
                            type: integer
                        required:
                          - first
                          - last
                      count:
                        type: integer
                        description: "Records lost, at most: the markers of transactions have offsets too."
                    required:
                      - what
                      - when
                      - topic
                      - partition
                      - offsets
                      - count
                acknowledgedLosses:
                  description: Acknowledged losses that Kafka still shows, and that would otherwise be reported again.
                  type: array
                  items:
                    type: object
                    properties:
                      what:
                        type: string
                        enum:
                          - Erased
                          - Cut
                        description: "Erased: Kafka removed the records unread. Cut: a refused document was too large to keep whole."
                      when:
                        type: string
                        description: When it was noticed.
                      topic:
                        type: string
                      partition:
                        type: integer
                      offsets:
                        type: object
                        properties:
                          first:
                            type: integer
                          last:
                            type: integer
                        required:
                          - first
                          - last
                      count:
                        type: integer
                        description: "Records lost, at most: the markers of transactions have offsets too."
                    required:
                      - what
                      - when
                      - topic
                      - partition
                      - offsets
                      - count
                rejected:
                  description: Documents that Elasticsearch refused, while there are any.
                  type: object
                  properties:
                    index:
                      type: string
                      description: The pattern of the indices that keep them.
                    kept:
                      type: integer
                      description: Documents in those indices.
                    failureStore:
                      description: Documents in the failure stores of the pipeline's data streams.
                      type: integer
                  required:
                    - index
                    - kept
                firstSeenOffsets:
                  description: "Until the first start, the end offsets that startFrom: Latest stands for."
                  type: string
                canal:
                  description: Canal's figures.
                  type: object
                  properties:
                    delaySeconds:
                      description: How far Canal is behind MySQL.
                      type: number
                    transactionsPerSecond:
                      description: Transactions read from the binlog.
                      type: number
                    putRowsPerSecond:
                      description: Rows parsed into its buffer.
                      type: number
                    getRowsPerSecond:
                      description: Rows taken to be sent, retries included.
                      type: number
                    ackRowsPerSecond:
                      description: Rows that Kafka acknowledged.
                      type: number
                    dumpBlockingPercent:
                      description: Time that reading the binlog waited for the parser.
                      type: number
                    sinkBlockingPercent:
                      description: Time that the parser waited for room in the buffer, and so for Kafka.
                      type: number
                    position:
                      description: The last binlog position known to have reached Kafka, as file:offset.
                      type: string
                    maxMessageSize:
                      description: The largest record that the running Canal sends, in bytes.
                      type: integer
                lifecycle:
                  description: Which indices have the lifecycle policy.
                  type: object
                  properties:
                    policy:
                      type: string
                      description: The name of the ILM policy, and of the index template.
                    attached:
                      type: integer
                      description: The pipeline's indices that have the policy.
                    attachedExisting:
                      type: integer
                      description: Those of them that are older than the policy.
                    heldBack:
                      type: integer
                      description: The pipeline's indices that do not have it.
                    heldBackIndices:
                      description: The first 10, each as WouldBeDeleted, Blocked, OtherPolicy or Existing.
                      type: array
                      items:
                        type: object
                        properties:
                          index:
                            type: string
                          reason:
                            type: string
                        required:
                          - index
                          - reason
                  required:
                    - policy
                    - attached
                    - attachedExisting
                    - heldBack
                clusterId:
                  description: The Kafka cluster that the offsets belong to.
                  type: string
                producerMaxMessageBytes:
                  description: The size limit for other producers, such as Filebeat's max_message_bytes.
                  type: integer
              default: {}
