# Written by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pgclusters.howdah.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: howdah.dev
  scope: Namespaced
  names:
    kind: PgCluster
    plural: pgclusters
    singular: pgcluster
    shortNames:
    - pgc
    categories:
    - howdah
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
      scale:
        specReplicasPath: .spec.instances
        statusReplicasPath: .status.instances
        labelSelectorPath: .status.selector
    additionalPrinterColumns:
    - name: Instances
      type: integer
      jsonPath: .spec.instances
    - name: Ready
      type: integer
      jsonPath: .status.readyInstances
    - name: Primary
      type: string
      jsonPath: .status.primary
    - name: Version
      type: integer
      jsonPath: .status.postgresVersion
    - name: Protected
      type: string
      jsonPath: .status.conditions[?(@.type=="Protected")].status
    - name: Status
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Durability
      type: string
      jsonPath: .status.durability
      priority: 1
    - name: Backed up
      type: string
      jsonPath: .status.conditions[?(@.type=="BackedUp")].status
      priority: 1
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    schema:
      openAPIV3Schema:
        type: object
        description: A highly available PostgreSQL cluster. Deleting it keeps its data, and applying it again adopts that.
        required:
        - spec
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
            properties:
              name:
                type: string
          spec:
            description: What is asked for.
            type: object
            properties:
              instances:
                type: integer
                minimum: 1
                maximum: 9
                description: "How many members: one primary, and the rest standbys."
              postgres:
                type: object
                properties:
                  version:
                    type: integer
                    minimum: 13
                    x-kubernetes-validations:
                    - rule: self <= 28
                      message: must be a major version of PostgreSQL, such as 18
                    description: The major version. A higher one, and the image beside it, wait for a `majorUpgrade`.
                  image:
                    description: Any image with PostgreSQL of that version. By default the operator's image for it, pinned when the cluster is created.
                    type: string
                    maxLength: 512
                    pattern: ^\S+$
                  extensions:
                    description: Extensions from images of their own. Each is tried in a pod of its own before any member stops for it.
                    maxItems: 32
                    type: array
                    items:
                      type: object
                      properties:
                        name:
                          type: string
                          maxLength: 63
                          pattern: ^[a-z0-9][a-z0-9_-]*$
                          description: A name for the entry, usually the extension's.
                        image:
                          type: string
                          maxLength: 512
                          pattern: ^\S+$
                          description: An image with `/lib` and `/share/extension`. `{major}` in its name stands for `postgres.version`.
                        preload:
                          description: The libraries to preload, in order. By default those of the image that say that they need it.
                          maxItems: 8
                          type: array
                          items:
                            type: string
                            maxLength: 63
                            pattern: ^[A-Za-z0-9_][A-Za-z0-9_.-]*$
                      required:
                      - name
                      - image
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys:
                    - name
                  parameters:
                    description: "Settings for `postgresql.conf`, each a string, a number or a boolean: at most 1000, of 32 KiB each and 128 KiB together. Those that Howdah sets itself are refused."
                    type: object
                    additionalProperties:
                      x-kubernetes-preserve-unknown-fields: true
                  hba:
                    description: Lines for `pg_hba.conf`. They come after Howdah's own rules and before its default.
                    maxItems: 256
                    type: array
                    items:
                      type: string
                      maxLength: 1024
                      x-kubernetes-validations:
                      - rule: "!self.contains('\\n')"
                        message: must be one line; give each rule its own entry
                  hbaFrom:
                    description: A Secret with more lines, for rules that hold a password, as LDAP's do. They come after `hba`, but before a last `host all all all reject`.
                    type: object
                    properties:
                      name:
                        type: string
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        description: Its name, in the cluster's namespace.
                      key:
                        type: string
                        minLength: 1
                        maxLength: 253
                        description: The key in it.
                    required:
                    - name
                    - key
                  initdb:
                    description: How the data is first created. A later change has no effect.
                    default: {}
                    type: object
                    properties:
                      encoding:
                        default: UTF8
                        description: The encoding of the databases.
                        type: string
                        maxLength: 128
                        pattern: ^[A-Za-z0-9][A-Za-z0-9_.@=;-]*$
                      locale:
                        default: C.UTF-8
                        description: The locale of the databases. The image must have it.
                        type: string
                        maxLength: 128
                        pattern: ^[A-Za-z0-9][A-Za-z0-9_.@=;-]*$
                      localeProvider:
                        default: libc
                        description: What sorts text. `icu` needs PostgreSQL 15, and `builtin` 17.
                        type: string
                        enum:
                        - libc
                        - icu
                        - builtin
                      dataChecksums:
                        default: true
                        description: Whether data pages have checksums.
                        type: boolean
                required:
                - version
                description: PostgreSQL itself.
              storage:
                type: object
                properties:
                  size:
                    type: string
                    maxLength: 32
                    x-kubernetes-validations:
                    - rule: isQuantity(self)
                      message: must be a size such as 10Gi or 10G; Kubernetes has no unit GB, GiB or g
                    - rule: "!isQuantity(self) || !quantity(self).isLessThan(quantity('64Mi'))"
                      message: must be at least 64Mi; a bare number means bytes, and m means thousandths
                    description: The size of each member's volume. Raising it grows the volumes; lowering it moves the members to new ones.
                  className:
                    description: The storage class, by default Kubernetes' own default. Changing it moves the members to new volumes.
                    type: string
                    minLength: 1
                    maxLength: 253
                  growTo:
                    description: Lets a volume that is filling up grow automatically, up to this size.
                    type: string
                    maxLength: 32
                    x-kubernetes-validations:
                    - rule: isQuantity(self)
                      message: must be a size such as 10Gi or 10G; Kubernetes has no unit GB, GiB or g
                    - rule: "!isQuantity(self) || !quantity(self).isLessThan(quantity('64Mi'))"
                      message: must be at least 64Mi; a bare number means bytes, and m means thousandths
                  wal:
                    description: A second volume for WAL. Adding or removing it moves the members to new volumes.
                    type: object
                    properties:
                      size:
                        type: string
                        maxLength: 32
                        x-kubernetes-validations:
                        - rule: isQuantity(self)
                          message: must be a size such as 10Gi or 10G; Kubernetes has no unit GB, GiB or g
                        - rule: "!isQuantity(self) || !quantity(self).isLessThan(quantity('64Mi'))"
                          message: must be at least 64Mi; a bare number means bytes, and m means thousandths
                        description: The size of each member's WAL volume.
                      className:
                        description: The storage class of the WAL volumes.
                        type: string
                        minLength: 1
                        maxLength: 253
                    required:
                    - size
                  tablespaces:
                    description: Tablespaces on volumes of their own. Adding one replaces each pod once. Removing one drops nothing.
                    maxItems: 16
                    type: array
                    items:
                      type: object
                      properties:
                        name:
                          type: string
                          maxLength: 40
                          x-kubernetes-validations:
                          - rule: self.matches('^[a-z]([a-z0-9_]*[a-z0-9])?$')
                            message: must be lower-case letters, digits and '_', starting with a letter and not ending with '_'
                          - rule: "!self.startsWith('pg_')"
                            message: must not start with pg_, which PostgreSQL reserves
                          description: The tablespace's name in SQL.
                        size:
                          type: string
                          maxLength: 32
                          x-kubernetes-validations:
                          - rule: isQuantity(self)
                            message: must be a size such as 10Gi or 10G; Kubernetes has no unit GB, GiB or g
                          - rule: "!isQuantity(self) || !quantity(self).isLessThan(quantity('64Mi'))"
                            message: must be at least 64Mi; a bare number means bytes, and m means thousandths
                          description: The size of each member's volume for it. Raising it grows the volumes; lowering it moves the members to new ones.
                        className:
                          description: The storage class, by default Kubernetes' own default. Changing it moves the members to new volumes.
                          type: string
                          minLength: 1
                          maxLength: 253
                        growTo:
                          description: Lets a volume that is filling up grow by itself, up to this size.
                          type: string
                          maxLength: 32
                          x-kubernetes-validations:
                          - rule: isQuantity(self)
                            message: must be a size such as 10Gi or 10G; Kubernetes has no unit GB, GiB or g
                          - rule: "!isQuantity(self) || !quantity(self).isLessThan(quantity('64Mi'))"
                            message: must be at least 64Mi; a bare number means bytes, and m means thousandths
                        owner:
                          description: The role that owns it, by default the owner of the first database.
                          type: string
                          minLength: 1
                          maxLength: 63
                        temporary:
                          description: Puts every role's temporary tables and sort files there, by `temp_tablespaces`.
                          type: boolean
                      required:
                      - name
                      - size
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys:
                    - name
                required:
                - size
                description: The members' volumes. They outlive the PgCluster.
              resources:
                description: CPU and memory of the `postgres` container. Memory parameters follow from it unless they are set.
                type: object
                properties:
                  requests:
                    description: What the container is guaranteed, such as `cpu` and `memory`.
                    type: object
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                      pattern: ^[-+]?[.]?[0-9]
                      x-kubernetes-validations:
                      - rule: "type(self) == int ? self >= 0 : isQuantity(self) && !self.startsWith('-')"
                        message: must be a quantity such as 2, 500m or 4Gi
                    maxProperties: 8
                  limits:
                    x-kubernetes-validations:
                    - rule: "!('memory' in self) || (type(self['memory']) == int ? self['memory'] <= 0 || self['memory'] >= 1048576 : !isQuantity(self['memory']) || !quantity(self['memory']).isGreaterThan(quantity('0')) || !quantity(self['memory']).isLessThan(quantity('1Mi')))"
                      message: memory must be at least 1Mi, as in 512Mi; a bare number means bytes, and m means thousandths
                    description: What the container may use at most.
                    type: object
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                      pattern: ^[-+]?[.]?[0-9]
                      x-kubernetes-validations:
                      - rule: "type(self) == int ? self >= 0 : isQuantity(self) && !self.startsWith('-')"
                        message: must be a quantity such as 2, 500m or 4Gi
                    maxProperties: 8
              durability:
                description: "`Required`: commits wait for a standby (the default from 3 instances). `Preferred`: likewise, but the primary continues alone when none is left (the default below 3). `Async`: commits never wait, and a failover may lose some."
                type: string
                enum:
                - Required
                - Preferred
                - Async
              failover:
                description: How soon a failure is acted on.
                default: {}
                type: object
                properties:
                  detectAfter:
                    default: 3s
                    description: How long the primary may be silent before an election.
                    type: string
                    maxLength: 32
                    x-kubernetes-validations:
                    - rule: self.matches('^([0-9]{1,5}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('1s')
                      message: must be a duration of at least 1s, in ms, s, m or h, such as 90s or 1h30m
                  diskStallAfter:
                    description: How long writes to the primary's volume may stall, while its agent still answers, before an election. The default is 30s, and it is never less than `detectAfter`.
                    type: string
                    maxLength: 32
                    x-kubernetes-validations:
                    - rule: self.matches('^([0-9]{1,5}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('1s')
                      message: must be a duration of at least 1s, in ms, s, m or h, such as 90s or 1h30m
                  replaceAfter:
                    default: 5m
                    description: How long a member may be lost before a new one is built elsewhere.
                    type: string
                    maxLength: 32
                    x-kubernetes-validations:
                    - rule: self.matches('^([0-9]{1,5}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('1s')
                      message: must be a duration of at least 1s, in ms, s, m or h, such as 90s or 1h30m
              placement:
                description: How members are spread.
                default: {}
                type: object
                properties:
                  antiAffinity:
                    default: Preferred
                    description: With `Required`, a member stays unscheduled rather than share a node or zone with another.
                    type: string
                    enum:
                    - Preferred
                    - Required
                  topologyKey:
                    default: kubernetes.io/hostname
                    description: The node label that tells failure domains apart, such as `topology.kubernetes.io/zone`.
                    type: string
                    minLength: 1
                    maxLength: 317
              disruptionBudget:
                default: true
                description: Whether a PodDisruptionBudget paces node drains.
                type: boolean
              updates:
                description: When and how changes that need a restart are rolled out.
                default: {}
                type: object
                properties:
                  policy:
                    default: Automatic
                    description: With `Manual`, a change that needs a restart waits for a PgOperation.
                    type: string
                    enum:
                    - Automatic
                    - Manual
                  method:
                    default: InPlace
                    description: "`Surge` adds a spare member first, so that no fewer are ready than `instances`."
                    type: string
                    enum:
                    - InPlace
                    - Surge
                  windows:
                    description: When automatic restarts may happen. With none, at any time.
                    maxItems: 32
                    type: array
                    items:
                      type: object
                      properties:
                        start:
                          type: string
                          maxLength: 128
                          x-kubernetes-validations:
                          - rule: self.matches('^(@(yearly|annually|monthly|weekly|daily|hourly)|[-0-9A-Za-z*,/?]+( +[-0-9A-Za-z*,/?]+){4})$')
                            message: must be a cron schedule of five fields, minutes first, such as '0 2 * * SUN', or one such as @daily
                          description: When the window opens, as a cron schedule of five fields.
                        duration:
                          type: string
                          maxLength: 32
                          x-kubernetes-validations:
                          - rule: self.matches('^([0-9]{1,5}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('1s')
                            message: must be a duration of at least 1s, in ms, s, m or h, such as 90s or 1h30m
                          description: How long the window stays open.
                        timeZone:
                          default: UTC
                          description: The zone of `start`, such as `Europe/Paris`.
                          type: string
                          minLength: 1
                          maxLength: 64
                      required:
                      - start
                      - duration
              roles:
                description: Roles, each with a password and a Secret. With neither roles nor databases there is the role `app`, which owns the database `app`. Removing an entry drops nothing.
                maxItems: 256
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      minLength: 1
                      maxLength: 63
                      description: The name of the role. `postgres` gives the superuser a password, and so network access.
                    attributes:
                      description: Such as `createdb`, `createrole`, `replication`, `bypassrls`, `superuser` and `noinherit`. With `nologin` it has no password and no Secret.
                      maxItems: 16
                      type: array
                      items:
                        type: string
                        maxLength: 16
                        x-kubernetes-validations:
                        - rule: self.lowerAscii() in ['login', 'nologin', 'inherit', 'noinherit', 'superuser', 'nosuperuser', 'createdb', 'nocreatedb', 'createrole', 'nocreaterole', 'replication', 'noreplication', 'bypassrls', 'nobypassrls']
                          message: must be one of login, inherit, superuser, createdb, createrole, replication, bypassrls, or one of those after no
                    memberOf:
                      description: The roles that it is a member of, such as `pg_monitor`.
                      maxItems: 64
                      type: array
                      items:
                        type: string
                        minLength: 1
                        maxLength: 63
                    secretName:
                      description: The Secret that Howdah creates for the role. By default `<name>-<role>`.
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    passwordFrom:
                      description: A Secret of yours with the role's password, which is followed when it changes. By default one is generated.
                      type: object
                      properties:
                        name:
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          description: Its name, in the cluster's namespace.
                        key:
                          type: string
                          minLength: 1
                          maxLength: 253
                          description: The key in it.
                      required:
                      - name
                      - key
                    poolMode:
                      description: The pool mode of the role's clients, in place of `pooler.mode`.
                      type: string
                      enum:
                      - session
                      - transaction
                    connectionLimit:
                      description: The most sessions that the role may have on each member. -1 is no limit.
                      type: integer
                      minimum: -1
                      maximum: 2147483647
                    validUntil:
                      description: When the role's password stops working.
                      type: string
                      format: date-time
                    parameters:
                      description: Settings for the role's sessions, such as `statement_timeout`.
                      type: object
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                      maxProperties: 64
                    certificate:
                      description: Puts a client certificate in the role's Secret, as `tls.crt` and `tls.key`, for a rule in `postgres.hba`.
                      type: boolean
                    secret:
                      description: Metadata for the role's Secret, and the namespaces that get a copy.
                      type: object
                      properties:
                        labels:
                          description: Labels to add.
                          type: object
                          additionalProperties:
                            type: string
                          maxProperties: 256
                        annotations:
                          description: Annotations to add.
                          type: object
                          additionalProperties:
                            type: string
                          maxProperties: 256
                        namespaces:
                          description: Namespaces that get a copy. Each must agree, by its annotation `howdah.dev/accept-secrets-from`.
                          maxItems: 64
                          type: array
                          items:
                            type: string
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    rotation:
                      description: Changes the role's password with no failed login. The Secret's `username` then changes too.
                      type: object
                      properties:
                        every:
                          description: How often, such as `30d`. Without it, only `rotatePassword` rotates.
                          type: string
                          maxLength: 32
                          x-kubernetes-validations:
                          - rule: self.matches('^([1-9][0-9]{0,3}d|[0-9]{1,5}[smh])([0-9]{1,5}[smh])*$') && (self.contains('d') || duration(self) >= duration('10s'))
                            message: must be a duration of at least 10s, in s, m, h or d, such as 30d or 12h
                        overlap:
                          default: 1h
                          description: How long the former login works after the Secret has the new one.
                          type: string
                          maxLength: 32
                          x-kubernetes-validations:
                          - rule: self.matches('^([1-9][0-9]{0,3}d|[0-9]{1,5}[smh])([0-9]{1,5}[smh])*$') && (self.contains('d') || duration(self) >= duration('10s'))
                            message: must be a duration of at least 10s, in s, m, h or d, such as 30d or 12h
                  required:
                  - name
                  x-kubernetes-validations:
                  - rule: "!(has(self.rotation) && has(self.passwordFrom))"
                    message: cannot have both rotation and passwordFrom, as Howdah changes only passwords that it generates
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - name
              databases:
                description: Databases. Removing an entry drops nothing.
                maxItems: 256
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      minLength: 1
                      maxLength: 63
                      description: The name of the database.
                    owner:
                      description: The role that owns it. By default a role of the same name, with a Secret.
                      type: string
                      minLength: 1
                      maxLength: 63
                    extensions:
                      description: Extensions to install in the database.
                      maxItems: 64
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            minLength: 1
                            maxLength: 63
                            description: The name of the extension. The image must have it.
                          version:
                            description: The version to install or update to.
                            type: string
                            minLength: 1
                            maxLength: 63
                          schema:
                            description: The schema to install it in.
                            type: string
                            minLength: 1
                            maxLength: 63
                        required:
                        - name
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys:
                      - name
                    schemas:
                      description: Schemas to create in the database.
                      maxItems: 64
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            minLength: 1
                            maxLength: 63
                            description: The name of the schema.
                          owner:
                            description: The schema's owner. By default the database's.
                            type: string
                            minLength: 1
                            maxLength: 63
                        required:
                        - name
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys:
                      - name
                    readers:
                      description: Roles that may read every table, also those that are created later.
                      maxItems: 64
                      type: array
                      items:
                        type: string
                        minLength: 1
                        maxLength: 63
                    writers:
                      description: Roles that may also insert, update and delete.
                      maxItems: 64
                      type: array
                      items:
                        type: string
                        minLength: 1
                        maxLength: 63
                    connectionLimit:
                      description: The most sessions that the database may have on each member. -1 is no limit.
                      type: integer
                      minimum: -1
                      maximum: 2147483647
                    parameters:
                      description: Settings for the database's sessions, such as `search_path`. A role's own come first.
                      type: object
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                      maxProperties: 64
                    publications:
                      description: Publications to keep in the database.
                      maxItems: 16
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            minLength: 1
                            maxLength: 63
                            description: The name of the publication.
                          allTables:
                            description: Every table of the database, also those that are created later.
                            type: boolean
                          schemas:
                            description: Schemas with all their tables, from PostgreSQL 15.
                            maxItems: 64
                            type: array
                            items:
                              type: string
                              minLength: 1
                              maxLength: 63
                          tables:
                            description: Tables, each as `schema.table`. With no dot, the schema is `public`.
                            maxItems: 1024
                            type: array
                            items:
                              type: string
                              minLength: 1
                              maxLength: 127
                          publish:
                            description: What is published. By default all four.
                            minItems: 1
                            maxItems: 4
                            type: array
                            items:
                              type: string
                              enum:
                              - insert
                              - update
                              - delete
                              - truncate
                        required:
                        - name
                        x-kubernetes-validations:
                        - rule: (has(self.allTables) && self.allTables) != (has(self.tables) || has(self.schemas))
                          message: must have either allTables, or tables or schemas
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys:
                      - name
                    subscriptions:
                      description: Subscriptions to keep in the database. Their tables must exist, as from `scripts`.
                      maxItems: 16
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            minLength: 1
                            maxLength: 63
                            description: The name of the subscription.
                          secretName:
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            description: A Secret with the `uri` of the publisher's database, and perhaps `ca.crt`.
                          publications:
                            minItems: 1
                            maxItems: 64
                            type: array
                            items:
                              type: string
                              minLength: 1
                              maxLength: 63
                            description: The publications there.
                          slotName:
                            description: The slot to create there. By default the name, in lower case and with `_` for other characters.
                            type: string
                            maxLength: 63
                            pattern: ^[a-z0-9_]+$
                          copyData:
                            description: Whether a table's present rows are copied first. By default they are.
                            type: boolean
                        required:
                        - name
                        - secretName
                        - publications
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys:
                      - name
                  required:
                  - name
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - name
              scripts:
                description: SQL that runs once, in order, after the roles and databases are made.
                maxItems: 256
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      minLength: 1
                      maxLength: 128
                      description: A script of this name runs once in its database.
                    database:
                      description: The database in which the script runs. By default in the first database.
                      type: string
                      minLength: 1
                      maxLength: 63
                    role:
                      description: The role that runs it, and owns what it creates. By default the superuser.
                      type: string
                      minLength: 1
                      maxLength: 63
                    sql:
                      description: The SQL. It runs in one transaction, unless it has a statement that cannot.
                      type: string
                    sqlFrom:
                      description: Where the SQL is, in place of `sql`.
                      type: object
                      properties:
                        configMap:
                          description: A ConfigMap with the SQL.
                          type: object
                          properties:
                            name:
                              type: string
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              description: Its name, in the cluster's namespace.
                            key:
                              type: string
                              minLength: 1
                              maxLength: 253
                              description: The key in it.
                          required:
                          - name
                          - key
                        secret:
                          description: A Secret with the SQL. No error message quotes it.
                          type: object
                          properties:
                            name:
                              type: string
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              description: Its name, in the cluster's namespace.
                            key:
                              type: string
                              minLength: 1
                              maxLength: 253
                              description: The key in it.
                          required:
                          - name
                          - key
                      x-kubernetes-validations:
                      - rule: has(self.configMap) != has(self.secret)
                        message: must have either configMap or secret
                  required:
                  - name
                  x-kubernetes-validations:
                  - rule: has(self.sql) != has(self.sqlFrom)
                    message: must have either sql or sqlFrom
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - name
              backups:
                description: Where WAL is archived and backups go.
                type: object
                properties:
                  from:
                    description: Which member copies the files. By default `Primary`, which also takes over while no standby keeps up.
                    type: string
                    enum:
                    - Primary
                    - Standby
                  repositories:
                    default: []
                    description: Each repository gets all WAL and its own backups. One that is down does not delay the others.
                    maxItems: 4
                    type: array
                    items:
                      type: object
                      properties:
                        name:
                          type: string
                          maxLength: 30
                          x-kubernetes-validations:
                          - rule: self.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
                            message: must be lower-case letters, digits and '-', starting with a letter and not ending with '-'
                          description: The repository's name. The location and the encryption that a name stands for never change.
                        s3:
                          description: Amazon S3, or any store that speaks its protocol.
                          type: object
                          properties:
                            bucket:
                              type: string
                              maxLength: 255
                              pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                              description: The bucket, which must exist.
                            path:
                              default: /
                              description: The path under which the backups go. Howdah adds `<namespace>/<name>`, so clusters can share a path.
                              type: string
                              maxLength: 256
                              x-kubernetes-validations:
                              - rule: self.matches('^/?([A-Za-z0-9_=+@-][A-Za-z0-9._=+@-]*/?)*$')
                                message: must be a path such as /postgres, of letters, digits and ._=+@-
                            endpoint:
                              description: The server, if it is not Amazon's. Plain HTTP needs `http://`.
                              type: string
                              maxLength: 256
                              x-kubernetes-validations:
                              - rule: self.matches('^(https?://)?([A-Za-z0-9._-]+|[[][0-9A-Fa-f:]+[]])(:[0-9]{1,5})?/?$')
                                message: must be a server with no path, such as https://s3.example.com or http://minio:9000
                            region:
                              default: us-east-1
                              description: The bucket's region.
                              type: string
                              maxLength: 64
                              pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                            pathStyle:
                              description: Whether the bucket is named in the path and not in the host. By default, if `endpoint` is set.
                              type: boolean
                            accessKeyId:
                              description: The Secret with the key's id. With no key, workload identity is used.
                              type: object
                              properties:
                                name:
                                  type: string
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                  description: Its name, in the cluster's namespace.
                                key:
                                  type: string
                                  minLength: 1
                                  maxLength: 253
                                  description: The key in it.
                              required:
                              - name
                              - key
                            secretAccessKey:
                              description: The Secret with the key.
                              type: object
                              properties:
                                name:
                                  type: string
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                  description: Its name, in the cluster's namespace.
                                key:
                                  type: string
                                  minLength: 1
                                  maxLength: 253
                                  description: The key in it.
                              required:
                              - name
                              - key
                            ca:
                              description: The Secret with the certificate of the authority that signed the server's.
                              type: object
                              properties:
                                name:
                                  type: string
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                  description: Its name, in the cluster's namespace.
                                key:
                                  type: string
                                  minLength: 1
                                  maxLength: 253
                                  description: The key in it.
                              required:
                              - name
                              - key
                          required:
                          - bucket
                          x-kubernetes-validations:
                          - rule: has(self.accessKeyId) == has(self.secretAccessKey)
                            message: must have both accessKeyId and secretAccessKey, or neither for workload identity
                        gcs:
                          description: Google Cloud Storage.
                          type: object
                          properties:
                            bucket:
                              type: string
                              maxLength: 222
                              pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                              description: The bucket, which must exist.
                            path:
                              default: /
                              description: The path under which the backups go. Howdah adds `<namespace>/<name>`, so clusters can share a path.
                              type: string
                              maxLength: 256
                              x-kubernetes-validations:
                              - rule: self.matches('^/?([A-Za-z0-9_=+@-][A-Za-z0-9._=+@-]*/?)*$')
                                message: must be a path such as /postgres, of letters, digits and ._=+@-
                            serviceAccountKey:
                              description: The Secret with a service account's key file. With none, workload identity is used.
                              type: object
                              properties:
                                name:
                                  type: string
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                  description: Its name, in the cluster's namespace.
                                key:
                                  type: string
                                  minLength: 1
                                  maxLength: 253
                                  description: The key in it.
                              required:
                              - name
                              - key
                          required:
                          - bucket
                        azure:
                          description: Azure Blob Storage.
                          type: object
                          properties:
                            account:
                              type: string
                              maxLength: 64
                              pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                              description: The storage account.
                            container:
                              type: string
                              maxLength: 63
                              pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                              description: The container, which must exist.
                            path:
                              default: /
                              description: The path under which the backups go. Howdah adds `<namespace>/<name>`, so clusters can share a path.
                              type: string
                              maxLength: 256
                              x-kubernetes-validations:
                              - rule: self.matches('^/?([A-Za-z0-9_=+@-][A-Za-z0-9._=+@-]*/?)*$')
                                message: must be a path such as /postgres, of letters, digits and ._=+@-
                            endpoint:
                              description: The server, if it is not `blob.core.windows.net`.
                              type: string
                              maxLength: 256
                              x-kubernetes-validations:
                              - rule: self.matches('^(https?://)?([A-Za-z0-9._-]+|[[][0-9A-Fa-f:]+[]])(:[0-9]{1,5})?/?$')
                                message: must be a server with no path, such as https://s3.example.com or http://minio:9000
                            pathStyle:
                              description: Whether the account is named in the path and not in the host.
                              type: boolean
                            accountKey:
                              description: The Secret with the account's key. With no key, a managed identity is used.
                              type: object
                              properties:
                                name:
                                  type: string
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                  description: Its name, in the cluster's namespace.
                                key:
                                  type: string
                                  minLength: 1
                                  maxLength: 253
                                  description: The key in it.
                              required:
                              - name
                              - key
                            sasToken:
                              description: The Secret with a shared access signature, in place of `accountKey`.
                              type: object
                              properties:
                                name:
                                  type: string
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                  description: Its name, in the cluster's namespace.
                                key:
                                  type: string
                                  minLength: 1
                                  maxLength: 253
                                  description: The key in it.
                              required:
                              - name
                              - key
                            ca:
                              description: The Secret with the certificate of the authority that signed the server's.
                              type: object
                              properties:
                                name:
                                  type: string
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                  description: Its name, in the cluster's namespace.
                                key:
                                  type: string
                                  minLength: 1
                                  maxLength: 253
                                  description: The key in it.
                              required:
                              - name
                              - key
                          required:
                          - account
                          - container
                          x-kubernetes-validations:
                          - rule: "!has(self.accountKey) || !has(self.sasToken)"
                            message: must not have two kinds of key
                        encryptionKey:
                          description: The Secret with a passphrase, with which everything is encrypted before it leaves the pod.
                          type: object
                          properties:
                            name:
                              type: string
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              description: Its name, in the cluster's namespace.
                            key:
                              type: string
                              minLength: 1
                              maxLength: 253
                              description: The key in it.
                          required:
                          - name
                          - key
                        volume:
                          description: Volumes in this Kubernetes cluster. They outlive the PgCluster.
                          type: object
                          properties:
                            size:
                              type: string
                              maxLength: 32
                              x-kubernetes-validations:
                              - rule: isQuantity(self)
                                message: must be a size such as 10Gi or 10G; Kubernetes has no unit GB, GiB or g
                              - rule: "!isQuantity(self) || !quantity(self).isLessThan(quantity('64Mi'))"
                                message: must be at least 64Mi; a bare number means bytes, and m means thousandths
                              description: The size of each copy's volume. Raising it grows the volumes.
                            className:
                              description: The storage class of new copies.
                              type: string
                              minLength: 1
                              maxLength: 253
                            copies:
                              description: How many independent copies, each on another node. By default 2, or 1 for a single instance.
                              type: integer
                              minimum: 1
                              maximum: 3
                            podTemplate:
                              description: Merged into each copy's pod.
                              type: object
                              properties:
                                metadata:
                                  description: Labels and annotations for the pods alone.
                                  type: object
                                  properties:
                                    labels:
                                      description: Labels to add.
                                      type: object
                                      additionalProperties:
                                        type: string
                                      maxProperties: 256
                                    annotations:
                                      description: Annotations to add.
                                      type: object
                                      additionalProperties:
                                        type: string
                                      maxProperties: 256
                                spec:
                                  description: Any part of a PodSpec. Containers and volumes are merged by name; Howdah's container is `repository`.
                                  type: object
                                  properties:
                                    activeDeadlineSeconds:
                                      type: integer
                                      format: int64
                                    affinity:
                                      type: object
                                      properties:
                                        nodeAffinity:
                                          type: object
                                          properties:
                                            preferredDuringSchedulingIgnoredDuringExecution:
                                              type: array
                                              items:
                                                type: object
                                                properties:
                                                  preference:
                                                    type: object
                                                    properties:
                                                      matchExpressions:
                                                        type: array
                                                        items:
                                                          type: object
                                                          properties:
                                                            key:
                                                              type: string
                                                            operator:
                                                              type: string
                                                            values:
                                                              type: array
                                                              items:
                                                                type: string
                                                      matchFields:
                                                        type: array
                                                        items:
                                                          type: object
                                                          properties:
                                                            key:
                                                              type: string
                                                            operator:
                                                              type: string
                                                            values:
                                                              type: array
                                                              items:
                                                                type: string
                                                  weight:
                                                    type: integer
                                                    format: int32
                                            requiredDuringSchedulingIgnoredDuringExecution:
                                              type: object
                                              properties:
                                                nodeSelectorTerms:
                                                  type: array
                                                  items:
                                                    type: object
                                                    properties:
                                                      matchExpressions:
                                                        type: array
                                                        items:
                                                          type: object
                                                          properties:
                                                            key:
                                                              type: string
                                                            operator:
                                                              type: string
                                                            values:
                                                              type: array
                                                              items:
                                                                type: string
                                                      matchFields:
                                                        type: array
                                                        items:
                                                          type: object
                                                          properties:
                                                            key:
                                                              type: string
                                                            operator:
                                                              type: string
                                                            values:
                                                              type: array
                                                              items:
                                                                type: string
                                        podAffinity:
                                          type: object
                                          properties:
                                            preferredDuringSchedulingIgnoredDuringExecution:
                                              type: array
                                              items:
                                                type: object
                                                properties:
                                                  podAffinityTerm:
                                                    type: object
                                                    properties:
                                                      labelSelector:
                                                        type: object
                                                        properties:
                                                          matchExpressions:
                                                            type: array
                                                            items:
                                                              type: object
                                                              properties:
                                                                key:
                                                                  type: string
                                                                operator:
                                                                  type: string
                                                                values:
                                                                  type: array
                                                                  items:
                                                                    type: string
                                                          matchLabels:
                                                            type: object
                                                            additionalProperties:
                                                              type: string
                                                      matchLabelKeys:
                                                        type: array
                                                        items:
                                                          type: string
                                                      mismatchLabelKeys:
                                                        type: array
                                                        items:
                                                          type: string
                                                      namespaceSelector:
                                                        type: object
                                                        properties:
                                                          matchExpressions:
                                                            type: array
                                                            items:
                                                              type: object
                                                              properties:
                                                                key:
                                                                  type: string
                                                                operator:
                                                                  type: string
                                                                values:
                                                                  type: array
                                                                  items:
                                                                    type: string
                                                          matchLabels:
                                                            type: object
                                                            additionalProperties:
                                                              type: string
                                                      namespaces:
                                                        type: array
                                                        items:
                                                          type: string
                                                      topologyKey:
                                                        type: string
                                                  weight:
                                                    type: integer
                                                    format: int32
                                            requiredDuringSchedulingIgnoredDuringExecution:
                                              type: array
                                              items:
                                                type: object
                                                properties:
                                                  labelSelector:
                                                    type: object
                                                    properties:
                                                      matchExpressions:
                                                        type: array
                                                        items:
                                                          type: object
                                                          properties:
                                                            key:
                                                              type: string
                                                            operator:
                                                              type: string
                                                            values:
                                                              type: array
                                                              items:
                                                                type: string
                                                      matchLabels:
                                                        type: object
                                                        additionalProperties:
                                                          type: string
                                                  matchLabelKeys:
                                                    type: array
                                                    items:
                                                      type: string
                                                  mismatchLabelKeys:
                                                    type: array
                                                    items:
                                                      type: string
                                                  namespaceSelector:
                                                    type: object
                                                    properties:
                                                      matchExpressions:
                                                        type: array
                                                        items:
                                                          type: object
                                                          properties:
                                                            key:
                                                              type: string
                                                            operator:
                                                              type: string
                                                            values:
                                                              type: array
                                                              items:
                                                                type: string
                                                      matchLabels:
                                                        type: object
                                                        additionalProperties:
                                                          type: string
                                                  namespaces:
                                                    type: array
                                                    items:
                                                      type: string
                                                  topologyKey:
                                                    type: string
                                        podAntiAffinity:
                                          type: object
                                          properties:
                                            preferredDuringSchedulingIgnoredDuringExecution:
                                              type: array
                                              items:
                                                type: object
                                                properties:
                                                  podAffinityTerm:
                                                    type: object
                                                    properties:
                                                      labelSelector:
                                                        type: object
                                                        properties:
                                                          matchExpressions:
                                                            type: array
                                                            items:
                                                              type: object
                                                              properties:
                                                                key:
                                                                  type: string
                                                                operator:
                                                                  type: string
                                                                values:
                                                                  type: array
                                                                  items:
                                                                    type: string
                                                          matchLabels:
                                                            type: object
                                                            additionalProperties:
                                                              type: string
                                                      matchLabelKeys:
                                                        type: array
                                                        items:
                                                          type: string
                                                      mismatchLabelKeys:
                                                        type: array
                                                        items:
                                                          type: string
                                                      namespaceSelector:
                                                        type: object
                                                        properties:
                                                          matchExpressions:
                                                            type: array
                                                            items:
                                                              type: object
                                                              properties:
                                                                key:
                                                                  type: string
                                                                operator:
                                                                  type: string
                                                                values:
                                                                  type: array
                                                                  items:
                                                                    type: string
                                                          matchLabels:
                                                            type: object
                                                            additionalProperties:
                                                              type: string
                                                      namespaces:
                                                        type: array
                                                        items:
                                                          type: string
                                                      topologyKey:
                                                        type: string
                                                  weight:
                                                    type: integer
                                                    format: int32
                                            requiredDuringSchedulingIgnoredDuringExecution:
                                              type: array
                                              items:
                                                type: object
                                                properties:
                                                  labelSelector:
                                                    type: object
                                                    properties:
                                                      matchExpressions:
                                                        type: array
                                                        items:
                                                          type: object
                                                          properties:
                                                            key:
                                                              type: string
                                                            operator:
                                                              type: string
                                                            values:
                                                              type: array
                                                              items:
                                                                type: string
                                                      matchLabels:
                                                        type: object
                                                        additionalProperties:
                                                          type: string
                                                  matchLabelKeys:
                                                    type: array
                                                    items:
                                                      type: string
                                                  mismatchLabelKeys:
                                                    type: array
                                                    items:
                                                      type: string
                                                  namespaceSelector:
                                                    type: object
                                                    properties:
                                                      matchExpressions:
                                                        type: array
                                                        items:
                                                          type: object
                                                          properties:
                                                            key:
                                                              type: string
                                                            operator:
                                                              type: string
                                                            values:
                                                              type: array
                                                              items:
                                                                type: string
                                                      matchLabels:
                                                        type: object
                                                        additionalProperties:
                                                          type: string
                                                  namespaces:
                                                    type: array
                                                    items:
                                                      type: string
                                                  topologyKey:
                                                    type: string
                                    automountServiceAccountToken:
                                      type: boolean
                                    containers:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          args:
                                            type: array
                                            items:
                                              type: string
                                          command:
                                            type: array
                                            items:
                                              type: string
                                          env:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                name:
                                                  type: string
                                                value:
                                                  type: string
                                                valueFrom:
                                                  type: object
                                                  properties:
                                                    configMapKeyRef:
                                                      type: object
                                                      properties:
                                                        key:
                                                          type: string
                                                        name:
                                                          type: string
                                                        optional:
                                                          type: boolean
                                                    fieldRef:
                                                      type: object
                                                      properties:
                                                        apiVersion:
                                                          type: string
                                                        fieldPath:
                                                          type: string
                                                    fileKeyRef:
                                                      type: object
                                                      properties:
                                                        key:
                                                          type: string
                                                        optional:
                                                          type: boolean
                                                        path:
                                                          type: string
                                                        volumeName:
                                                          type: string
                                                    resourceFieldRef:
                                                      type: object
                                                      properties:
                                                        containerName:
                                                          type: string
                                                        divisor:
                                                          x-kubernetes-int-or-string: true
                                                        resource:
                                                          type: string
                                                    secretKeyRef:
                                                      type: object
                                                      properties:
                                                        key:
                                                          type: string
                                                        name:
                                                          type: string
                                                        optional:
                                                          type: boolean
                                              required:
                                              - name
                                            x-kubernetes-list-type: map
                                            x-kubernetes-list-map-keys:
                                            - name
                                          envFrom:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                configMapRef:
                                                  type: object
                                                  properties:
                                                    name:
                                                      type: string
                                                    optional:
                                                      type: boolean
                                                prefix:
                                                  type: string
                                                secretRef:
                                                  type: object
                                                  properties:
                                                    name:
                                                      type: string
                                                    optional:
                                                      type: boolean
                                          image:
                                            type: string
                                          imagePullPolicy:
                                            type: string
                                          lifecycle:
                                            type: object
                                            properties:
                                              postStart:
                                                type: object
                                                properties:
                                                  exec:
                                                    type: object
                                                    properties:
                                                      command:
                                                        type: array
                                                        items:
                                                          type: string
                                                  httpGet:
                                                    type: object
                                                    properties:
                                                      host:
                                                        type: string
                                                      httpHeaders:
                                                        type: array
                                                        items:
                                                          type: object
                                                          properties:
                                                            name:
                                                              type: string
                                                            value:
                                                              type: string
                                                      path:
                                                        type: string
                                                      port:
                                                        x-kubernetes-int-or-string: true
                                                      scheme:
                                                        type: string
                                                  sleep:
                                                    type: object
                                                    properties:
                                                      seconds:
                                                        type: integer
                                                        format: int64
                                                  tcpSocket:
                                                    type: object
                                                    properties:
                                                      host:
                                                        type: string
                                                      port:
                                                        x-kubernetes-int-or-string: true
                                              preStop:
                                                type: object
                                                properties:
                                                  exec:
                                                    type: object
                                                    properties:
                                                      command:
                                                        type: array
                                                        items:
                                                          type: string
                                                  httpGet:
                                                    type: object
                                                    properties:
                                                      host:
                                                        type: string
                                                      httpHeaders:
                                                        type: array
                                                        items:
                                                          type: object
                                                          properties:
                                                            name:
                                                              type: string
                                                            value:
                                                              type: string
                                                      path:
                                                        type: string
                                                      port:
                                                        x-kubernetes-int-or-string: true
                                                      scheme:
                                                        type: string
                                                  sleep:
                                                    type: object
                                                    properties:
                                                      seconds:
                                                        type: integer
                                                        format: int64
                                                  tcpSocket:
                                                    type: object
                                                    properties:
                                                      host:
                                                        type: string
                                                      port:
                                                        x-kubernetes-int-or-string: true
                                              stopSignal:
                                                type: string
                                          livenessProbe:
                                            type: object
                                            properties:
                                              exec:
                                                type: object
                                                properties:
                                                  command:
                                                    type: array
                                                    items:
                                                      type: string
                                              failureThreshold:
                                                type: integer
                                                format: int32
                                              grpc:
                                                type: object
                                                properties:
                                                  port:
                                                    type: integer
                                                    format: int32
                                                  service:
                                                    type: string
                                              httpGet:
                                                type: object
                                                properties:
                                                  host:
                                                    type: string
                                                  httpHeaders:
                                                    type: array
                                                    items:
                                                      type: object
                                                      properties:
                                                        name:
                                                          type: string
                                                        value:
                                                          type: string
                                                  path:
                                                    type: string
                                                  port:
                                                    x-kubernetes-int-or-string: true
                                                  scheme:
                                                    type: string
                                              initialDelaySeconds:
                                                type: integer
                                                format: int32
                                              periodSeconds:
                                                type: integer
                                                format: int32
                                              successThreshold:
                                                type: integer
                                                format: int32
                                              tcpSocket:
                                                type: object
                                                properties:
                                                  host:
                                                    type: string
                                                  port:
                                                    x-kubernetes-int-or-string: true
                                              terminationGracePeriodSeconds:
                                                type: integer
                                                format: int64
                                              timeoutSeconds:
                                                type: integer
                                                format: int32
                                          name:
                                            type: string
                                          ports:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                containerPort:
                                                  type: integer
                                                  format: int32
                                                hostIP:
                                                  type: string
                                                hostPort:
                                                  type: integer
                                                  format: int32
                                                name:
                                                  type: string
                                                protocol:
                                                  type: string
                                                  default: TCP
                                              required:
                                              - containerPort
                                            x-kubernetes-list-type: map
                                            x-kubernetes-list-map-keys:
                                            - containerPort
                                            - protocol
                                          readinessProbe:
                                            type: object
                                            properties:
                                              exec:
                                                type: object
                                                properties:
                                                  command:
                                                    type: array
                                                    items:
                                                      type: string
                                              failureThreshold:
                                                type: integer
                                                format: int32
                                              grpc:
                                                type: object
                                                properties:
                                                  port:
                                                    type: integer
                                                    format: int32
                                                  service:
                                                    type: string
                                              httpGet:
                                                type: object
                                                properties:
                                                  host:
                                                    type: string
                                                  httpHeaders:
                                                    type: array
                                                    items:
                                                      type: object
                                                      properties:
                                                        name:
                                                          type: string
                                                        value:
                                                          type: string
                                                  path:
                                                    type: string
                                                  port:
                                                    x-kubernetes-int-or-string: true
                                                  scheme:
                                                    type: string
                                              initialDelaySeconds:
                                                type: integer
                                                format: int32
                                              periodSeconds:
                                                type: integer
                                                format: int32
                                              successThreshold:
                                                type: integer
                                                format: int32
                                              tcpSocket:
                                                type: object
                                                properties:
                                                  host:
                                                    type: string
                                                  port:
                                                    x-kubernetes-int-or-string: true
                                              terminationGracePeriodSeconds:
                                                type: integer
                                                format: int64
                                              timeoutSeconds:
                                                type: integer
                                                format: int32
                                          resizePolicy:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                resourceName:
                                                  type: string
                                                restartPolicy:
                                                  type: string
                                          resources:
                                            type: object
                                            properties:
                                              claims:
                                                type: array
                                                items:
                                                  type: object
                                                  properties:
                                                    name:
                                                      type: string
                                                    request:
                                                      type: string
                                                  required:
                                                  - name
                                                x-kubernetes-list-type: map
                                                x-kubernetes-list-map-keys:
                                                - name
                                              limits:
                                                type: object
                                                additionalProperties:
                                                  x-kubernetes-int-or-string: true
                                              requests:
                                                type: object
                                                additionalProperties:
                                                  x-kubernetes-int-or-string: true
                                          restartPolicy:
                                            type: string
                                          restartPolicyRules:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                action:
                                                  type: string
                                                exitCodes:
                                                  type: object
                                                  properties:
                                                    operator:
                                                      type: string
                                                    values:
                                                      type: array
                                                      items:
                                                        type: integer
                                                        format: int32
                                          securityContext:
                                            type: object
                                            properties:
                                              allowPrivilegeEscalation:
                                                type: boolean
                                              appArmorProfile:
                                                type: object
                                                properties:
                                                  localhostProfile:
                                                    type: string
                                                  type:
                                                    type: string
                                              capabilities:
                                                type: object
                                                properties:
                                                  add:
                                                    type: array
                                                    items:
                                                      type: string
                                                  drop:
                                                    type: array
                                                    items:
                                                      type: string
                                              privileged:
                                                type: boolean
                                              procMount:
                                                type: string
                                              readOnlyRootFilesystem:
                                                type: boolean
                                              runAsGroup:
                                                type: integer
                                                format: int64
                                              runAsNonRoot:
                                                type: boolean
                                              runAsUser:
                                                type: integer
                                                format: int64
                                              seLinuxOptions:
                                                type: object
                                                properties:
                                                  level:
                                                    type: string
                                                  role:
                                                    type: string
                                                  type:
                                                    type: string
                                                  user:
                                                    type: string
                                              seccompProfile:
                                                type: object
                                                properties:
                                                  localhostProfile:
                                                    type: string
                                                  type:
                                                    type: string
                                              windowsOptions:
                                                type: object
                                                properties:
                                                  gmsaCredentialSpec:
                                                    type: string
                                                  gmsaCredentialSpecName:
                                                    type: string
                                                  hostProcess:
                                                    type: boolean
                                                  runAsUserName:
                                                    type: string
                                          startupProbe:
                                            type: object
                                            properties:
                                              exec:
                                                type: object
                                                properties:
                                                  command:
                                                    type: array
                                                    items:
                                                      type: string
                                              failureThreshold:
                                                type: integer
                                                format: int32
                                              grpc:
                                                type: object
                                                properties:
                                                  port:
                                                    type: integer
                                                    format: int32
                                                  service:
                                                    type: string
                                              httpGet:
                                                type: object
                                                properties:
                                                  host:
                                                    type: string
                                                  httpHeaders:
                                                    type: array
                                                    items:
                                                      type: object
                                                      properties:
                                                        name:
                                                          type: string
                                                        value:
                                                          type: string
                                                  path:
                                                    type: string
                                                  port:
                                                    x-kubernetes-int-or-string: true
                                                  scheme:
                                                    type: string
                                              initialDelaySeconds:
                                                type: integer
                                                format: int32
                                              periodSeconds:
                                                type: integer
                                                format: int32
                                              successThreshold:
                                                type: integer
                                                format: int32
                                              tcpSocket:
                                                type: object
                                                properties:
                                                  host:
                                                    type: string
                                                  port:
                                                    x-kubernetes-int-or-string: true
                                              terminationGracePeriodSeconds:
                                                type: integer
                                                format: int64
                                              timeoutSeconds:
                                                type: integer
                                                format: int32
                                          stdin:
                                            type: boolean
                                          stdinOnce:
                                            type: boolean
                                          terminationMessagePath:
                                            type: string
                                          terminationMessagePolicy:
                                            type: string
                                          tty:
                                            type: boolean
                                          volumeDevices:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                devicePath:
                                                  type: string
                                                name:
                                                  type: string
                                              required:
                                              - devicePath
                                            x-kubernetes-list-type: map
                                            x-kubernetes-list-map-keys:
                                            - devicePath
                                          volumeMounts:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                mountPath:
                                                  type: string
                                                mountPropagation:
                                                  type: string
                                                name:
                                                  type: string
                                                readOnly:
                                                  type: boolean
                                                recursiveReadOnly:
                                                  type: string
                                                subPath:
                                                  type: string
                                                subPathExpr:
                                                  type: string
                                              required:
                                              - mountPath
                                            x-kubernetes-list-type: map
                                            x-kubernetes-list-map-keys:
                                            - mountPath
                                          workingDir:
                                            type: string
                                        required:
                                        - name
                                      x-kubernetes-list-type: map
                                      x-kubernetes-list-map-keys:
                                      - name
                                    dnsConfig:
                                      type: object
                                      properties:
                                        nameservers:
                                          type: array
                                          items:
                                            type: string
                                        options:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              name:
                                                type: string
                                              value:
                                                type: string
                                        searches:
                                          type: array
                                          items:
                                            type: string
                                    dnsPolicy:
                                      type: string
                                    enableServiceLinks:
                                      type: boolean
                                    hostAliases:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          hostnames:
                                            type: array
                                            items:
                                              type: string
                                          ip:
                                            type: string
                                        required:
                                        - ip
                                      x-kubernetes-list-type: map
                                      x-kubernetes-list-map-keys:
                                      - ip
                                    hostIPC:
                                      type: boolean
                                    hostNetwork:
                                      type: boolean
                                    hostPID:
                                      type: boolean
                                    hostUsers:
                                      type: boolean
                                    hostname:
                                      type: string
                                    hostnameOverride:
                                      type: string
                                    imagePullSecrets:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          name:
                                            type: string
                                        required:
                                        - name
                                      x-kubernetes-list-type: map
                                      x-kubernetes-list-map-keys:
                                      - name
                                    initContainers:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          args:
                                            type: array
                                            items:
                                              type: string
                                          command:
                                            type: array
                                            items:
                                              type: string
                                          env:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                name:
                                                  type: string
                                                value:
                                                  type: string
                                                valueFrom:
                                                  type: object
                                                  properties:
                                                    configMapKeyRef:
                                                      type: object
                                                      properties:
                                                        key:
                                                          type: string
                                                        name:
                                                          type: string
                                                        optional:
                                                          type: boolean
                                                    fieldRef:
                                                      type: object
                                                      properties:
                                                        apiVersion:
                                                          type: string
                                                        fieldPath:
                                                          type: string
                                                    fileKeyRef:
                                                      type: object
                                                      properties:
                                                        key:
                                                          type: string
                                                        optional:
                                                          type: boolean
                                                        path:
                                                          type: string
                                                        volumeName:
                                                          type: string
                                                    resourceFieldRef:
                                                      type: object
                                                      properties:
                                                        containerName:
                                                          type: string
                                                        divisor:
                                                          x-kubernetes-int-or-string: true
                                                        resource:
                                                          type: string
                                                    secretKeyRef:
                                                      type: object
                                                      properties:
                                                        key:
                                                          type: string
                                                        name:
                                                          type: string
                                                        optional:
                                                          type: boolean
                                              required:
                                              - name
                                            x-kubernetes-list-type: map
                                            x-kubernetes-list-map-keys:
                                            - name
                                          envFrom:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                configMapRef:
                                                  type: object
                                                  properties:
                                                    name:
                                                      type: string
                                                    optional:
                                                      type: boolean
                                                prefix:
                                                  type: string
                                                secretRef:
                                                  type: object
                                                  properties:
                                                    name:
                                                      type: string
                                                    optional:
                                                      type: boolean
                                          image:
                                            type: string
                                          imagePullPolicy:
                                            type: string
                                          lifecycle:
                                            type: object
                                            properties:
                                              postStart:
                                                type: object
                                                properties:
                                                  exec:
                                                    type: object
                                                    properties:
                                                      command:
                                                        type: array
                                                        items:
                                                          type: string
                                                  httpGet:
                                                    type: object
                                                    properties:
                                                      host:
                                                        type: string
                                                      httpHeaders:
                                                        type: array
                                                        items:
                                                          type: object
                                                          properties:
                                                            name:
                                                              type: string
                                                            value:
                                                              type: string
                                                      path:
                                                        type: string
                                                      port:
                                                        x-kubernetes-int-or-string: true
                                                      scheme:
                                                        type: string
                                                  sleep:
                                                    type: object
                                                    properties:
                                                      seconds:
                                                        type: integer
                                                        format: int64
                                                  tcpSocket:
                                                    type: object
                                                    properties:
                                                      host:
                                                        type: string
                                                      port:
                                                        x-kubernetes-int-or-string: true
                                              preStop:
                                                type: object
                                                properties:
                                                  exec:
                                                    type: object
                                                    properties:
                                                      command:
                                                        type: array
                                                        items:
                                                          type: string
                                                  httpGet:
                                                    type: object
                                                    properties:
                                                      host:
                                                        type: string
                                                      httpHeaders:
                                                        type: array
                                                        items:
                                                          type: object
                                                          properties:
                                                            name:
                                                              type: string
                                                            value:
                                                              type: string
                                                      path:
                                                        type: string
                                                      port:
                                                        x-kubernetes-int-or-string: true
                                                      scheme:
                                                        type: string
                                                  sleep:
                                                    type: object
                                                    properties:
                                                      seconds:
                                                        type: integer
                                                        format: int64
                                                  tcpSocket:
                                                    type: object
                                                    properties:
                                                      host:
                                                        type: string
                                                      port:
                                                        x-kubernetes-int-or-string: true
                                              stopSignal:
                                                type: string
                                          livenessProbe:
                                            type: object
                                            properties:
                                              exec:
                                                type: object
                                                properties:
                                                  command:
                                                    type: array
                                                    items:
                                                      type: string
                                              failureThreshold:
                                                type: integer
                                                format: int32
                                              grpc:
                                                type: object
                                                properties:
                                                  port:
                                                    type: integer
                                                    format: int32
                                                  service:
                                                    type: string
                                              httpGet:
                                                type: object
                                                properties:
                                                  host:
                                                    type: string
                                                  httpHeaders:
                                                    type: array
                                                    items:
                                                      type: object
                                                      properties:
                                                        name:
                                                          type: string
                                                        value:
                                                          type: string
                                                  path:
                                                    type: string
                                                  port:
                                                    x-kubernetes-int-or-string: true
                                                  scheme:
                                                    type: string
                                              initialDelaySeconds:
                                                type: integer
                                                format: int32
                                              periodSeconds:
                                                type: integer
                                                format: int32
                                              successThreshold:
                                                type: integer
                                                format: int32
                                              tcpSocket:
                                                type: object
                                                properties:
                                                  host:
                                                    type: string
                                                  port:
                                                    x-kubernetes-int-or-string: true
                                              terminationGracePeriodSeconds:
                                                type: integer
                                                format: int64
                                              timeoutSeconds:
                                                type: integer
                                                format: int32
                                          name:
                                            type: string
                                          ports:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                containerPort:
                                                  type: integer
                                                  format: int32
                                                hostIP:
                                                  type: string
                                                hostPort:
                                                  type: integer
                                                  format: int32
                                                name:
                                                  type: string
                                                protocol:
                                                  type: string
                                                  default: TCP
                                              required:
                                              - containerPort
                                            x-kubernetes-list-type: map
                                            x-kubernetes-list-map-keys:
                                            - containerPort
                                            - protocol
                                          readinessProbe:
                                            type: object
                                            properties:
                                              exec:
                                                type: object
                                                properties:
                                                  command:
                                                    type: array
                                                    items:
                                                      type: string
                                              failureThreshold:
                                                type: integer
                                                format: int32
                                              grpc:
                                                type: object
                                                properties:
                                                  port:
                                                    type: integer
                                                    format: int32
                                                  service:
                                                    type: string
                                              httpGet:
                                                type: object
                                                properties:
                                                  host:
                                                    type: string
                                                  httpHeaders:
                                                    type: array
                                                    items:
                                                      type: object
                                                      properties:
                                                        name:
                                                          type: string
                                                        value:
                                                          type: string
                                                  path:
                                                    type: string
                                                  port:
                                                    x-kubernetes-int-or-string: true
                                                  scheme:
                                                    type: string
                                              initialDelaySeconds:
                                                type: integer
                                                format: int32
                                              periodSeconds:
                                                type: integer
                                                format: int32
                                              successThreshold:
                                                type: integer
                                                format: int32
                                              tcpSocket:
                                                type: object
                                                properties:
                                                  host:
                                                    type: string
                                                  port:
                                                    x-kubernetes-int-or-string: true
                                              terminationGracePeriodSeconds:
                                                type: integer
                                                format: int64
                                              timeoutSeconds:
                                                type: integer
                                                format: int32
                                          resizePolicy:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                resourceName:
                                                  type: string
                                                restartPolicy:
                                                  type: string
                                          resources:
                                            type: object
                                            properties:
                                              claims:
                                                type: array
                                                items:
                                                  type: object
                                                  properties:
                                                    name:
                                                      type: string
                                                    request:
                                                      type: string
                                                  required:
                                                  - name
                                                x-kubernetes-list-type: map
                                                x-kubernetes-list-map-keys:
                                                - name
                                              limits:
                                                type: object
                                                additionalProperties:
                                                  x-kubernetes-int-or-string: true
                                              requests:
                                                type: object
                                                additionalProperties:
                                                  x-kubernetes-int-or-string: true
                                          restartPolicy:
                                            type: string
                                          restartPolicyRules:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                action:
                                                  type: string
                                                exitCodes:
                                                  type: object
                                                  properties:
                                                    operator:
                                                      type: string
                                                    values:
                                                      type: array
                                                      items:
                                                        type: integer
                                                        format: int32
                                          securityContext:
                                            type: object
                                            properties:
                                              allowPrivilegeEscalation:
                                                type: boolean
                                              appArmorProfile:
                                                type: object
                                                properties:
                                                  localhostProfile:
                                                    type: string
                                                  type:
                                                    type: string
                                              capabilities:
                                                type: object
                                                properties:
                                                  add:
                                                    type: array
                                                    items:
                                                      type: string
                                                  drop:
                                                    type: array
                                                    items:
                                                      type: string
                                              privileged:
                                                type: boolean
                                              procMount:
                                                type: string
                                              readOnlyRootFilesystem:
                                                type: boolean
                                              runAsGroup:
                                                type: integer
                                                format: int64
                                              runAsNonRoot:
                                                type: boolean
                                              runAsUser:
                                                type: integer
                                                format: int64
                                              seLinuxOptions:
                                                type: object
                                                properties:
                                                  level:
                                                    type: string
                                                  role:
                                                    type: string
                                                  type:
                                                    type: string
                                                  user:
                                                    type: string
                                              seccompProfile:
                                                type: object
                                                properties:
                                                  localhostProfile:
                                                    type: string
                                                  type:
                                                    type: string
                                              windowsOptions:
                                                type: object
                                                properties:
                                                  gmsaCredentialSpec:
                                                    type: string
                                                  gmsaCredentialSpecName:
                                                    type: string
                                                  hostProcess:
                                                    type: boolean
                                                  runAsUserName:
                                                    type: string
                                          startupProbe:
                                            type: object
                                            properties:
                                              exec:
                                                type: object
                                                properties:
                                                  command:
                                                    type: array
                                                    items:
                                                      type: string
                                              failureThreshold:
                                                type: integer
                                                format: int32
                                              grpc:
                                                type: object
                                                properties:
                                                  port:
                                                    type: integer
                                                    format: int32
                                                  service:
                                                    type: string
                                              httpGet:
                                                type: object
                                                properties:
                                                  host:
                                                    type: string
                                                  httpHeaders:
                                                    type: array
                                                    items:
                                                      type: object
                                                      properties:
                                                        name:
                                                          type: string
                                                        value:
                                                          type: string
                                                  path:
                                                    type: string
                                                  port:
                                                    x-kubernetes-int-or-string: true
                                                  scheme:
                                                    type: string
                                              initialDelaySeconds:
                                                type: integer
                                                format: int32
                                              periodSeconds:
                                                type: integer
                                                format: int32
                                              successThreshold:
                                                type: integer
                                                format: int32
                                              tcpSocket:
                                                type: object
                                                properties:
                                                  host:
                                                    type: string
                                                  port:
                                                    x-kubernetes-int-or-string: true
                                              terminationGracePeriodSeconds:
                                                type: integer
                                                format: int64
                                              timeoutSeconds:
                                                type: integer
                                                format: int32
                                          stdin:
                                            type: boolean
                                          stdinOnce:
                                            type: boolean
                                          terminationMessagePath:
                                            type: string
                                          terminationMessagePolicy:
                                            type: string
                                          tty:
                                            type: boolean
                                          volumeDevices:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                devicePath:
                                                  type: string
                                                name:
                                                  type: string
                                              required:
                                              - devicePath
                                            x-kubernetes-list-type: map
                                            x-kubernetes-list-map-keys:
                                            - devicePath
                                          volumeMounts:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                mountPath:
                                                  type: string
                                                mountPropagation:
                                                  type: string
                                                name:
                                                  type: string
                                                readOnly:
                                                  type: boolean
                                                recursiveReadOnly:
                                                  type: string
                                                subPath:
                                                  type: string
                                                subPathExpr:
                                                  type: string
                                              required:
                                              - mountPath
                                            x-kubernetes-list-type: map
                                            x-kubernetes-list-map-keys:
                                            - mountPath
                                          workingDir:
                                            type: string
                                        required:
                                        - name
                                      x-kubernetes-list-type: map
                                      x-kubernetes-list-map-keys:
                                      - name
                                    nodeName:
                                      type: string
                                    nodeSelector:
                                      type: object
                                      additionalProperties:
                                        type: string
                                    os:
                                      type: object
                                      properties:
                                        name:
                                          type: string
                                    overhead:
                                      type: object
                                      additionalProperties:
                                        x-kubernetes-int-or-string: true
                                    preemptionPolicy:
                                      type: string
                                    priority:
                                      type: integer
                                      format: int32
                                    priorityClassName:
                                      type: string
                                    readinessGates:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          conditionType:
                                            type: string
                                    resourceClaims:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          name:
                                            type: string
                                          resourceClaimName:
                                            type: string
                                          resourceClaimTemplateName:
                                            type: string
                                        required:
                                        - name
                                      x-kubernetes-list-type: map
                                      x-kubernetes-list-map-keys:
                                      - name
                                    resources:
                                      type: object
                                      properties:
                                        claims:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              name:
                                                type: string
                                              request:
                                                type: string
                                            required:
                                            - name
                                          x-kubernetes-list-type: map
                                          x-kubernetes-list-map-keys:
                                          - name
                                        limits:
                                          type: object
                                          additionalProperties:
                                            x-kubernetes-int-or-string: true
                                        requests:
                                          type: object
                                          additionalProperties:
                                            x-kubernetes-int-or-string: true
                                    restartPolicy:
                                      type: string
                                    runtimeClassName:
                                      type: string
                                    schedulerName:
                                      type: string
                                    schedulingGates:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          name:
                                            type: string
                                        required:
                                        - name
                                      x-kubernetes-list-type: map
                                      x-kubernetes-list-map-keys:
                                      - name
                                    securityContext:
                                      type: object
                                      properties:
                                        appArmorProfile:
                                          type: object
                                          properties:
                                            localhostProfile:
                                              type: string
                                            type:
                                              type: string
                                        fsGroup:
                                          type: integer
                                          format: int64
                                        fsGroupChangePolicy:
                                          type: string
                                        runAsGroup:
                                          type: integer
                                          format: int64
                                        runAsNonRoot:
                                          type: boolean
                                        runAsUser:
                                          type: integer
                                          format: int64
                                        seLinuxChangePolicy:
                                          type: string
                                        seLinuxOptions:
                                          type: object
                                          properties:
                                            level:
                                              type: string
                                            role:
                                              type: string
                                            type:
                                              type: string
                                            user:
                                              type: string
                                        seccompProfile:
                                          type: object
                                          properties:
                                            localhostProfile:
                                              type: string
                                            type:
                                              type: string
                                        supplementalGroups:
                                          type: array
                                          items:
                                            type: integer
                                            format: int64
                                        supplementalGroupsPolicy:
                                          type: string
                                        sysctls:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              name:
                                                type: string
                                              value:
                                                type: string
                                        windowsOptions:
                                          type: object
                                          properties:
                                            gmsaCredentialSpec:
                                              type: string
                                            gmsaCredentialSpecName:
                                              type: string
                                            hostProcess:
                                              type: boolean
                                            runAsUserName:
                                              type: string
                                    serviceAccount:
                                      type: string
                                    serviceAccountName:
                                      type: string
                                    setHostnameAsFQDN:
                                      type: boolean
                                    shareProcessNamespace:
                                      type: boolean
                                    subdomain:
                                      type: string
                                    terminationGracePeriodSeconds:
                                      type: integer
                                      format: int64
                                    tolerations:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          effect:
                                            type: string
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          tolerationSeconds:
                                            type: integer
                                            format: int64
                                          value:
                                            type: string
                                    topologySpreadConstraints:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          labelSelector:
                                            type: object
                                            properties:
                                              matchExpressions:
                                                type: array
                                                items:
                                                  type: object
                                                  properties:
                                                    key:
                                                      type: string
                                                    operator:
                                                      type: string
                                                    values:
                                                      type: array
                                                      items:
                                                        type: string
                                              matchLabels:
                                                type: object
                                                additionalProperties:
                                                  type: string
                                          matchLabelKeys:
                                            type: array
                                            items:
                                              type: string
                                          maxSkew:
                                            type: integer
                                            format: int32
                                          minDomains:
                                            type: integer
                                            format: int32
                                          nodeAffinityPolicy:
                                            type: string
                                          nodeTaintsPolicy:
                                            type: string
                                          topologyKey:
                                            type: string
                                          whenUnsatisfiable:
                                            type: string
                                        required:
                                        - topologyKey
                                        - whenUnsatisfiable
                                      x-kubernetes-list-type: map
                                      x-kubernetes-list-map-keys:
                                      - topologyKey
                                      - whenUnsatisfiable
                                    volumes:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          awsElasticBlockStore:
                                            type: object
                                            properties:
                                              fsType:
                                                type: string
                                              partition:
                                                type: integer
                                                format: int32
                                              readOnly:
                                                type: boolean
                                              volumeID:
                                                type: string
                                          azureDisk:
                                            type: object
                                            properties:
                                              cachingMode:
                                                type: string
                                              diskName:
                                                type: string
                                              diskURI:
                                                type: string
                                              fsType:
                                                type: string
                                              kind:
                                                type: string
                                              readOnly:
                                                type: boolean
                                          azureFile:
                                            type: object
                                            properties:
                                              readOnly:
                                                type: boolean
                                              secretName:
                                                type: string
                                              shareName:
                                                type: string
                                          cephfs:
                                            type: object
                                            properties:
                                              monitors:
                                                type: array
                                                items:
                                                  type: string
                                              path:
                                                type: string
                                              readOnly:
                                                type: boolean
                                              secretFile:
                                                type: string
                                              secretRef:
                                                type: object
                                                properties:
                                                  name:
                                                    type: string
                                              user:
                                                type: string
                                          cinder:
                                            type: object
                                            properties:
                                              fsType:
                                                type: string
                                              readOnly:
                                                type: boolean
                                              secretRef:
                                                type: object
                                                properties:
                                                  name:
                                                    type: string
                                              volumeID:
                                                type: string
                                          configMap:
                                            type: object
                                            properties:
                                              defaultMode:
                                                type: integer
                                                format: int32
                                              items:
                                                type: array
                                                items:
                                                  type: object
                                                  properties:
                                                    key:
                                                      type: string
                                                    mode:
                                                      type: integer
                                                      format: int32
                                                    path:
                                                      type: string
                                              name:
                                                type: string
                                              optional:
                                                type: boolean
                                          csi:
                                            type: object
                                            properties:
                                              driver:
                                                type: string
                                              fsType:
                                                type: string
                                              nodePublishSecretRef:
                                                type: object
                                                properties:
                                                  name:
                                                    type: string
                                              readOnly:
                                                type: boolean
                                              volumeAttributes:
                                                type: object
                                                additionalProperties:
                                                  type: string
                                          downwardAPI:
                                            type: object
                                            properties:
                                              defaultMode:
                                                type: integer
                                                format: int32
                                              items:
                                                type: array
                                                items:
                                                  type: object
                                                  properties:
                                                    fieldRef:
                                                      type: object
                                                      properties:
                                                        apiVersion:
                                                          type: string
                                                        fieldPath:
                                                          type: string
                                                    mode:
                                                      type: integer
                                                      format: int32
                                                    path:
                                                      type: string
                                                    resourceFieldRef:
                                                      type: object
                                                      properties:
                                                        containerName:
                                                          type: string
                                                        divisor:
                                                          x-kubernetes-int-or-string: true
                                                        resource:
                                                          type: string
                                          emptyDir:
                                            type: object
                                            properties:
                                              medium:
                                                type: string
                                              sizeLimit:
                                                x-kubernetes-int-or-string: true
                                          ephemeral:
                                            type: object
                                            properties:
                                              volumeClaimTemplate:
                                                type: object
                                                properties:
                                                  metadata:
                                                    type: object
                                                    properties:
                                                      annotations:
                                                        type: object
                                                        additionalProperties:
                                                          type: string
                                                      labels:
                                                        type: object
                                                        additionalProperties:
                                                          type: string
                                                  spec:
                                                    type: object
                                                    properties:
                                                      accessModes:
                                                        type: array
                                                        items:
                                                          type: string
                                                      dataSource:
                                                        type: object
                                                        properties:
                                                          apiGroup:
                                                            type: string
                                                          kind:
                                                            type: string
                                                          name:
                                                            type: string
                                                      dataSourceRef:
                                                        type: object
                                                        properties:
                                                          apiGroup:
                                                            type: string
                                                          kind:
                                                            type: string
                                                          name:
                                                            type: string
                                                          namespace:
                                                            type: string
                                                      resources:
                                                        type: object
                                                        properties:
                                                          limits:
                                                            type: object
                                                            additionalProperties:
                                                              x-kubernetes-int-or-string: true
                                                          requests:
                                                            type: object
                                                            additionalProperties:
                                                              x-kubernetes-int-or-string: true
                                                      selector:
                                                        type: object
                                                        properties:
                                                          matchExpressions:
                                                            type: array
                                                            items:
                                                              type: object
                                                              properties:
                                                                key:
                                                                  type: string
                                                                operator:
                                                                  type: string
                                                                values:
                                                                  type: array
                                                                  items:
                                                                    type: string
                                                          matchLabels:
                                                            type: object
                                                            additionalProperties:
                                                              type: string
                                                      storageClassName:
                                                        type: string
                                                      volumeAttributesClassName:
                                                        type: string
                                                      volumeMode:
                                                        type: string
                                                      volumeName:
                                                        type: string
                                          fc:
                                            type: object
                                            properties:
                                              fsType:
                                                type: string
                                              lun:
                                                type: integer
                                                format: int32
                                              readOnly:
                                                type: boolean
                                              targetWWNs:
                                                type: array
                                                items:
                                                  type: string
                                              wwids:
                                                type: array
                                                items:
                                                  type: string
                                          flexVolume:
                                            type: object
                                            properties:
                                              driver:
                                                type: string
                                              fsType:
                                                type: string
                                              options:
                                                type: object
                                                additionalProperties:
                                                  type: string
                                              readOnly:
                                                type: boolean
                                              secretRef:
                                                type: object
                                                properties:
                                                  name:
                                                    type: string
                                          flocker:
                                            type: object
                                            properties:
                                              datasetName:
                                                type: string
                                              datasetUUID:
                                                type: string
                                          gcePersistentDisk:
                                            type: object
                                            properties:
                                              fsType:
                                                type: string
                                              partition:
                                                type: integer
                                                format: int32
                                              pdName:
                                                type: string
                                              readOnly:
                                                type: boolean
                                          gitRepo:
                                            type: object
                                            properties:
                                              directory:
                                                type: string
                                              repository:
                                                type: string
                                              revision:
                                                type: string
                                          glusterfs:
                                            type: object
                                            properties:
                                              endpoints:
                                                type: string
                                              path:
                                                type: string
                                              readOnly:
                                                type: boolean
                                          hostPath:
                                            type: object
                                            properties:
                                              path:
                                                type: string
                                              type:
                                                type: string
                                          image:
                                            type: object
                                            properties:
                                              pullPolicy:
                                                type: string
                                              reference:
                                                type: string
                                          iscsi:
                                            type: object
                                            properties:
                                              chapAuthDiscovery:
                                                type: boolean
                                              chapAuthSession:
                                                type: boolean
                                              fsType:
                                                type: string
                                              initiatorName:
                                                type: string
                                              iqn:
                                                type: string
                                              iscsiInterface:
                                                type: string
                                              lun:
                                                type: integer
                                                format: int32
                                              portals:
                                                type: array
                                                items:
                                                  type: string
                                              readOnly:
                                                type: boolean
                                              secretRef:
                                                type: object
                                                properties:
                                                  name:
                                                    type: string
                                              targetPortal:
                                                type: string
                                          name:
                                            type: string
                                          nfs:
                                            type: object
                                            properties:
                                              path:
                                                type: string
                                              readOnly:
                                                type: boolean
                                              server:
                                                type: string
                                          persistentVolumeClaim:
                                            type: object
                                            properties:
                                              claimName:
                                                type: string
                                              readOnly:
                                                type: boolean
                                          photonPersistentDisk:
                                            type: object
                                            properties:
                                              fsType:
                                                type: string
                                              pdID:
                                                type: string
                                          portworxVolume:
                                            type: object
                                            properties:
                                              fsType:
                                                type: string
                                              readOnly:
                                                type: boolean
                                              volumeID:
                                                type: string
                                          projected:
                                            type: object
                                            properties:
                                              defaultMode:
                                                type: integer
                                                format: int32
                                              sources:
                                                type: array
                                                items:
                                                  type: object
                                                  properties:
                                                    clusterTrustBundle:
                                                      type: object
                                                      properties:
                                                        labelSelector:
                                                          type: object
                                                          properties:
                                                            matchExpressions:
                                                              type: array
                                                              items:
                                                                type: object
                                                                properties:
                                                                  key:
                                                                    type: string
                                                                  operator:
                                                                    type: string
                                                                  values:
                                                                    type: array
                                                                    items:
                                                                      type: string
                                                            matchLabels:
                                                              type: object
                                                              additionalProperties:
                                                                type: string
                                                        name:
                                                          type: string
                                                        optional:
                                                          type: boolean
                                                        path:
                                                          type: string
                                                        signerName:
                                                          type: string
                                                    configMap:
                                                      type: object
                                                      properties:
                                                        items:
                                                          type: array
                                                          items:
                                                            type: object
                                                            properties:
                                                              key:
                                                                type: string
                                                              mode:
                                                                type: integer
                                                                format: int32
                                                              path:
                                                                type: string
                                                        name:
                                                          type: string
                                                        optional:
                                                          type: boolean
                                                    downwardAPI:
                                                      type: object
                                                      properties:
                                                        items:
                                                          type: array
                                                          items:
                                                            type: object
                                                            properties:
                                                              fieldRef:
                                                                type: object
                                                                properties:
                                                                  apiVersion:
                                                                    type: string
                                                                  fieldPath:
                                                                    type: string
                                                              mode:
                                                                type: integer
                                                                format: int32
                                                              path:
                                                                type: string
                                                              resourceFieldRef:
                                                                type: object
                                                                properties:
                                                                  containerName:
                                                                    type: string
                                                                  divisor:
                                                                    x-kubernetes-int-or-string: true
                                                                  resource:
                                                                    type: string
                                                    podCertificate:
                                                      type: object
                                                      properties:
                                                        certificateChainPath:
                                                          type: string
                                                        credentialBundlePath:
                                                          type: string
                                                        keyPath:
                                                          type: string
                                                        keyType:
                                                          type: string
                                                        maxExpirationSeconds:
                                                          type: integer
                                                          format: int32
                                                        signerName:
                                                          type: string
                                                    secret:
                                                      type: object
                                                      properties:
                                                        items:
                                                          type: array
                                                          items:
                                                            type: object
                                                            properties:
                                                              key:
                                                                type: string
                                                              mode:
                                                                type: integer
                                                                format: int32
                                                              path:
                                                                type: string
                                                        name:
                                                          type: string
                                                        optional:
                                                          type: boolean
                                                    serviceAccountToken:
                                                      type: object
                                                      properties:
                                                        audience:
                                                          type: string
                                                        expirationSeconds:
                                                          type: integer
                                                          format: int64
                                                        path:
                                                          type: string
                                          quobyte:
                                            type: object
                                            properties:
                                              group:
                                                type: string
                                              readOnly:
                                                type: boolean
                                              registry:
                                                type: string
                                              tenant:
                                                type: string
                                              user:
                                                type: string
                                              volume:
                                                type: string
                                          rbd:
                                            type: object
                                            properties:
                                              fsType:
                                                type: string
                                              image:
                                                type: string
                                              keyring:
                                                type: string
                                              monitors:
                                                type: array
                                                items:
                                                  type: string
                                              pool:
                                                type: string
                                              readOnly:
                                                type: boolean
                                              secretRef:
                                                type: object
                                                properties:
                                                  name:
                                                    type: string
                                              user:
                                                type: string
                                          scaleIO:
                                            type: object
                                            properties:
                                              fsType:
                                                type: string
                                              gateway:
                                                type: string
                                              protectionDomain:
                                                type: string
                                              readOnly:
                                                type: boolean
                                              secretRef:
                                                type: object
                                                properties:
                                                  name:
                                                    type: string
                                              sslEnabled:
                                                type: boolean
                                              storageMode:
                                                type: string
                                              storagePool:
                                                type: string
                                              system:
                                                type: string
                                              volumeName:
                                                type: string
                                          secret:
                                            type: object
                                            properties:
                                              defaultMode:
                                                type: integer
                                                format: int32
                                              items:
                                                type: array
                                                items:
                                                  type: object
                                                  properties:
                                                    key:
                                                      type: string
                                                    mode:
                                                      type: integer
                                                      format: int32
                                                    path:
                                                      type: string
                                              optional:
                                                type: boolean
                                              secretName:
                                                type: string
                                          storageos:
                                            type: object
                                            properties:
                                              fsType:
                                                type: string
                                              readOnly:
                                                type: boolean
                                              secretRef:
                                                type: object
                                                properties:
                                                  name:
                                                    type: string
                                              volumeName:
                                                type: string
                                              volumeNamespace:
                                                type: string
                                          vsphereVolume:
                                            type: object
                                            properties:
                                              fsType:
                                                type: string
                                              storagePolicyID:
                                                type: string
                                              storagePolicyName:
                                                type: string
                                              volumePath:
                                                type: string
                                        required:
                                        - name
                                      x-kubernetes-list-type: map
                                      x-kubernetes-list-map-keys:
                                      - name
                          required:
                          - size
                        compression:
                          default: zstd
                          description: How files are compressed.
                          type: string
                          enum:
                          - zstd
                          - lz4
                          - gzip
                          - none
                        schedules:
                          description: When backups are taken. Missed runs are caught up with one backup. By default weekly, with an incremental backup after much WAL.
                          default: {}
                          type: object
                          properties:
                            full:
                              default: "@weekly"
                              description: When to take a full backup, as a cron schedule of five fields.
                              type: string
                              maxLength: 128
                              x-kubernetes-validations:
                              - rule: self.matches('^(@(yearly|annually|monthly|weekly|daily|hourly)|[-0-9A-Za-z*,/?]+( +[-0-9A-Za-z*,/?]+){4})$')
                                message: must be a cron schedule of five fields, minutes first, such as '0 2 * * SUN', or one such as @daily
                            differential:
                              description: When to back up what has changed since the last full backup.
                              type: string
                              maxLength: 128
                              x-kubernetes-validations:
                              - rule: self.matches('^(@(yearly|annually|monthly|weekly|daily|hourly)|[-0-9A-Za-z*,/?]+( +[-0-9A-Za-z*,/?]+){4})$')
                                message: must be a cron schedule of five fields, minutes first, such as '0 2 * * SUN', or one such as @daily
                            incremental:
                              description: When to back up what has changed since the last backup.
                              type: string
                              maxLength: 128
                              x-kubernetes-validations:
                              - rule: self.matches('^(@(yearly|annually|monthly|weekly|daily|hourly)|[-0-9A-Za-z*,/?]+( +[-0-9A-Za-z*,/?]+){4})$')
                                message: must be a cron schedule of five fields, minutes first, such as '0 2 * * SUN', or one such as @daily
                            verify:
                              description: When to run a restore drill.
                              type: string
                              maxLength: 128
                              x-kubernetes-validations:
                              - rule: self.matches('^(@(yearly|annually|monthly|weekly|daily|hourly)|[-0-9A-Za-z*,/?]+( +[-0-9A-Za-z*,/?]+){4})$')
                                message: must be a cron schedule of five fields, minutes first, such as '0 2 * * SUN', or one such as @daily
                            dump:
                              description: When to take a logical dump of all databases.
                              type: string
                              maxLength: 128
                              x-kubernetes-validations:
                              - rule: self.matches('^(@(yearly|annually|monthly|weekly|daily|hourly)|[-0-9A-Za-z*,/?]+( +[-0-9A-Za-z*,/?]+){4})$')
                                message: must be a cron schedule of five fields, minutes first, such as '0 2 * * SUN', or one such as @daily
                            timeZone:
                              default: UTC
                              description: The zone of these schedules, such as `Europe/Paris`.
                              type: string
                              minLength: 1
                              maxLength: 64
                        retention:
                          default:
                            days: 30
                          description: "What is kept: with neither `days` nor `full`, 30 days. The last good backup is always kept."
                          type: object
                          properties:
                            days:
                              description: Keeps all that is needed to restore to this many days ago.
                              type: integer
                              minimum: 1
                              maximum: 36500
                            full:
                              description: Keeps this many full backups, and all that follows them.
                              type: integer
                              minimum: 1
                              maximum: 9999
                            dumps:
                              description: Keeps this many logical dumps. By default 7.
                              type: integer
                              minimum: 1
                              maximum: 400
                          x-kubernetes-validations:
                          - rule: "!has(self.days) || !has(self.full)"
                            message: must have at most one of days, full
                      required:
                      - name
                      x-kubernetes-validations:
                      - rule: "[has(self.s3), has(self.gcs), has(self.azure), has(self.volume)].exists_one(given, given)"
                        message: must have exactly one of s3, gcs, azure, volume
                      - rule: "has(self.s3) ? has(oldSelf.s3) && self.s3.bucket == oldSelf.s3.bucket && self.s3.path == oldSelf.s3.path : !has(oldSelf.s3)"
                        message: a repository's location and encryption cannot be changed; give the new one another name
                        fieldPath: .s3
                        reason: FieldValueForbidden
                      - rule: "has(self.gcs) ? has(oldSelf.gcs) && self.gcs.bucket == oldSelf.gcs.bucket && self.gcs.path == oldSelf.gcs.path : !has(oldSelf.gcs)"
                        message: a repository's location and encryption cannot be changed; give the new one another name
                        fieldPath: .gcs
                        reason: FieldValueForbidden
                      - rule: "has(self.azure) ? has(oldSelf.azure) && self.azure.account == oldSelf.azure.account && self.azure.container == oldSelf.azure.container && self.azure.path == oldSelf.azure.path : !has(oldSelf.azure)"
                        message: a repository's location and encryption cannot be changed; give the new one another name
                        fieldPath: .azure
                        reason: FieldValueForbidden
                      - rule: "has(self.volume) ? has(oldSelf.volume) : !has(oldSelf.volume)"
                        message: a repository's location and encryption cannot be changed; give the new one another name
                        fieldPath: .volume
                        reason: FieldValueForbidden
                      - rule: "has(self.encryptionKey) ? has(oldSelf.encryptionKey) : !has(oldSelf.encryptionKey)"
                        message: a repository's location and encryption cannot be changed; give the new one another name
                        fieldPath: .encryptionKey
                        reason: FieldValueForbidden
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys:
                    - name
                  snapshots:
                    description: Volume snapshots, from which clones, restores and new members start. They are no backup by themselves.
                    type: object
                    properties:
                      className:
                        description: The VolumeSnapshotClass. By default that of the volumes' driver.
                        type: string
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      schedule:
                        description: When to take a snapshot, as a cron schedule of five fields. By default only on demand.
                        type: string
                        maxLength: 128
                        x-kubernetes-validations:
                        - rule: self.matches('^(@(yearly|annually|monthly|weekly|daily|hourly)|[-0-9A-Za-z*,/?]+( +[-0-9A-Za-z*,/?]+){4})$')
                          message: must be a cron schedule of five fields, minutes first, such as '0 2 * * SUN', or one such as @daily
                      timeZone:
                        default: UTC
                        description: The zone of that schedule, such as `Europe/Paris`.
                        type: string
                        minLength: 1
                        maxLength: 64
                      keep:
                        default: 7
                        description: How many are kept. The oldest goes once a newer one is ready.
                        type: integer
                        minimum: 1
                        maximum: 100
              bootstrap:
                description: Where a new cluster's data comes from. The cluster's own volumes and backups take precedence if they descend from this same request. By default, initdb.
                type: object
                properties:
                  restore:
                    description: Bootstraps the cluster from another cluster's backups.
                    type: object
                    properties:
                      from:
                        type: object
                        properties:
                          cluster:
                            description: The cluster that made the backups. It need not exist.
                            type: string
                            maxLength: 40
                            x-kubernetes-validations:
                            - rule: self.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
                              message: must be lower-case letters, digits and '-', starting with a letter and not ending with '-'
                          stanza:
                            description: In place of `cluster`, for a pgBackRest repository that is not Howdah's. `path` is then its `repo-path`, and `encryptionKey` its `repo-cipher-pass`.
                            type: string
                            maxLength: 128
                            pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                          repository:
                            description: One of that cluster's repositories, or else one of this cluster's. By default the first.
                            type: string
                            maxLength: 30
                            x-kubernetes-validations:
                            - rule: self.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
                              message: must be lower-case letters, digits and '-', starting with a letter and not ending with '-'
                          s3:
                            description: Amazon S3, or any store that speaks its protocol.
                            type: object
                            properties:
                              bucket:
                                type: string
                                maxLength: 255
                                pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                                description: The bucket, which must exist.
                              path:
                                default: /
                                description: The path under which the backups go. Howdah adds `<namespace>/<name>`, so clusters can share a path.
                                type: string
                                maxLength: 256
                                x-kubernetes-validations:
                                - rule: self.matches('^/?([A-Za-z0-9_=+@-][A-Za-z0-9._=+@-]*/?)*$')
                                  message: must be a path such as /postgres, of letters, digits and ._=+@-
                              endpoint:
                                description: The server, if it is not Amazon's. Plain HTTP needs `http://`.
                                type: string
                                maxLength: 256
                                x-kubernetes-validations:
                                - rule: self.matches('^(https?://)?([A-Za-z0-9._-]+|[[][0-9A-Fa-f:]+[]])(:[0-9]{1,5})?/?$')
                                  message: must be a server with no path, such as https://s3.example.com or http://minio:9000
                              region:
                                default: us-east-1
                                description: The bucket's region.
                                type: string
                                maxLength: 64
                                pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                              pathStyle:
                                description: Whether the bucket is named in the path and not in the host. By default, if `endpoint` is set.
                                type: boolean
                              accessKeyId:
                                description: The Secret with the key's id. With no key, workload identity is used.
                                type: object
                                properties:
                                  name:
                                    type: string
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                    description: Its name, in the cluster's namespace.
                                  key:
                                    type: string
                                    minLength: 1
                                    maxLength: 253
                                    description: The key in it.
                                required:
                                - name
                                - key
                              secretAccessKey:
                                description: The Secret with the key.
                                type: object
                                properties:
                                  name:
                                    type: string
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                    description: Its name, in the cluster's namespace.
                                  key:
                                    type: string
                                    minLength: 1
                                    maxLength: 253
                                    description: The key in it.
                                required:
                                - name
                                - key
                              ca:
                                description: The Secret with the certificate of the authority that signed the server's.
                                type: object
                                properties:
                                  name:
                                    type: string
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                    description: Its name, in the cluster's namespace.
                                  key:
                                    type: string
                                    minLength: 1
                                    maxLength: 253
                                    description: The key in it.
                                required:
                                - name
                                - key
                            required:
                            - bucket
                            x-kubernetes-validations:
                            - rule: has(self.accessKeyId) == has(self.secretAccessKey)
                              message: must have both accessKeyId and secretAccessKey, or neither for workload identity
                          gcs:
                            description: Google Cloud Storage.
                            type: object
                            properties:
                              bucket:
                                type: string
                                maxLength: 222
                                pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                                description: The bucket, which must exist.
                              path:
                                default: /
                                description: The path under which the backups go. Howdah adds `<namespace>/<name>`, so clusters can share a path.
                                type: string
                                maxLength: 256
                                x-kubernetes-validations:
                                - rule: self.matches('^/?([A-Za-z0-9_=+@-][A-Za-z0-9._=+@-]*/?)*$')
                                  message: must be a path such as /postgres, of letters, digits and ._=+@-
                              serviceAccountKey:
                                description: The Secret with a service account's key file. With none, workload identity is used.
                                type: object
                                properties:
                                  name:
                                    type: string
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                    description: Its name, in the cluster's namespace.
                                  key:
                                    type: string
                                    minLength: 1
                                    maxLength: 253
                                    description: The key in it.
                                required:
                                - name
                                - key
                            required:
                            - bucket
                          azure:
                            description: Azure Blob Storage.
                            type: object
                            properties:
                              account:
                                type: string
                                maxLength: 64
                                pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                                description: The storage account.
                              container:
                                type: string
                                maxLength: 63
                                pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                                description: The container, which must exist.
                              path:
                                default: /
                                description: The path under which the backups go. Howdah adds `<namespace>/<name>`, so clusters can share a path.
                                type: string
                                maxLength: 256
                                x-kubernetes-validations:
                                - rule: self.matches('^/?([A-Za-z0-9_=+@-][A-Za-z0-9._=+@-]*/?)*$')
                                  message: must be a path such as /postgres, of letters, digits and ._=+@-
                              endpoint:
                                description: The server, if it is not `blob.core.windows.net`.
                                type: string
                                maxLength: 256
                                x-kubernetes-validations:
                                - rule: self.matches('^(https?://)?([A-Za-z0-9._-]+|[[][0-9A-Fa-f:]+[]])(:[0-9]{1,5})?/?$')
                                  message: must be a server with no path, such as https://s3.example.com or http://minio:9000
                              pathStyle:
                                description: Whether the account is named in the path and not in the host.
                                type: boolean
                              accountKey:
                                description: The Secret with the account's key. With no key, a managed identity is used.
                                type: object
                                properties:
                                  name:
                                    type: string
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                    description: Its name, in the cluster's namespace.
                                  key:
                                    type: string
                                    minLength: 1
                                    maxLength: 253
                                    description: The key in it.
                                required:
                                - name
                                - key
                              sasToken:
                                description: The Secret with a shared access signature, in place of `accountKey`.
                                type: object
                                properties:
                                  name:
                                    type: string
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                    description: Its name, in the cluster's namespace.
                                  key:
                                    type: string
                                    minLength: 1
                                    maxLength: 253
                                    description: The key in it.
                                required:
                                - name
                                - key
                              ca:
                                description: The Secret with the certificate of the authority that signed the server's.
                                type: object
                                properties:
                                  name:
                                    type: string
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                    description: Its name, in the cluster's namespace.
                                  key:
                                    type: string
                                    minLength: 1
                                    maxLength: 253
                                    description: The key in it.
                                required:
                                - name
                                - key
                            required:
                            - account
                            - container
                            x-kubernetes-validations:
                            - rule: "!has(self.accountKey) || !has(self.sasToken)"
                              message: must not have two kinds of key
                          encryptionKey:
                            description: The Secret with a passphrase, with which everything is encrypted before it leaves the pod.
                            type: object
                            properties:
                              name:
                                type: string
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                description: Its name, in the cluster's namespace.
                              key:
                                type: string
                                minLength: 1
                                maxLength: 253
                                description: The key in it.
                            required:
                            - name
                            - key
                          namespace:
                            description: The namespace that the source cluster was in. By default this one.
                            type: string
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          incarnation:
                            description: Which of the source's incarnations. By default, the one that has the target.
                            type: string
                            maxLength: 64
                            pattern: ^[0-9]{8}T[0-9]{6}Z-[0-9a-f]+$
                        x-kubernetes-validations:
                        - rule: "[has(self.repository), has(self.s3), has(self.gcs), has(self.azure)].filter(given, given).size() <= 1"
                          message: must have at most one of repository, s3, gcs, azure
                        - rule: "[has(self.cluster), has(self.stanza)].exists_one(given, given)"
                          message: must have exactly one of cluster, stanza
                        - rule: "!has(self.stanza) || has(self.s3) || has(self.gcs) || has(self.azure)"
                          message: must say where the stanza is, with s3, gcs or azure
                        - rule: "!has(self.stanza) || !has(self.__namespace__) && !has(self.incarnation)"
                          message: must have no namespace or incarnation beside a stanza
                        description: Whose backups, and where they are.
                      target:
                        description: Where to stop. By default, at the end of the archive.
                        type: object
                        properties:
                          time:
                            description: Keeps the commits up to this time.
                            type: string
                            format: date-time
                          lsn:
                            description: Keeps the WAL before this location.
                            type: string
                            maxLength: 17
                            pattern: ^[0-9A-Fa-f]{1,5}\/[0-9A-Fa-f]{1,8}$
                          name:
                            description: Stops at this restore point, made by `pg_create_restore_point`. It needs `backup`.
                            type: string
                            minLength: 1
                            maxLength: 63
                          backup:
                            description: "The backup to start from: the name of a PgBackup, or a label. Alone, it is also where to stop."
                            type: string
                            maxLength: 253
                            pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                        x-kubernetes-validations:
                        - rule: "[has(self.time), has(self.lsn), has(self.name)].filter(given, given).size() <= 1"
                          message: must have at most one of time, lsn, name
                        - rule: "!has(self.name) || has(self.backup)"
                          message: must have a backup from before the restore point
                    required:
                    - from
                  clone:
                    description: Makes a throw-away copy of a cluster, with new passwords. Every script runs before any client is admitted.
                    type: object
                    properties:
                      cluster:
                        type: string
                        maxLength: 40
                        x-kubernetes-validations:
                        - rule: self.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
                          message: must be lower-case letters, digits and '-', starting with a letter and not ending with '-'
                        description: The PgCluster to copy.
                      namespace:
                        description: The source's namespace, by default this one. A source in another namespace must list this one in `clones.namespaces`.
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      time:
                        description: A past moment, from the source's repository. By default now, from its primary.
                        type: string
                        format: date-time
                      repository:
                        description: Which repository has `time`. By default the first.
                        type: string
                        minLength: 1
                        maxLength: 63
                    required:
                    - cluster
                    x-kubernetes-validations:
                    - rule: "!has(self.repository) || has(self.time)"
                      message: can have a repository only beside time
                  import:
                    description: Takes roles and databases from any PostgreSQL 10 or newer, with no superuser.
                    type: object
                    properties:
                      secretName:
                        type: string
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        description: The Secret with the source's `uri`. It may also have `password`, `ca.crt`, and `tls.crt` with `tls.key`.
                      databases:
                        description: By default all but `postgres`, the templates, and those of the service itself.
                        minItems: 1
                        maxItems: 64
                        type: array
                        items:
                          type: string
                          minLength: 1
                          maxLength: 63
                      rename:
                        description: Another name here, by the name on the source. The database `postgres` needs one to be imported.
                        type: object
                        additionalProperties:
                          type: string
                          minLength: 1
                          maxLength: 63
                      method:
                        default: Online
                        description: "`Online` replicates every change until a `cutover`. `Dump` copies one moment of each database, and needs no replication."
                        type: string
                        enum:
                        - Online
                        - Dump
                      jobs:
                        default: 4
                        description: How many tables are copied, or indexes built, at once.
                        type: integer
                        minimum: 1
                        maximum: 32
                    required:
                    - secretName
                x-kubernetes-validations:
                - rule: "[has(self.restore), has(self.clone), has(self.__import__)].exists_one(given, given)"
                  message: must have exactly one of restore, clone, import
              clones:
                description: Who may clone this cluster, besides its own namespace.
                type: object
                properties:
                  namespaces:
                    maxItems: 64
                    type: array
                    items:
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    x-kubernetes-list-type: set
                    description: Whoever may create a PgCluster in one of these can copy all of the data, with scripts or without.
                required:
                - namespaces
              expireAfter:
                description: "For a clone: this long after its creation, the clone is deleted with its volumes and Secrets."
                type: string
                maxLength: 32
                x-kubernetes-validations:
                - rule: self.matches('^([0-9]{1,5}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('1s')
                  message: must be a duration of at least 1s, in ms, s, m or h, such as 90s or 1h30m
              follow:
                description: Makes a new cluster a standby of another server. Removing it promotes the cluster at once.
                type: object
                properties:
                  host:
                    description: The server's name or address. It should lead to the source's primary, whichever that is.
                    type: string
                    maxLength: 253
                    pattern: ^[A-Za-z0-9:][A-Za-z0-9._:-]*$
                  port:
                    default: 5432
                    description: The server's port.
                    type: integer
                    minimum: 1
                    maximum: 65535
                  secretName:
                    description: "The Secret of a role that may replicate: `username` and `password`, or `tls.crt` and `tls.key`. With `ca.crt`, the server is verified."
                    type: string
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  user:
                    description: The role, if the Secret does not name it.
                    type: string
                    minLength: 1
                    maxLength: 63
                  keys:
                    description: The Secret's keys, if they have other names.
                    type: object
                    properties:
                      username:
                        description: In place of `username`.
                        type: string
                        minLength: 1
                        maxLength: 253
                      password:
                        description: In place of `password`.
                        type: string
                        minLength: 1
                        maxLength: 253
                  ca:
                    description: The authority that signed the server's certificate, in place of `ca.crt`.
                    type: object
                    properties:
                      name:
                        type: string
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        description: Its name, in the cluster's namespace.
                      key:
                        type: string
                        minLength: 1
                        maxLength: 253
                        description: The key in it.
                    required:
                    - name
                    - key
                  allowPlainText:
                    description: Follows a server that offers no TLS, if the Secret has no certificate. By default false, but true for a cluster whose volumes predate `tls.required`, until that is true.
                    type: boolean
                  from:
                    description: The source's repository. Beside `host`, it supplies WAL whenever streaming is down or the source no longer has that WAL.
                    type: object
                    properties:
                      cluster:
                        description: The cluster that made the backups. It need not exist.
                        type: string
                        maxLength: 40
                        x-kubernetes-validations:
                        - rule: self.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
                          message: must be lower-case letters, digits and '-', starting with a letter and not ending with '-'
                      stanza:
                        description: In place of `cluster`, for a pgBackRest repository that is not Howdah's. `path` is then its `repo-path`, and `encryptionKey` its `repo-cipher-pass`.
                        type: string
                        maxLength: 128
                        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                      repository:
                        description: One of that cluster's repositories, or else one of this cluster's. By default the first.
                        type: string
                        maxLength: 30
                        x-kubernetes-validations:
                        - rule: self.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
                          message: must be lower-case letters, digits and '-', starting with a letter and not ending with '-'
                      s3:
                        description: Amazon S3, or any store that speaks its protocol.
                        type: object
                        properties:
                          bucket:
                            type: string
                            maxLength: 255
                            pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                            description: The bucket, which must exist.
                          path:
                            default: /
                            description: The path under which the backups go. Howdah adds `<namespace>/<name>`, so clusters can share a path.
                            type: string
                            maxLength: 256
                            x-kubernetes-validations:
                            - rule: self.matches('^/?([A-Za-z0-9_=+@-][A-Za-z0-9._=+@-]*/?)*$')
                              message: must be a path such as /postgres, of letters, digits and ._=+@-
                          endpoint:
                            description: The server, if it is not Amazon's. Plain HTTP needs `http://`.
                            type: string
                            maxLength: 256
                            x-kubernetes-validations:
                            - rule: self.matches('^(https?://)?([A-Za-z0-9._-]+|[[][0-9A-Fa-f:]+[]])(:[0-9]{1,5})?/?$')
                              message: must be a server with no path, such as https://s3.example.com or http://minio:9000
                          region:
                            default: us-east-1
                            description: The bucket's region.
                            type: string
                            maxLength: 64
                            pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                          pathStyle:
                            description: Whether the bucket is named in the path and not in the host. By default, if `endpoint` is set.
                            type: boolean
                          accessKeyId:
                            description: The Secret with the key's id. With no key, workload identity is used.
                            type: object
                            properties:
                              name:
                                type: string
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                description: Its name, in the cluster's namespace.
                              key:
                                type: string
                                minLength: 1
                                maxLength: 253
                                description: The key in it.
                            required:
                            - name
                            - key
                          secretAccessKey:
                            description: The Secret with the key.
                            type: object
                            properties:
                              name:
                                type: string
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                description: Its name, in the cluster's namespace.
                              key:
                                type: string
                                minLength: 1
                                maxLength: 253
                                description: The key in it.
                            required:
                            - name
                            - key
                          ca:
                            description: The Secret with the certificate of the authority that signed the server's.
                            type: object
                            properties:
                              name:
                                type: string
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                description: Its name, in the cluster's namespace.
                              key:
                                type: string
                                minLength: 1
                                maxLength: 253
                                description: The key in it.
                            required:
                            - name
                            - key
                        required:
                        - bucket
                        x-kubernetes-validations:
                        - rule: has(self.accessKeyId) == has(self.secretAccessKey)
                          message: must have both accessKeyId and secretAccessKey, or neither for workload identity
                      gcs:
                        description: Google Cloud Storage.
                        type: object
                        properties:
                          bucket:
                            type: string
                            maxLength: 222
                            pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                            description: The bucket, which must exist.
                          path:
                            default: /
                            description: The path under which the backups go. Howdah adds `<namespace>/<name>`, so clusters can share a path.
                            type: string
                            maxLength: 256
                            x-kubernetes-validations:
                            - rule: self.matches('^/?([A-Za-z0-9_=+@-][A-Za-z0-9._=+@-]*/?)*$')
                              message: must be a path such as /postgres, of letters, digits and ._=+@-
                          serviceAccountKey:
                            description: The Secret with a service account's key file. With none, workload identity is used.
                            type: object
                            properties:
                              name:
                                type: string
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                description: Its name, in the cluster's namespace.
                              key:
                                type: string
                                minLength: 1
                                maxLength: 253
                                description: The key in it.
                            required:
                            - name
                            - key
                        required:
                        - bucket
                      azure:
                        description: Azure Blob Storage.
                        type: object
                        properties:
                          account:
                            type: string
                            maxLength: 64
                            pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                            description: The storage account.
                          container:
                            type: string
                            maxLength: 63
                            pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                            description: The container, which must exist.
                          path:
                            default: /
                            description: The path under which the backups go. Howdah adds `<namespace>/<name>`, so clusters can share a path.
                            type: string
                            maxLength: 256
                            x-kubernetes-validations:
                            - rule: self.matches('^/?([A-Za-z0-9_=+@-][A-Za-z0-9._=+@-]*/?)*$')
                              message: must be a path such as /postgres, of letters, digits and ._=+@-
                          endpoint:
                            description: The server, if it is not `blob.core.windows.net`.
                            type: string
                            maxLength: 256
                            x-kubernetes-validations:
                            - rule: self.matches('^(https?://)?([A-Za-z0-9._-]+|[[][0-9A-Fa-f:]+[]])(:[0-9]{1,5})?/?$')
                              message: must be a server with no path, such as https://s3.example.com or http://minio:9000
                          pathStyle:
                            description: Whether the account is named in the path and not in the host.
                            type: boolean
                          accountKey:
                            description: The Secret with the account's key. With no key, a managed identity is used.
                            type: object
                            properties:
                              name:
                                type: string
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                description: Its name, in the cluster's namespace.
                              key:
                                type: string
                                minLength: 1
                                maxLength: 253
                                description: The key in it.
                            required:
                            - name
                            - key
                          sasToken:
                            description: The Secret with a shared access signature, in place of `accountKey`.
                            type: object
                            properties:
                              name:
                                type: string
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                description: Its name, in the cluster's namespace.
                              key:
                                type: string
                                minLength: 1
                                maxLength: 253
                                description: The key in it.
                            required:
                            - name
                            - key
                          ca:
                            description: The Secret with the certificate of the authority that signed the server's.
                            type: object
                            properties:
                              name:
                                type: string
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                description: Its name, in the cluster's namespace.
                              key:
                                type: string
                                minLength: 1
                                maxLength: 253
                                description: The key in it.
                            required:
                            - name
                            - key
                        required:
                        - account
                        - container
                        x-kubernetes-validations:
                        - rule: "!has(self.accountKey) || !has(self.sasToken)"
                          message: must not have two kinds of key
                      encryptionKey:
                        description: The Secret with a passphrase, with which everything is encrypted before it leaves the pod.
                        type: object
                        properties:
                          name:
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            description: Its name, in the cluster's namespace.
                          key:
                            type: string
                            minLength: 1
                            maxLength: 253
                            description: The key in it.
                        required:
                        - name
                        - key
                      namespace:
                        description: The namespace that the source cluster was in. By default this one.
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      incarnation:
                        description: Which of the source's incarnations. By default, the one that has the target.
                        type: string
                        maxLength: 64
                        pattern: ^[0-9]{8}T[0-9]{6}Z-[0-9a-f]+$
                    x-kubernetes-validations:
                    - rule: "[has(self.repository), has(self.s3), has(self.gcs), has(self.azure)].filter(given, given).size() <= 1"
                      message: must have at most one of repository, s3, gcs, azure
                    - rule: "[has(self.cluster), has(self.stanza)].exists_one(given, given)"
                      message: must have exactly one of cluster, stanza
                    - rule: "!has(self.stanza) || has(self.s3) || has(self.gcs) || has(self.azure)"
                      message: must say where the stanza is, with s3, gcs or azure
                    - rule: "!has(self.stanza) || !has(self.__namespace__) && !has(self.incarnation)"
                      message: must have no namespace or incarnation beside a stanza
                x-kubernetes-validations:
                - rule: has(self.host) || has(self.from)
                  message: must have host, from or both
                - rule: has(self.host) == has(self.secretName)
                  message: must have host and secretName together
              serviceAccount:
                description: The account of the members' pods, by default `<name>.agent`.
                type: object
                properties:
                  name:
                    description: An account of your own, in place of `<name>.agent`. It must exist, and is given the agents' rights.
                    type: string
                    maxLength: 63
                    x-kubernetes-validations:
                    - rule: self.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
                      message: must be lower-case letters, digits and '-', starting with a letter and not ending with '-'
                  annotations:
                    description: Annotations for `<name>.agent`, such as those of workload identity.
                    type: object
                    additionalProperties:
                      type: string
                    maxProperties: 256
                x-kubernetes-validations:
                - rule: "!has(self.name) || !has(self.annotations)"
                  message: give name or annotations; an account of your own carries its own annotations
              pooler:
                description: PgBouncer in front of the primary, behind the Service `<name>-pooler`.
                type: object
                properties:
                  instances:
                    default: 2
                    description: How many pods. Each has pools of its own.
                    type: integer
                    minimum: 1
                    maximum: 32
                  mode:
                    default: session
                    description: How long a client keeps its server connection. Only `transaction` hides a switchover.
                    type: string
                    enum:
                    - session
                    - transaction
                  readOnly:
                    description: The same pods also pool for the standbys, behind the Service `<name>-pooler-ro`.
                    type: boolean
                  parameters:
                    description: Settings for PgBouncer, such as `default_pool_size`, which otherwise follows from `max_connections`. Those that Howdah sets itself are refused.
                    type: object
                    additionalProperties:
                      x-kubernetes-preserve-unknown-fields: true
                    maxProperties: 256
                  resources:
                    description: CPU and memory of the `pooler` container.
                    type: object
                    properties:
                      requests:
                        description: What the container is guaranteed, such as `cpu` and `memory`.
                        type: object
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                          pattern: ^[-+]?[.]?[0-9]
                          x-kubernetes-validations:
                          - rule: "type(self) == int ? self >= 0 : isQuantity(self) && !self.startsWith('-')"
                            message: must be a quantity such as 2, 500m or 4Gi
                        maxProperties: 8
                      limits:
                        x-kubernetes-validations:
                        - rule: "!('memory' in self) || (type(self['memory']) == int ? self['memory'] <= 0 || self['memory'] >= 1048576 : !isQuantity(self['memory']) || !quantity(self['memory']).isGreaterThan(quantity('0')) || !quantity(self['memory']).isLessThan(quantity('1Mi')))"
                          message: memory must be at least 1Mi, as in 512Mi; a bare number means bytes, and m means thousandths
                        description: What the container may use at most.
                        type: object
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                          pattern: ^[-+]?[.]?[0-9]
                          x-kubernetes-validations:
                          - rule: "type(self) == int ? self >= 0 : isQuantity(self) && !self.startsWith('-')"
                            message: must be a quantity such as 2, 500m or 4Gi
                        maxProperties: 8
                  podTemplate:
                    description: Merged into each pooler's pod.
                    type: object
                    properties:
                      metadata:
                        description: Labels and annotations for the pods alone.
                        type: object
                        properties:
                          labels:
                            description: Labels to add.
                            type: object
                            additionalProperties:
                              type: string
                            maxProperties: 256
                          annotations:
                            description: Annotations to add.
                            type: object
                            additionalProperties:
                              type: string
                            maxProperties: 256
                      spec:
                        description: Any part of a PodSpec. Containers and volumes are merged by name; Howdah's container is `pooler`.
                        type: object
                        properties:
                          activeDeadlineSeconds:
                            type: integer
                            format: int64
                          affinity:
                            type: object
                            properties:
                              nodeAffinity:
                                type: object
                                properties:
                                  preferredDuringSchedulingIgnoredDuringExecution:
                                    type: array
                                    items:
                                      type: object
                                      properties:
                                        preference:
                                          type: object
                                          properties:
                                            matchExpressions:
                                              type: array
                                              items:
                                                type: object
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    type: array
                                                    items:
                                                      type: string
                                            matchFields:
                                              type: array
                                              items:
                                                type: object
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    type: array
                                                    items:
                                                      type: string
                                        weight:
                                          type: integer
                                          format: int32
                                  requiredDuringSchedulingIgnoredDuringExecution:
                                    type: object
                                    properties:
                                      nodeSelectorTerms:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            matchExpressions:
                                              type: array
                                              items:
                                                type: object
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    type: array
                                                    items:
                                                      type: string
                                            matchFields:
                                              type: array
                                              items:
                                                type: object
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    type: array
                                                    items:
                                                      type: string
                              podAffinity:
                                type: object
                                properties:
                                  preferredDuringSchedulingIgnoredDuringExecution:
                                    type: array
                                    items:
                                      type: object
                                      properties:
                                        podAffinityTerm:
                                          type: object
                                          properties:
                                            labelSelector:
                                              type: object
                                              properties:
                                                matchExpressions:
                                                  type: array
                                                  items:
                                                    type: object
                                                    properties:
                                                      key:
                                                        type: string
                                                      operator:
                                                        type: string
                                                      values:
                                                        type: array
                                                        items:
                                                          type: string
                                                matchLabels:
                                                  type: object
                                                  additionalProperties:
                                                    type: string
                                            matchLabelKeys:
                                              type: array
                                              items:
                                                type: string
                                            mismatchLabelKeys:
                                              type: array
                                              items:
                                                type: string
                                            namespaceSelector:
                                              type: object
                                              properties:
                                                matchExpressions:
                                                  type: array
                                                  items:
                                                    type: object
                                                    properties:
                                                      key:
                                                        type: string
                                                      operator:
                                                        type: string
                                                      values:
                                                        type: array
                                                        items:
                                                          type: string
                                                matchLabels:
                                                  type: object
                                                  additionalProperties:
                                                    type: string
                                            namespaces:
                                              type: array
                                              items:
                                                type: string
                                            topologyKey:
                                              type: string
                                        weight:
                                          type: integer
                                          format: int32
                                  requiredDuringSchedulingIgnoredDuringExecution:
                                    type: array
                                    items:
                                      type: object
                                      properties:
                                        labelSelector:
                                          type: object
                                          properties:
                                            matchExpressions:
                                              type: array
                                              items:
                                                type: object
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    type: array
                                                    items:
                                                      type: string
                                            matchLabels:
                                              type: object
                                              additionalProperties:
                                                type: string
                                        matchLabelKeys:
                                          type: array
                                          items:
                                            type: string
                                        mismatchLabelKeys:
                                          type: array
                                          items:
                                            type: string
                                        namespaceSelector:
                                          type: object
                                          properties:
                                            matchExpressions:
                                              type: array
                                              items:
                                                type: object
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    type: array
                                                    items:
                                                      type: string
                                            matchLabels:
                                              type: object
                                              additionalProperties:
                                                type: string
                                        namespaces:
                                          type: array
                                          items:
                                            type: string
                                        topologyKey:
                                          type: string
                              podAntiAffinity:
                                type: object
                                properties:
                                  preferredDuringSchedulingIgnoredDuringExecution:
                                    type: array
                                    items:
                                      type: object
                                      properties:
                                        podAffinityTerm:
                                          type: object
                                          properties:
                                            labelSelector:
                                              type: object
                                              properties:
                                                matchExpressions:
                                                  type: array
                                                  items:
                                                    type: object
                                                    properties:
                                                      key:
                                                        type: string
                                                      operator:
                                                        type: string
                                                      values:
                                                        type: array
                                                        items:
                                                          type: string
                                                matchLabels:
                                                  type: object
                                                  additionalProperties:
                                                    type: string
                                            matchLabelKeys:
                                              type: array
                                              items:
                                                type: string
                                            mismatchLabelKeys:
                                              type: array
                                              items:
                                                type: string
                                            namespaceSelector:
                                              type: object
                                              properties:
                                                matchExpressions:
                                                  type: array
                                                  items:
                                                    type: object
                                                    properties:
                                                      key:
                                                        type: string
                                                      operator:
                                                        type: string
                                                      values:
                                                        type: array
                                                        items:
                                                          type: string
                                                matchLabels:
                                                  type: object
                                                  additionalProperties:
                                                    type: string
                                            namespaces:
                                              type: array
                                              items:
                                                type: string
                                            topologyKey:
                                              type: string
                                        weight:
                                          type: integer
                                          format: int32
                                  requiredDuringSchedulingIgnoredDuringExecution:
                                    type: array
                                    items:
                                      type: object
                                      properties:
                                        labelSelector:
                                          type: object
                                          properties:
                                            matchExpressions:
                                              type: array
                                              items:
                                                type: object
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    type: array
                                                    items:
                                                      type: string
                                            matchLabels:
                                              type: object
                                              additionalProperties:
                                                type: string
                                        matchLabelKeys:
                                          type: array
                                          items:
                                            type: string
                                        mismatchLabelKeys:
                                          type: array
                                          items:
                                            type: string
                                        namespaceSelector:
                                          type: object
                                          properties:
                                            matchExpressions:
                                              type: array
                                              items:
                                                type: object
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    type: array
                                                    items:
                                                      type: string
                                            matchLabels:
                                              type: object
                                              additionalProperties:
                                                type: string
                                        namespaces:
                                          type: array
                                          items:
                                            type: string
                                        topologyKey:
                                          type: string
                          automountServiceAccountToken:
                            type: boolean
                          containers:
                            type: array
                            items:
                              type: object
                              properties:
                                args:
                                  type: array
                                  items:
                                    type: string
                                command:
                                  type: array
                                  items:
                                    type: string
                                env:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                      valueFrom:
                                        type: object
                                        properties:
                                          configMapKeyRef:
                                            type: object
                                            properties:
                                              key:
                                                type: string
                                              name:
                                                type: string
                                              optional:
                                                type: boolean
                                          fieldRef:
                                            type: object
                                            properties:
                                              apiVersion:
                                                type: string
                                              fieldPath:
                                                type: string
                                          fileKeyRef:
                                            type: object
                                            properties:
                                              key:
                                                type: string
                                              optional:
                                                type: boolean
                                              path:
                                                type: string
                                              volumeName:
                                                type: string
                                          resourceFieldRef:
                                            type: object
                                            properties:
                                              containerName:
                                                type: string
                                              divisor:
                                                x-kubernetes-int-or-string: true
                                              resource:
                                                type: string
                                          secretKeyRef:
                                            type: object
                                            properties:
                                              key:
                                                type: string
                                              name:
                                                type: string
                                              optional:
                                                type: boolean
                                    required:
                                    - name
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys:
                                  - name
                                envFrom:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      configMapRef:
                                        type: object
                                        properties:
                                          name:
                                            type: string
                                          optional:
                                            type: boolean
                                      prefix:
                                        type: string
                                      secretRef:
                                        type: object
                                        properties:
                                          name:
                                            type: string
                                          optional:
                                            type: boolean
                                image:
                                  type: string
                                imagePullPolicy:
                                  type: string
                                lifecycle:
                                  type: object
                                  properties:
                                    postStart:
                                      type: object
                                      properties:
                                        exec:
                                          type: object
                                          properties:
                                            command:
                                              type: array
                                              items:
                                                type: string
                                        httpGet:
                                          type: object
                                          properties:
                                            host:
                                              type: string
                                            httpHeaders:
                                              type: array
                                              items:
                                                type: object
                                                properties:
                                                  name:
                                                    type: string
                                                  value:
                                                    type: string
                                            path:
                                              type: string
                                            port:
                                              x-kubernetes-int-or-string: true
                                            scheme:
                                              type: string
                                        sleep:
                                          type: object
                                          properties:
                                            seconds:
                                              type: integer
                                              format: int64
                                        tcpSocket:
                                          type: object
                                          properties:
                                            host:
                                              type: string
                                            port:
                                              x-kubernetes-int-or-string: true
                                    preStop:
                                      type: object
                                      properties:
                                        exec:
                                          type: object
                                          properties:
                                            command:
                                              type: array
                                              items:
                                                type: string
                                        httpGet:
                                          type: object
                                          properties:
                                            host:
                                              type: string
                                            httpHeaders:
                                              type: array
                                              items:
                                                type: object
                                                properties:
                                                  name:
                                                    type: string
                                                  value:
                                                    type: string
                                            path:
                                              type: string
                                            port:
                                              x-kubernetes-int-or-string: true
                                            scheme:
                                              type: string
                                        sleep:
                                          type: object
                                          properties:
                                            seconds:
                                              type: integer
                                              format: int64
                                        tcpSocket:
                                          type: object
                                          properties:
                                            host:
                                              type: string
                                            port:
                                              x-kubernetes-int-or-string: true
                                    stopSignal:
                                      type: string
                                livenessProbe:
                                  type: object
                                  properties:
                                    exec:
                                      type: object
                                      properties:
                                        command:
                                          type: array
                                          items:
                                            type: string
                                    failureThreshold:
                                      type: integer
                                      format: int32
                                    grpc:
                                      type: object
                                      properties:
                                        port:
                                          type: integer
                                          format: int32
                                        service:
                                          type: string
                                    httpGet:
                                      type: object
                                      properties:
                                        host:
                                          type: string
                                        httpHeaders:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              name:
                                                type: string
                                              value:
                                                type: string
                                        path:
                                          type: string
                                        port:
                                          x-kubernetes-int-or-string: true
                                        scheme:
                                          type: string
                                    initialDelaySeconds:
                                      type: integer
                                      format: int32
                                    periodSeconds:
                                      type: integer
                                      format: int32
                                    successThreshold:
                                      type: integer
                                      format: int32
                                    tcpSocket:
                                      type: object
                                      properties:
                                        host:
                                          type: string
                                        port:
                                          x-kubernetes-int-or-string: true
                                    terminationGracePeriodSeconds:
                                      type: integer
                                      format: int64
                                    timeoutSeconds:
                                      type: integer
                                      format: int32
                                name:
                                  type: string
                                ports:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      containerPort:
                                        type: integer
                                        format: int32
                                      hostIP:
                                        type: string
                                      hostPort:
                                        type: integer
                                        format: int32
                                      name:
                                        type: string
                                      protocol:
                                        type: string
                                        default: TCP
                                    required:
                                    - containerPort
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys:
                                  - containerPort
                                  - protocol
                                readinessProbe:
                                  type: object
                                  properties:
                                    exec:
                                      type: object
                                      properties:
                                        command:
                                          type: array
                                          items:
                                            type: string
                                    failureThreshold:
                                      type: integer
                                      format: int32
                                    grpc:
                                      type: object
                                      properties:
                                        port:
                                          type: integer
                                          format: int32
                                        service:
                                          type: string
                                    httpGet:
                                      type: object
                                      properties:
                                        host:
                                          type: string
                                        httpHeaders:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              name:
                                                type: string
                                              value:
                                                type: string
                                        path:
                                          type: string
                                        port:
                                          x-kubernetes-int-or-string: true
                                        scheme:
                                          type: string
                                    initialDelaySeconds:
                                      type: integer
                                      format: int32
                                    periodSeconds:
                                      type: integer
                                      format: int32
                                    successThreshold:
                                      type: integer
                                      format: int32
                                    tcpSocket:
                                      type: object
                                      properties:
                                        host:
                                          type: string
                                        port:
                                          x-kubernetes-int-or-string: true
                                    terminationGracePeriodSeconds:
                                      type: integer
                                      format: int64
                                    timeoutSeconds:
                                      type: integer
                                      format: int32
                                resizePolicy:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      resourceName:
                                        type: string
                                      restartPolicy:
                                        type: string
                                resources:
                                  type: object
                                  properties:
                                    claims:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          name:
                                            type: string
                                          request:
                                            type: string
                                        required:
                                        - name
                                      x-kubernetes-list-type: map
                                      x-kubernetes-list-map-keys:
                                      - name
                                    limits:
                                      type: object
                                      additionalProperties:
                                        x-kubernetes-int-or-string: true
                                    requests:
                                      type: object
                                      additionalProperties:
                                        x-kubernetes-int-or-string: true
                                restartPolicy:
                                  type: string
                                restartPolicyRules:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      action:
                                        type: string
                                      exitCodes:
                                        type: object
                                        properties:
                                          operator:
                                            type: string
                                          values:
                                            type: array
                                            items:
                                              type: integer
                                              format: int32
                                securityContext:
                                  type: object
                                  properties:
                                    allowPrivilegeEscalation:
                                      type: boolean
                                    appArmorProfile:
                                      type: object
                                      properties:
                                        localhostProfile:
                                          type: string
                                        type:
                                          type: string
                                    capabilities:
                                      type: object
                                      properties:
                                        add:
                                          type: array
                                          items:
                                            type: string
                                        drop:
                                          type: array
                                          items:
                                            type: string
                                    privileged:
                                      type: boolean
                                    procMount:
                                      type: string
                                    readOnlyRootFilesystem:
                                      type: boolean
                                    runAsGroup:
                                      type: integer
                                      format: int64
                                    runAsNonRoot:
                                      type: boolean
                                    runAsUser:
                                      type: integer
                                      format: int64
                                    seLinuxOptions:
                                      type: object
                                      properties:
                                        level:
                                          type: string
                                        role:
                                          type: string
                                        type:
                                          type: string
                                        user:
                                          type: string
                                    seccompProfile:
                                      type: object
                                      properties:
                                        localhostProfile:
                                          type: string
                                        type:
                                          type: string
                                    windowsOptions:
                                      type: object
                                      properties:
                                        gmsaCredentialSpec:
                                          type: string
                                        gmsaCredentialSpecName:
                                          type: string
                                        hostProcess:
                                          type: boolean
                                        runAsUserName:
                                          type: string
                                startupProbe:
                                  type: object
                                  properties:
                                    exec:
                                      type: object
                                      properties:
                                        command:
                                          type: array
                                          items:
                                            type: string
                                    failureThreshold:
                                      type: integer
                                      format: int32
                                    grpc:
                                      type: object
                                      properties:
                                        port:
                                          type: integer
                                          format: int32
                                        service:
                                          type: string
                                    httpGet:
                                      type: object
                                      properties:
                                        host:
                                          type: string
                                        httpHeaders:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              name:
                                                type: string
                                              value:
                                                type: string
                                        path:
                                          type: string
                                        port:
                                          x-kubernetes-int-or-string: true
                                        scheme:
                                          type: string
                                    initialDelaySeconds:
                                      type: integer
                                      format: int32
                                    periodSeconds:
                                      type: integer
                                      format: int32
                                    successThreshold:
                                      type: integer
                                      format: int32
                                    tcpSocket:
                                      type: object
                                      properties:
                                        host:
                                          type: string
                                        port:
                                          x-kubernetes-int-or-string: true
                                    terminationGracePeriodSeconds:
                                      type: integer
                                      format: int64
                                    timeoutSeconds:
                                      type: integer
                                      format: int32
                                stdin:
                                  type: boolean
                                stdinOnce:
                                  type: boolean
                                terminationMessagePath:
                                  type: string
                                terminationMessagePolicy:
                                  type: string
                                tty:
                                  type: boolean
                                volumeDevices:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      devicePath:
                                        type: string
                                      name:
                                        type: string
                                    required:
                                    - devicePath
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys:
                                  - devicePath
                                volumeMounts:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      mountPath:
                                        type: string
                                      mountPropagation:
                                        type: string
                                      name:
                                        type: string
                                      readOnly:
                                        type: boolean
                                      recursiveReadOnly:
                                        type: string
                                      subPath:
                                        type: string
                                      subPathExpr:
                                        type: string
                                    required:
                                    - mountPath
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys:
                                  - mountPath
                                workingDir:
                                  type: string
                              required:
                              - name
                            x-kubernetes-list-type: map
                            x-kubernetes-list-map-keys:
                            - name
                          dnsConfig:
                            type: object
                            properties:
                              nameservers:
                                type: array
                                items:
                                  type: string
                              options:
                                type: array
                                items:
                                  type: object
                                  properties:
                                    name:
                                      type: string
                                    value:
                                      type: string
                              searches:
                                type: array
                                items:
                                  type: string
                          dnsPolicy:
                            type: string
                          enableServiceLinks:
                            type: boolean
                          hostAliases:
                            type: array
                            items:
                              type: object
                              properties:
                                hostnames:
                                  type: array
                                  items:
                                    type: string
                                ip:
                                  type: string
                              required:
                              - ip
                            x-kubernetes-list-type: map
                            x-kubernetes-list-map-keys:
                            - ip
                          hostIPC:
                            type: boolean
                          hostNetwork:
                            type: boolean
                          hostPID:
                            type: boolean
                          hostUsers:
                            type: boolean
                          hostname:
                            type: string
                          hostnameOverride:
                            type: string
                          imagePullSecrets:
                            type: array
                            items:
                              type: object
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                            x-kubernetes-list-type: map
                            x-kubernetes-list-map-keys:
                            - name
                          initContainers:
                            type: array
                            items:
                              type: object
                              properties:
                                args:
                                  type: array
                                  items:
                                    type: string
                                command:
                                  type: array
                                  items:
                                    type: string
                                env:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                      valueFrom:
                                        type: object
                                        properties:
                                          configMapKeyRef:
                                            type: object
                                            properties:
                                              key:
                                                type: string
                                              name:
                                                type: string
                                              optional:
                                                type: boolean
                                          fieldRef:
                                            type: object
                                            properties:
                                              apiVersion:
                                                type: string
                                              fieldPath:
                                                type: string
                                          fileKeyRef:
                                            type: object
                                            properties:
                                              key:
                                                type: string
                                              optional:
                                                type: boolean
                                              path:
                                                type: string
                                              volumeName:
                                                type: string
                                          resourceFieldRef:
                                            type: object
                                            properties:
                                              containerName:
                                                type: string
                                              divisor:
                                                x-kubernetes-int-or-string: true
                                              resource:
                                                type: string
                                          secretKeyRef:
                                            type: object
                                            properties:
                                              key:
                                                type: string
                                              name:
                                                type: string
                                              optional:
                                                type: boolean
                                    required:
                                    - name
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys:
                                  - name
                                envFrom:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      configMapRef:
                                        type: object
                                        properties:
                                          name:
                                            type: string
                                          optional:
                                            type: boolean
                                      prefix:
                                        type: string
                                      secretRef:
                                        type: object
                                        properties:
                                          name:
                                            type: string
                                          optional:
                                            type: boolean
                                image:
                                  type: string
                                imagePullPolicy:
                                  type: string
                                lifecycle:
                                  type: object
                                  properties:
                                    postStart:
                                      type: object
                                      properties:
                                        exec:
                                          type: object
                                          properties:
                                            command:
                                              type: array
                                              items:
                                                type: string
                                        httpGet:
                                          type: object
                                          properties:
                                            host:
                                              type: string
                                            httpHeaders:
                                              type: array
                                              items:
                                                type: object
                                                properties:
                                                  name:
                                                    type: string
                                                  value:
                                                    type: string
                                            path:
                                              type: string
                                            port:
                                              x-kubernetes-int-or-string: true
                                            scheme:
                                              type: string
                                        sleep:
                                          type: object
                                          properties:
                                            seconds:
                                              type: integer
                                              format: int64
                                        tcpSocket:
                                          type: object
                                          properties:
                                            host:
                                              type: string
                                            port:
                                              x-kubernetes-int-or-string: true
                                    preStop:
                                      type: object
                                      properties:
                                        exec:
                                          type: object
                                          properties:
                                            command:
                                              type: array
                                              items:
                                                type: string
                                        httpGet:
                                          type: object
                                          properties:
                                            host:
                                              type: string
                                            httpHeaders:
                                              type: array
                                              items:
                                                type: object
                                                properties:
                                                  name:
                                                    type: string
                                                  value:
                                                    type: string
                                            path:
                                              type: string
                                            port:
                                              x-kubernetes-int-or-string: true
                                            scheme:
                                              type: string
                                        sleep:
                                          type: object
                                          properties:
                                            seconds:
                                              type: integer
                                              format: int64
                                        tcpSocket:
                                          type: object
                                          properties:
                                            host:
                                              type: string
                                            port:
                                              x-kubernetes-int-or-string: true
                                    stopSignal:
                                      type: string
                                livenessProbe:
                                  type: object
                                  properties:
                                    exec:
                                      type: object
                                      properties:
                                        command:
                                          type: array
                                          items:
                                            type: string
                                    failureThreshold:
                                      type: integer
                                      format: int32
                                    grpc:
                                      type: object
                                      properties:
                                        port:
                                          type: integer
                                          format: int32
                                        service:
                                          type: string
                                    httpGet:
                                      type: object
                                      properties:
                                        host:
                                          type: string
                                        httpHeaders:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              name:
                                                type: string
                                              value:
                                                type: string
                                        path:
                                          type: string
                                        port:
                                          x-kubernetes-int-or-string: true
                                        scheme:
                                          type: string
                                    initialDelaySeconds:
                                      type: integer
                                      format: int32
                                    periodSeconds:
                                      type: integer
                                      format: int32
                                    successThreshold:
                                      type: integer
                                      format: int32
                                    tcpSocket:
                                      type: object
                                      properties:
                                        host:
                                          type: string
                                        port:
                                          x-kubernetes-int-or-string: true
                                    terminationGracePeriodSeconds:
                                      type: integer
                                      format: int64
                                    timeoutSeconds:
                                      type: integer
                                      format: int32
                                name:
                                  type: string
                                ports:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      containerPort:
                                        type: integer
                                        format: int32
                                      hostIP:
                                        type: string
                                      hostPort:
                                        type: integer
                                        format: int32
                                      name:
                                        type: string
                                      protocol:
                                        type: string
                                        default: TCP
                                    required:
                                    - containerPort
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys:
                                  - containerPort
                                  - protocol
                                readinessProbe:
                                  type: object
                                  properties:
                                    exec:
                                      type: object
                                      properties:
                                        command:
                                          type: array
                                          items:
                                            type: string
                                    failureThreshold:
                                      type: integer
                                      format: int32
                                    grpc:
                                      type: object
                                      properties:
                                        port:
                                          type: integer
                                          format: int32
                                        service:
                                          type: string
                                    httpGet:
                                      type: object
                                      properties:
                                        host:
                                          type: string
                                        httpHeaders:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              name:
                                                type: string
                                              value:
                                                type: string
                                        path:
                                          type: string
                                        port:
                                          x-kubernetes-int-or-string: true
                                        scheme:
                                          type: string
                                    initialDelaySeconds:
                                      type: integer
                                      format: int32
                                    periodSeconds:
                                      type: integer
                                      format: int32
                                    successThreshold:
                                      type: integer
                                      format: int32
                                    tcpSocket:
                                      type: object
                                      properties:
                                        host:
                                          type: string
                                        port:
                                          x-kubernetes-int-or-string: true
                                    terminationGracePeriodSeconds:
                                      type: integer
                                      format: int64
                                    timeoutSeconds:
                                      type: integer
                                      format: int32
                                resizePolicy:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      resourceName:
                                        type: string
                                      restartPolicy:
                                        type: string
                                resources:
                                  type: object
                                  properties:
                                    claims:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          name:
                                            type: string
                                          request:
                                            type: string
                                        required:
                                        - name
                                      x-kubernetes-list-type: map
                                      x-kubernetes-list-map-keys:
                                      - name
                                    limits:
                                      type: object
                                      additionalProperties:
                                        x-kubernetes-int-or-string: true
                                    requests:
                                      type: object
                                      additionalProperties:
                                        x-kubernetes-int-or-string: true
                                restartPolicy:
                                  type: string
                                restartPolicyRules:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      action:
                                        type: string
                                      exitCodes:
                                        type: object
                                        properties:
                                          operator:
                                            type: string
                                          values:
                                            type: array
                                            items:
                                              type: integer
                                              format: int32
                                securityContext:
                                  type: object
                                  properties:
                                    allowPrivilegeEscalation:
                                      type: boolean
                                    appArmorProfile:
                                      type: object
                                      properties:
                                        localhostProfile:
                                          type: string
                                        type:
                                          type: string
                                    capabilities:
                                      type: object
                                      properties:
                                        add:
                                          type: array
                                          items:
                                            type: string
                                        drop:
                                          type: array
                                          items:
                                            type: string
                                    privileged:
                                      type: boolean
                                    procMount:
                                      type: string
                                    readOnlyRootFilesystem:
                                      type: boolean
                                    runAsGroup:
                                      type: integer
                                      format: int64
                                    runAsNonRoot:
                                      type: boolean
                                    runAsUser:
                                      type: integer
                                      format: int64
                                    seLinuxOptions:
                                      type: object
                                      properties:
                                        level:
                                          type: string
                                        role:
                                          type: string
                                        type:
                                          type: string
                                        user:
                                          type: string
                                    seccompProfile:
                                      type: object
                                      properties:
                                        localhostProfile:
                                          type: string
                                        type:
                                          type: string
                                    windowsOptions:
                                      type: object
                                      properties:
                                        gmsaCredentialSpec:
                                          type: string
                                        gmsaCredentialSpecName:
                                          type: string
                                        hostProcess:
                                          type: boolean
                                        runAsUserName:
                                          type: string
                                startupProbe:
                                  type: object
                                  properties:
                                    exec:
                                      type: object
                                      properties:
                                        command:
                                          type: array
                                          items:
                                            type: string
                                    failureThreshold:
                                      type: integer
                                      format: int32
                                    grpc:
                                      type: object
                                      properties:
                                        port:
                                          type: integer
                                          format: int32
                                        service:
                                          type: string
                                    httpGet:
                                      type: object
                                      properties:
                                        host:
                                          type: string
                                        httpHeaders:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              name:
                                                type: string
                                              value:
                                                type: string
                                        path:
                                          type: string
                                        port:
                                          x-kubernetes-int-or-string: true
                                        scheme:
                                          type: string
                                    initialDelaySeconds:
                                      type: integer
                                      format: int32
                                    periodSeconds:
                                      type: integer
                                      format: int32
                                    successThreshold:
                                      type: integer
                                      format: int32
                                    tcpSocket:
                                      type: object
                                      properties:
                                        host:
                                          type: string
                                        port:
                                          x-kubernetes-int-or-string: true
                                    terminationGracePeriodSeconds:
                                      type: integer
                                      format: int64
                                    timeoutSeconds:
                                      type: integer
                                      format: int32
                                stdin:
                                  type: boolean
                                stdinOnce:
                                  type: boolean
                                terminationMessagePath:
                                  type: string
                                terminationMessagePolicy:
                                  type: string
                                tty:
                                  type: boolean
                                volumeDevices:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      devicePath:
                                        type: string
                                      name:
                                        type: string
                                    required:
                                    - devicePath
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys:
                                  - devicePath
                                volumeMounts:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      mountPath:
                                        type: string
                                      mountPropagation:
                                        type: string
                                      name:
                                        type: string
                                      readOnly:
                                        type: boolean
                                      recursiveReadOnly:
                                        type: string
                                      subPath:
                                        type: string
                                      subPathExpr:
                                        type: string
                                    required:
                                    - mountPath
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys:
                                  - mountPath
                                workingDir:
                                  type: string
                              required:
                              - name
                            x-kubernetes-list-type: map
                            x-kubernetes-list-map-keys:
                            - name
                          nodeName:
                            type: string
                          nodeSelector:
                            type: object
                            additionalProperties:
                              type: string
                          os:
                            type: object
                            properties:
                              name:
                                type: string
                          overhead:
                            type: object
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                          preemptionPolicy:
                            type: string
                          priority:
                            type: integer
                            format: int32
                          priorityClassName:
                            type: string
                          readinessGates:
                            type: array
                            items:
                              type: object
                              properties:
                                conditionType:
                                  type: string
                          resourceClaims:
                            type: array
                            items:
                              type: object
                              properties:
                                name:
                                  type: string
                                resourceClaimName:
                                  type: string
                                resourceClaimTemplateName:
                                  type: string
                              required:
                              - name
                            x-kubernetes-list-type: map
                            x-kubernetes-list-map-keys:
                            - name
                          resources:
                            type: object
                            properties:
                              claims:
                                type: array
                                items:
                                  type: object
                                  properties:
                                    name:
                                      type: string
                                    request:
                                      type: string
                                  required:
                                  - name
                                x-kubernetes-list-type: map
                                x-kubernetes-list-map-keys:
                                - name
                              limits:
                                type: object
                                additionalProperties:
                                  x-kubernetes-int-or-string: true
                              requests:
                                type: object
                                additionalProperties:
                                  x-kubernetes-int-or-string: true
                          restartPolicy:
                            type: string
                          runtimeClassName:
                            type: string
                          schedulerName:
                            type: string
                          schedulingGates:
                            type: array
                            items:
                              type: object
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                            x-kubernetes-list-type: map
                            x-kubernetes-list-map-keys:
                            - name
                          securityContext:
                            type: object
                            properties:
                              appArmorProfile:
                                type: object
                                properties:
                                  localhostProfile:
                                    type: string
                                  type:
                                    type: string
                              fsGroup:
                                type: integer
                                format: int64
                              fsGroupChangePolicy:
                                type: string
                              runAsGroup:
                                type: integer
                                format: int64
                              runAsNonRoot:
                                type: boolean
                              runAsUser:
                                type: integer
                                format: int64
                              seLinuxChangePolicy:
                                type: string
                              seLinuxOptions:
                                type: object
                                properties:
                                  level:
                                    type: string
                                  role:
                                    type: string
                                  type:
                                    type: string
                                  user:
                                    type: string
                              seccompProfile:
                                type: object
                                properties:
                                  localhostProfile:
                                    type: string
                                  type:
                                    type: string
                              supplementalGroups:
                                type: array
                                items:
                                  type: integer
                                  format: int64
                              supplementalGroupsPolicy:
                                type: string
                              sysctls:
                                type: array
                                items:
                                  type: object
                                  properties:
                                    name:
                                      type: string
                                    value:
                                      type: string
                              windowsOptions:
                                type: object
                                properties:
                                  gmsaCredentialSpec:
                                    type: string
                                  gmsaCredentialSpecName:
                                    type: string
                                  hostProcess:
                                    type: boolean
                                  runAsUserName:
                                    type: string
                          serviceAccount:
                            type: string
                          serviceAccountName:
                            type: string
                          setHostnameAsFQDN:
                            type: boolean
                          shareProcessNamespace:
                            type: boolean
                          subdomain:
                            type: string
                          terminationGracePeriodSeconds:
                            type: integer
                            format: int64
                          tolerations:
                            type: array
                            items:
                              type: object
                              properties:
                                effect:
                                  type: string
                                key:
                                  type: string
                                operator:
                                  type: string
                                tolerationSeconds:
                                  type: integer
                                  format: int64
                                value:
                                  type: string
                          topologySpreadConstraints:
                            type: array
                            items:
                              type: object
                              properties:
                                labelSelector:
                                  type: object
                                  properties:
                                    matchExpressions:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            type: array
                                            items:
                                              type: string
                                    matchLabels:
                                      type: object
                                      additionalProperties:
                                        type: string
                                matchLabelKeys:
                                  type: array
                                  items:
                                    type: string
                                maxSkew:
                                  type: integer
                                  format: int32
                                minDomains:
                                  type: integer
                                  format: int32
                                nodeAffinityPolicy:
                                  type: string
                                nodeTaintsPolicy:
                                  type: string
                                topologyKey:
                                  type: string
                                whenUnsatisfiable:
                                  type: string
                              required:
                              - topologyKey
                              - whenUnsatisfiable
                            x-kubernetes-list-type: map
                            x-kubernetes-list-map-keys:
                            - topologyKey
                            - whenUnsatisfiable
                          volumes:
                            type: array
                            items:
                              type: object
                              properties:
                                awsElasticBlockStore:
                                  type: object
                                  properties:
                                    fsType:
                                      type: string
                                    partition:
                                      type: integer
                                      format: int32
                                    readOnly:
                                      type: boolean
                                    volumeID:
                                      type: string
                                azureDisk:
                                  type: object
                                  properties:
                                    cachingMode:
                                      type: string
                                    diskName:
                                      type: string
                                    diskURI:
                                      type: string
                                    fsType:
                                      type: string
                                    kind:
                                      type: string
                                    readOnly:
                                      type: boolean
                                azureFile:
                                  type: object
                                  properties:
                                    readOnly:
                                      type: boolean
                                    secretName:
                                      type: string
                                    shareName:
                                      type: string
                                cephfs:
                                  type: object
                                  properties:
                                    monitors:
                                      type: array
                                      items:
                                        type: string
                                    path:
                                      type: string
                                    readOnly:
                                      type: boolean
                                    secretFile:
                                      type: string
                                    secretRef:
                                      type: object
                                      properties:
                                        name:
                                          type: string
                                    user:
                                      type: string
                                cinder:
                                  type: object
                                  properties:
                                    fsType:
                                      type: string
                                    readOnly:
                                      type: boolean
                                    secretRef:
                                      type: object
                                      properties:
                                        name:
                                          type: string
                                    volumeID:
                                      type: string
                                configMap:
                                  type: object
                                  properties:
                                    defaultMode:
                                      type: integer
                                      format: int32
                                    items:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          key:
                                            type: string
                                          mode:
                                            type: integer
                                            format: int32
                                          path:
                                            type: string
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                csi:
                                  type: object
                                  properties:
                                    driver:
                                      type: string
                                    fsType:
                                      type: string
                                    nodePublishSecretRef:
                                      type: object
                                      properties:
                                        name:
                                          type: string
                                    readOnly:
                                      type: boolean
                                    volumeAttributes:
                                      type: object
                                      additionalProperties:
                                        type: string
                                downwardAPI:
                                  type: object
                                  properties:
                                    defaultMode:
                                      type: integer
                                      format: int32
                                    items:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          fieldRef:
                                            type: object
                                            properties:
                                              apiVersion:
                                                type: string
                                              fieldPath:
                                                type: string
                                          mode:
                                            type: integer
                                            format: int32
                                          path:
                                            type: string
                                          resourceFieldRef:
                                            type: object
                                            properties:
                                              containerName:
                                                type: string
                                              divisor:
                                                x-kubernetes-int-or-string: true
                                              resource:
                                                type: string
                                emptyDir:
                                  type: object
                                  properties:
                                    medium:
                                      type: string
                                    sizeLimit:
                                      x-kubernetes-int-or-string: true
                                ephemeral:
                                  type: object
                                  properties:
                                    volumeClaimTemplate:
                                      type: object
                                      properties:
                                        metadata:
                                          type: object
                                          properties:
                                            annotations:
                                              type: object
                                              additionalProperties:
                                                type: string
                                            labels:
                                              type: object
                                              additionalProperties:
                                                type: string
                                        spec:
                                          type: object
                                          properties:
                                            accessModes:
                                              type: array
                                              items:
                                                type: string
                                            dataSource:
                                              type: object
                                              properties:
                                                apiGroup:
                                                  type: string
                                                kind:
                                                  type: string
                                                name:
                                                  type: string
                                            dataSourceRef:
                                              type: object
                                              properties:
                                                apiGroup:
                                                  type: string
                                                kind:
                                                  type: string
                                                name:
                                                  type: string
                                                namespace:
                                                  type: string
                                            resources:
                                              type: object
                                              properties:
                                                limits:
                                                  type: object
                                                  additionalProperties:
                                                    x-kubernetes-int-or-string: true
                                                requests:
                                                  type: object
                                                  additionalProperties:
                                                    x-kubernetes-int-or-string: true
                                            selector:
                                              type: object
                                              properties:
                                                matchExpressions:
                                                  type: array
                                                  items:
                                                    type: object
                                                    properties:
                                                      key:
                                                        type: string
                                                      operator:
                                                        type: string
                                                      values:
                                                        type: array
                                                        items:
                                                          type: string
                                                matchLabels:
                                                  type: object
                                                  additionalProperties:
                                                    type: string
                                            storageClassName:
                                              type: string
                                            volumeAttributesClassName:
                                              type: string
                                            volumeMode:
                                              type: string
                                            volumeName:
                                              type: string
                                fc:
                                  type: object
                                  properties:
                                    fsType:
                                      type: string
                                    lun:
                                      type: integer
                                      format: int32
                                    readOnly:
                                      type: boolean
                                    targetWWNs:
                                      type: array
                                      items:
                                        type: string
                                    wwids:
                                      type: array
                                      items:
                                        type: string
                                flexVolume:
                                  type: object
                                  properties:
                                    driver:
                                      type: string
                                    fsType:
                                      type: string
                                    options:
                                      type: object
                                      additionalProperties:
                                        type: string
                                    readOnly:
                                      type: boolean
                                    secretRef:
                                      type: object
                                      properties:
                                        name:
                                          type: string
                                flocker:
                                  type: object
                                  properties:
                                    datasetName:
                                      type: string
                                    datasetUUID:
                                      type: string
                                gcePersistentDisk:
                                  type: object
                                  properties:
                                    fsType:
                                      type: string
                                    partition:
                                      type: integer
                                      format: int32
                                    pdName:
                                      type: string
                                    readOnly:
                                      type: boolean
                                gitRepo:
                                  type: object
                                  properties:
                                    directory:
                                      type: string
                                    repository:
                                      type: string
                                    revision:
                                      type: string
                                glusterfs:
                                  type: object
                                  properties:
                                    endpoints:
                                      type: string
                                    path:
                                      type: string
                                    readOnly:
                                      type: boolean
                                hostPath:
                                  type: object
                                  properties:
                                    path:
                                      type: string
                                    type:
                                      type: string
                                image:
                                  type: object
                                  properties:
                                    pullPolicy:
                                      type: string
                                    reference:
                                      type: string
                                iscsi:
                                  type: object
                                  properties:
                                    chapAuthDiscovery:
                                      type: boolean
                                    chapAuthSession:
                                      type: boolean
                                    fsType:
                                      type: string
                                    initiatorName:
                                      type: string
                                    iqn:
                                      type: string
                                    iscsiInterface:
                                      type: string
                                    lun:
                                      type: integer
                                      format: int32
                                    portals:
                                      type: array
                                      items:
                                        type: string
                                    readOnly:
                                      type: boolean
                                    secretRef:
                                      type: object
                                      properties:
                                        name:
                                          type: string
                                    targetPortal:
                                      type: string
                                name:
                                  type: string
                                nfs:
                                  type: object
                                  properties:
                                    path:
                                      type: string
                                    readOnly:
                                      type: boolean
                                    server:
                                      type: string
                                persistentVolumeClaim:
                                  type: object
                                  properties:
                                    claimName:
                                      type: string
                                    readOnly:
                                      type: boolean
                                photonPersistentDisk:
                                  type: object
                                  properties:
                                    fsType:
                                      type: string
                                    pdID:
                                      type: string
                                portworxVolume:
                                  type: object
                                  properties:
                                    fsType:
                                      type: string
                                    readOnly:
                                      type: boolean
                                    volumeID:
                                      type: string
                                projected:
                                  type: object
                                  properties:
                                    defaultMode:
                                      type: integer
                                      format: int32
                                    sources:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          clusterTrustBundle:
                                            type: object
                                            properties:
                                              labelSelector:
                                                type: object
                                                properties:
                                                  matchExpressions:
                                                    type: array
                                                    items:
                                                      type: object
                                                      properties:
                                                        key:
                                                          type: string
                                                        operator:
                                                          type: string
                                                        values:
                                                          type: array
                                                          items:
                                                            type: string
                                                  matchLabels:
                                                    type: object
                                                    additionalProperties:
                                                      type: string
                                              name:
                                                type: string
                                              optional:
                                                type: boolean
                                              path:
                                                type: string
                                              signerName:
                                                type: string
                                          configMap:
                                            type: object
                                            properties:
                                              items:
                                                type: array
                                                items:
                                                  type: object
                                                  properties:
                                                    key:
                                                      type: string
                                                    mode:
                                                      type: integer
                                                      format: int32
                                                    path:
                                                      type: string
                                              name:
                                                type: string
                                              optional:
                                                type: boolean
                                          downwardAPI:
                                            type: object
                                            properties:
                                              items:
                                                type: array
                                                items:
                                                  type: object
                                                  properties:
                                                    fieldRef:
                                                      type: object
                                                      properties:
                                                        apiVersion:
                                                          type: string
                                                        fieldPath:
                                                          type: string
                                                    mode:
                                                      type: integer
                                                      format: int32
                                                    path:
                                                      type: string
                                                    resourceFieldRef:
                                                      type: object
                                                      properties:
                                                        containerName:
                                                          type: string
                                                        divisor:
                                                          x-kubernetes-int-or-string: true
                                                        resource:
                                                          type: string
                                          podCertificate:
                                            type: object
                                            properties:
                                              certificateChainPath:
                                                type: string
                                              credentialBundlePath:
                                                type: string
                                              keyPath:
                                                type: string
                                              keyType:
                                                type: string
                                              maxExpirationSeconds:
                                                type: integer
                                                format: int32
                                              signerName:
                                                type: string
                                          secret:
                                            type: object
                                            properties:
                                              items:
                                                type: array
                                                items:
                                                  type: object
                                                  properties:
                                                    key:
                                                      type: string
                                                    mode:
                                                      type: integer
                                                      format: int32
                                                    path:
                                                      type: string
                                              name:
                                                type: string
                                              optional:
                                                type: boolean
                                          serviceAccountToken:
                                            type: object
                                            properties:
                                              audience:
                                                type: string
                                              expirationSeconds:
                                                type: integer
                                                format: int64
                                              path:
                                                type: string
                                quobyte:
                                  type: object
                                  properties:
                                    group:
                                      type: string
                                    readOnly:
                                      type: boolean
                                    registry:
                                      type: string
                                    tenant:
                                      type: string
                                    user:
                                      type: string
                                    volume:
                                      type: string
                                rbd:
                                  type: object
                                  properties:
                                    fsType:
                                      type: string
                                    image:
                                      type: string
                                    keyring:
                                      type: string
                                    monitors:
                                      type: array
                                      items:
                                        type: string
                                    pool:
                                      type: string
                                    readOnly:
                                      type: boolean
                                    secretRef:
                                      type: object
                                      properties:
                                        name:
                                          type: string
                                    user:
                                      type: string
                                scaleIO:
                                  type: object
                                  properties:
                                    fsType:
                                      type: string
                                    gateway:
                                      type: string
                                    protectionDomain:
                                      type: string
                                    readOnly:
                                      type: boolean
                                    secretRef:
                                      type: object
                                      properties:
                                        name:
                                          type: string
                                    sslEnabled:
                                      type: boolean
                                    storageMode:
                                      type: string
                                    storagePool:
                                      type: string
                                    system:
                                      type: string
                                    volumeName:
                                      type: string
                                secret:
                                  type: object
                                  properties:
                                    defaultMode:
                                      type: integer
                                      format: int32
                                    items:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          key:
                                            type: string
                                          mode:
                                            type: integer
                                            format: int32
                                          path:
                                            type: string
                                    optional:
                                      type: boolean
                                    secretName:
                                      type: string
                                storageos:
                                  type: object
                                  properties:
                                    fsType:
                                      type: string
                                    readOnly:
                                      type: boolean
                                    secretRef:
                                      type: object
                                      properties:
                                        name:
                                          type: string
                                    volumeName:
                                      type: string
                                    volumeNamespace:
                                      type: string
                                vsphereVolume:
                                  type: object
                                  properties:
                                    fsType:
                                      type: string
                                    storagePolicyID:
                                      type: string
                                    storagePolicyName:
                                      type: string
                                    volumePath:
                                      type: string
                              required:
                              - name
                            x-kubernetes-list-type: map
                            x-kubernetes-list-map-keys:
                            - name
              tls:
                description: Certificates. By default the cluster has a CA of its own, and all renew by themselves.
                type: object
                properties:
                  required:
                    description: Members and poolers refuse clients without TLS, whatever `postgres.hba` says. By default true, but a cluster whose volumes predate this field admits them, with a warning.
                    type: boolean
                  secretName:
                    description: A Secret with `tls.crt`, `tls.key` and perhaps `ca.crt`, such as cert-manager makes. Clients are shown that certificate, and its renewals are followed.
                    type: string
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  lifetime:
                    description: "How long Howdah's own certificates last: by default a year. They are renewed after two thirds of it."
                    type: string
                    maxLength: 32
                    x-kubernetes-validations:
                    - rule: self.matches('^([0-9]{1,5}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('30s')
                      message: must be a duration of at least 30s, in ms, s, m or h, such as 90s or 1h30m
                  caLifetime:
                    description: "The same for Howdah's own CA: by default ten years."
                    type: string
                    maxLength: 32
                    x-kubernetes-validations:
                    - rule: self.matches('^([0-9]{1,5}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('30s')
                      message: must be a duration of at least 30s, in ms, s, m or h, such as 90s or 1h30m
              monitoring:
                description: Members and poolers serve `/metrics` on the port `metrics`, with or without this.
                type: object
                properties:
                  podMonitor:
                    description: Makes a PodMonitor for the members and the poolers, once that kind exists.
                    type: object
                    properties:
                      labels:
                        description: Labels, such as those that your Prometheus selects by.
                        type: object
                        additionalProperties:
                          type: string
                        maxProperties: 256
                  queries:
                    description: Metrics of your own. Each member runs them at each scrape.
                    maxItems: 32
                    type: array
                    items:
                      type: object
                      properties:
                        name:
                          type: string
                          maxLength: 128
                          pattern: ^[A-Za-z][-A-Za-z0-9_]*$
                          description: Each column that is no label becomes the metric `<name>_<column>`.
                        database:
                          description: Where it runs. By default in the first database.
                          type: string
                          minLength: 1
                          maxLength: 63
                        sql:
                          type: string
                          minLength: 1
                          maxLength: 8192
                          description: One SELECT, of at most 1000 rows. It can read every table, and write none.
                        labels:
                          description: The columns that are labels.
                          maxItems: 16
                          type: array
                          items:
                            type: string
                            minLength: 1
                            maxLength: 63
                        timeout:
                          default: 5s
                          description: "When it is cancelled: after 8s at the latest."
                          type: string
                          maxLength: 32
                          x-kubernetes-validations:
                          - rule: self.matches('^([0-9]{1,5}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('10ms')
                            message: must be a duration of at least 10ms, in ms, s, m or h, such as 90s or 1h30m
                      required:
                      - name
                      - sql
                      x-kubernetes-validations:
                      - rule: duration(self.timeout) <= duration('8s')
                        message: must be at most 8s, to fit into a scrape
                        fieldPath: .timeout
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys:
                    - name
              services:
                description: How clients reach the cluster.
                type: object
                properties:
                  rw:
                    description: The write Service, `<name>-rw`, which routes to the primary.
                    type: object
                    properties:
                      type:
                        default: ClusterIP
                        description: The type of the Service.
                        type: string
                        enum:
                        - ClusterIP
                        - NodePort
                        - LoadBalancer
                      annotations:
                        description: Annotations for the Service.
                        type: object
                        additionalProperties:
                          type: string
                        maxProperties: 256
                      loadBalancerSourceRanges:
                        description: The CIDR ranges that a `LoadBalancer` admits. By default all.
                        maxItems: 256
                        type: array
                        items:
                          type: string
                          maxLength: 64
                  ro:
                    description: The read Service, `<name>-ro`, which routes to the standbys.
                    type: object
                    properties:
                      type:
                        default: ClusterIP
                        description: The type of the Service.
                        type: string
                        enum:
                        - ClusterIP
                        - NodePort
                        - LoadBalancer
                      annotations:
                        description: Annotations for the Service.
                        type: object
                        additionalProperties:
                          type: string
                        maxProperties: 256
                      loadBalancerSourceRanges:
                        description: The CIDR ranges that a `LoadBalancer` admits. By default all.
                        maxItems: 256
                        type: array
                        items:
                          type: string
                          maxLength: 64
                  pooler:
                    description: The poolers' Service, `<name>-pooler`.
                    type: object
                    properties:
                      type:
                        default: ClusterIP
                        description: The type of the Service.
                        type: string
                        enum:
                        - ClusterIP
                        - NodePort
                        - LoadBalancer
                      annotations:
                        description: Annotations for the Service.
                        type: object
                        additionalProperties:
                          type: string
                        maxProperties: 256
                      loadBalancerSourceRanges:
                        description: The CIDR ranges that a `LoadBalancer` admits. By default all.
                        maxItems: 256
                        type: array
                        items:
                          type: string
                          maxLength: 64
                  poolerRo:
                    description: The poolers' read Service, `<name>-pooler-ro`.
                    type: object
                    properties:
                      type:
                        default: ClusterIP
                        description: The type of the Service.
                        type: string
                        enum:
                        - ClusterIP
                        - NodePort
                        - LoadBalancer
                      annotations:
                        description: Annotations for the Service.
                        type: object
                        additionalProperties:
                          type: string
                        maxProperties: 256
                      loadBalancerSourceRanges:
                        description: The CIDR ranges that a `LoadBalancer` admits. By default all.
                        maxItems: 256
                        type: array
                        items:
                          type: string
                          maxLength: 64
                  additional:
                    description: More names for the same servers, to keep an old host name alive.
                    maxItems: 16
                    type: array
                    items:
                      type: object
                      properties:
                        name:
                          type: string
                          maxLength: 63
                          x-kubernetes-validations:
                          - rule: self.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
                            message: must be lower-case letters, digits and '-', starting with a letter and not ending with '-'
                          description: The name of the Service.
                        target:
                          type: string
                          enum:
                          - rw
                          - ro
                          - pooler
                          - pooler-ro
                          description: Which of the cluster's Services this is an alias of.
                      required:
                      - name
                      - target
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys:
                    - name
              networkPolicy:
                description: Closes the cluster's pods to all but these and each other. It needs a network plugin that enforces NetworkPolicies.
                type: object
                properties:
                  clients:
                    description: Who may reach port 5432 of the members and the poolers. By default the pods of this namespace.
                    maxItems: 32
                    type: array
                    items:
                      type: object
                      properties:
                        namespaceSelector:
                          description: Namespaces, or all with `{}`. By default the cluster's own.
                          type: object
                          properties:
                            matchLabels:
                              description: Labels that all must match.
                              type: object
                              additionalProperties:
                                type: string
                              maxProperties: 256
                              minProperties: 1
                            matchExpressions:
                              description: Tests that all must pass.
                              minItems: 1
                              maxItems: 16
                              type: array
                              items:
                                type: object
                                properties:
                                  key:
                                    type: string
                                    minLength: 1
                                    maxLength: 317
                                    description: The label.
                                  operator:
                                    type: string
                                    enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                    description: How it is tested.
                                  values:
                                    description: For `In` and `NotIn`.
                                    minItems: 1
                                    maxItems: 64
                                    type: array
                                    items:
                                      type: string
                                      maxLength: 63
                                required:
                                - key
                                - operator
                        podSelector:
                          description: Pods in those namespaces. By default all.
                          type: object
                          properties:
                            matchLabels:
                              description: Labels that all must match.
                              type: object
                              additionalProperties:
                                type: string
                              maxProperties: 256
                              minProperties: 1
                            matchExpressions:
                              description: Tests that all must pass.
                              minItems: 1
                              maxItems: 16
                              type: array
                              items:
                                type: object
                                properties:
                                  key:
                                    type: string
                                    minLength: 1
                                    maxLength: 317
                                    description: The label.
                                  operator:
                                    type: string
                                    enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                    description: How it is tested.
                                  values:
                                    description: For `In` and `NotIn`.
                                    minItems: 1
                                    maxItems: 64
                                    type: array
                                    items:
                                      type: string
                                      maxLength: 63
                                required:
                                - key
                                - operator
                        ipBlock:
                          description: Addresses outside Kubernetes.
                          type: object
                          properties:
                            cidr:
                              type: string
                              minLength: 1
                              maxLength: 64
                              description: Such as `10.0.0.0/8`.
                            except:
                              description: Ranges within it to leave out.
                              minItems: 1
                              maxItems: 16
                              type: array
                              items:
                                type: string
                                maxLength: 64
                          required:
                          - cidr
                      x-kubernetes-validations:
                      - rule: has(self.ipBlock) != (has(self.namespaceSelector) || has(self.podSelector))
                        message: must have either ipBlock, or one or both of namespaceSelector and podSelector
                  metrics:
                    description: Who may reach the metrics. By default anyone.
                    maxItems: 32
                    type: array
                    items:
                      type: object
                      properties:
                        namespaceSelector:
                          description: Namespaces, or all with `{}`. By default the cluster's own.
                          type: object
                          properties:
                            matchLabels:
                              description: Labels that all must match.
                              type: object
                              additionalProperties:
                                type: string
                              maxProperties: 256
                              minProperties: 1
                            matchExpressions:
                              description: Tests that all must pass.
                              minItems: 1
                              maxItems: 16
                              type: array
                              items:
                                type: object
                                properties:
                                  key:
                                    type: string
                                    minLength: 1
                                    maxLength: 317
                                    description: The label.
                                  operator:
                                    type: string
                                    enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                    description: How it is tested.
                                  values:
                                    description: For `In` and `NotIn`.
                                    minItems: 1
                                    maxItems: 64
                                    type: array
                                    items:
                                      type: string
                                      maxLength: 63
                                required:
                                - key
                                - operator
                        podSelector:
                          description: Pods in those namespaces. By default all.
                          type: object
                          properties:
                            matchLabels:
                              description: Labels that all must match.
                              type: object
                              additionalProperties:
                                type: string
                              maxProperties: 256
                              minProperties: 1
                            matchExpressions:
                              description: Tests that all must pass.
                              minItems: 1
                              maxItems: 16
                              type: array
                              items:
                                type: object
                                properties:
                                  key:
                                    type: string
                                    minLength: 1
                                    maxLength: 317
                                    description: The label.
                                  operator:
                                    type: string
                                    enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                    description: How it is tested.
                                  values:
                                    description: For `In` and `NotIn`.
                                    minItems: 1
                                    maxItems: 64
                                    type: array
                                    items:
                                      type: string
                                      maxLength: 63
                                required:
                                - key
                                - operator
                        ipBlock:
                          description: Addresses outside Kubernetes.
                          type: object
                          properties:
                            cidr:
                              type: string
                              minLength: 1
                              maxLength: 64
                              description: Such as `10.0.0.0/8`.
                            except:
                              description: Ranges within it to leave out.
                              minItems: 1
                              maxItems: 16
                              type: array
                              items:
                                type: string
                                maxLength: 64
                          required:
                          - cidr
                      x-kubernetes-validations:
                      - rule: has(self.ipBlock) != (has(self.namespaceSelector) || has(self.podSelector))
                        message: must have either ipBlock, or one or both of namespaceSelector and podSelector
              metadata:
                description: Labels and annotations for every object of the cluster.
                type: object
                properties:
                  labels:
                    description: Labels to add.
                    type: object
                    additionalProperties:
                      type: string
                    maxProperties: 256
                  annotations:
                    description: Annotations to add.
                    type: object
                    additionalProperties:
                      type: string
                    maxProperties: 256
              podTemplate:
                description: Merged into each member's pod.
                type: object
                properties:
                  metadata:
                    description: Labels and annotations for the pods alone.
                    type: object
                    properties:
                      labels:
                        description: Labels to add.
                        type: object
                        additionalProperties:
                          type: string
                        maxProperties: 256
                      annotations:
                        description: Annotations to add.
                        type: object
                        additionalProperties:
                          type: string
                        maxProperties: 256
                  spec:
                    description: Any part of a PodSpec. Containers and volumes are merged by name; Howdah's container is `postgres`.
                    type: object
                    properties:
                      activeDeadlineSeconds:
                        type: integer
                        format: int64
                      affinity:
                        type: object
                        properties:
                          nodeAffinity:
                            type: object
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                type: array
                                items:
                                  type: object
                                  properties:
                                    preference:
                                      type: object
                                      properties:
                                        matchExpressions:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                type: array
                                                items:
                                                  type: string
                                        matchFields:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                type: array
                                                items:
                                                  type: string
                                    weight:
                                      type: integer
                                      format: int32
                              requiredDuringSchedulingIgnoredDuringExecution:
                                type: object
                                properties:
                                  nodeSelectorTerms:
                                    type: array
                                    items:
                                      type: object
                                      properties:
                                        matchExpressions:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                type: array
                                                items:
                                                  type: string
                                        matchFields:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                type: array
                                                items:
                                                  type: string
                          podAffinity:
                            type: object
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                type: array
                                items:
                                  type: object
                                  properties:
                                    podAffinityTerm:
                                      type: object
                                      properties:
                                        labelSelector:
                                          type: object
                                          properties:
                                            matchExpressions:
                                              type: array
                                              items:
                                                type: object
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    type: array
                                                    items:
                                                      type: string
                                            matchLabels:
                                              type: object
                                              additionalProperties:
                                                type: string
                                        matchLabelKeys:
                                          type: array
                                          items:
                                            type: string
                                        mismatchLabelKeys:
                                          type: array
                                          items:
                                            type: string
                                        namespaceSelector:
                                          type: object
                                          properties:
                                            matchExpressions:
                                              type: array
                                              items:
                                                type: object
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    type: array
                                                    items:
                                                      type: string
                                            matchLabels:
                                              type: object
                                              additionalProperties:
                                                type: string
                                        namespaces:
                                          type: array
                                          items:
                                            type: string
                                        topologyKey:
                                          type: string
                                    weight:
                                      type: integer
                                      format: int32
                              requiredDuringSchedulingIgnoredDuringExecution:
                                type: array
                                items:
                                  type: object
                                  properties:
                                    labelSelector:
                                      type: object
                                      properties:
                                        matchExpressions:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                type: array
                                                items:
                                                  type: string
                                        matchLabels:
                                          type: object
                                          additionalProperties:
                                            type: string
                                    matchLabelKeys:
                                      type: array
                                      items:
                                        type: string
                                    mismatchLabelKeys:
                                      type: array
                                      items:
                                        type: string
                                    namespaceSelector:
                                      type: object
                                      properties:
                                        matchExpressions:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                type: array
                                                items:
                                                  type: string
                                        matchLabels:
                                          type: object
                                          additionalProperties:
                                            type: string
                                    namespaces:
                                      type: array
                                      items:
                                        type: string
                                    topologyKey:
                                      type: string
                          podAntiAffinity:
                            type: object
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                type: array
                                items:
                                  type: object
                                  properties:
                                    podAffinityTerm:
                                      type: object
                                      properties:
                                        labelSelector:
                                          type: object
                                          properties:
                                            matchExpressions:
                                              type: array
                                              items:
                                                type: object
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    type: array
                                                    items:
                                                      type: string
                                            matchLabels:
                                              type: object
                                              additionalProperties:
                                                type: string
                                        matchLabelKeys:
                                          type: array
                                          items:
                                            type: string
                                        mismatchLabelKeys:
                                          type: array
                                          items:
                                            type: string
                                        namespaceSelector:
                                          type: object
                                          properties:
                                            matchExpressions:
                                              type: array
                                              items:
                                                type: object
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    type: array
                                                    items:
                                                      type: string
                                            matchLabels:
                                              type: object
                                              additionalProperties:
                                                type: string
                                        namespaces:
                                          type: array
                                          items:
                                            type: string
                                        topologyKey:
                                          type: string
                                    weight:
                                      type: integer
                                      format: int32
                              requiredDuringSchedulingIgnoredDuringExecution:
                                type: array
                                items:
                                  type: object
                                  properties:
                                    labelSelector:
                                      type: object
                                      properties:
                                        matchExpressions:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                type: array
                                                items:
                                                  type: string
                                        matchLabels:
                                          type: object
                                          additionalProperties:
                                            type: string
                                    matchLabelKeys:
                                      type: array
                                      items:
                                        type: string
                                    mismatchLabelKeys:
                                      type: array
                                      items:
                                        type: string
                                    namespaceSelector:
                                      type: object
                                      properties:
                                        matchExpressions:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                type: array
                                                items:
                                                  type: string
                                        matchLabels:
                                          type: object
                                          additionalProperties:
                                            type: string
                                    namespaces:
                                      type: array
                                      items:
                                        type: string
                                    topologyKey:
                                      type: string
                      automountServiceAccountToken:
                        type: boolean
                      containers:
                        type: array
                        items:
                          type: object
                          properties:
                            args:
                              type: array
                              items:
                                type: string
                            command:
                              type: array
                              items:
                                type: string
                            env:
                              type: array
                              items:
                                type: object
                                properties:
                                  name:
                                    type: string
                                  value:
                                    type: string
                                  valueFrom:
                                    type: object
                                    properties:
                                      configMapKeyRef:
                                        type: object
                                        properties:
                                          key:
                                            type: string
                                          name:
                                            type: string
                                          optional:
                                            type: boolean
                                      fieldRef:
                                        type: object
                                        properties:
                                          apiVersion:
                                            type: string
                                          fieldPath:
                                            type: string
                                      fileKeyRef:
                                        type: object
                                        properties:
                                          key:
                                            type: string
                                          optional:
                                            type: boolean
                                          path:
                                            type: string
                                          volumeName:
                                            type: string
                                      resourceFieldRef:
                                        type: object
                                        properties:
                                          containerName:
                                            type: string
                                          divisor:
                                            x-kubernetes-int-or-string: true
                                          resource:
                                            type: string
                                      secretKeyRef:
                                        type: object
                                        properties:
                                          key:
                                            type: string
                                          name:
                                            type: string
                                          optional:
                                            type: boolean
                                required:
                                - name
                              x-kubernetes-list-type: map
                              x-kubernetes-list-map-keys:
                              - name
                            envFrom:
                              type: array
                              items:
                                type: object
                                properties:
                                  configMapRef:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                  prefix:
                                    type: string
                                  secretRef:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                            image:
                              type: string
                            imagePullPolicy:
                              type: string
                            lifecycle:
                              type: object
                              properties:
                                postStart:
                                  type: object
                                  properties:
                                    exec:
                                      type: object
                                      properties:
                                        command:
                                          type: array
                                          items:
                                            type: string
                                    httpGet:
                                      type: object
                                      properties:
                                        host:
                                          type: string
                                        httpHeaders:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              name:
                                                type: string
                                              value:
                                                type: string
                                        path:
                                          type: string
                                        port:
                                          x-kubernetes-int-or-string: true
                                        scheme:
                                          type: string
                                    sleep:
                                      type: object
                                      properties:
                                        seconds:
                                          type: integer
                                          format: int64
                                    tcpSocket:
                                      type: object
                                      properties:
                                        host:
                                          type: string
                                        port:
                                          x-kubernetes-int-or-string: true
                                preStop:
                                  type: object
                                  properties:
                                    exec:
                                      type: object
                                      properties:
                                        command:
                                          type: array
                                          items:
                                            type: string
                                    httpGet:
                                      type: object
                                      properties:
                                        host:
                                          type: string
                                        httpHeaders:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              name:
                                                type: string
                                              value:
                                                type: string
                                        path:
                                          type: string
                                        port:
                                          x-kubernetes-int-or-string: true
                                        scheme:
                                          type: string
                                    sleep:
                                      type: object
                                      properties:
                                        seconds:
                                          type: integer
                                          format: int64
                                    tcpSocket:
                                      type: object
                                      properties:
                                        host:
                                          type: string
                                        port:
                                          x-kubernetes-int-or-string: true
                                stopSignal:
                                  type: string
                            livenessProbe:
                              type: object
                              properties:
                                exec:
                                  type: object
                                  properties:
                                    command:
                                      type: array
                                      items:
                                        type: string
                                failureThreshold:
                                  type: integer
                                  format: int32
                                grpc:
                                  type: object
                                  properties:
                                    port:
                                      type: integer
                                      format: int32
                                    service:
                                      type: string
                                httpGet:
                                  type: object
                                  properties:
                                    host:
                                      type: string
                                    httpHeaders:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          name:
                                            type: string
                                          value:
                                            type: string
                                    path:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                    scheme:
                                      type: string
                                initialDelaySeconds:
                                  type: integer
                                  format: int32
                                periodSeconds:
                                  type: integer
                                  format: int32
                                successThreshold:
                                  type: integer
                                  format: int32
                                tcpSocket:
                                  type: object
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                terminationGracePeriodSeconds:
                                  type: integer
                                  format: int64
                                timeoutSeconds:
                                  type: integer
                                  format: int32
                            name:
                              type: string
                            ports:
                              type: array
                              items:
                                type: object
                                properties:
                                  containerPort:
                                    type: integer
                                    format: int32
                                  hostIP:
                                    type: string
                                  hostPort:
                                    type: integer
                                    format: int32
                                  name:
                                    type: string
                                  protocol:
                                    type: string
                                    default: TCP
                                required:
                                - containerPort
                              x-kubernetes-list-type: map
                              x-kubernetes-list-map-keys:
                              - containerPort
                              - protocol
                            readinessProbe:
                              type: object
                              properties:
                                exec:
                                  type: object
                                  properties:
                                    command:
                                      type: array
                                      items:
                                        type: string
                                failureThreshold:
                                  type: integer
                                  format: int32
                                grpc:
                                  type: object
                                  properties:
                                    port:
                                      type: integer
                                      format: int32
                                    service:
                                      type: string
                                httpGet:
                                  type: object
                                  properties:
                                    host:
                                      type: string
                                    httpHeaders:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          name:
                                            type: string
                                          value:
                                            type: string
                                    path:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                    scheme:
                                      type: string
                                initialDelaySeconds:
                                  type: integer
                                  format: int32
                                periodSeconds:
                                  type: integer
                                  format: int32
                                successThreshold:
                                  type: integer
                                  format: int32
                                tcpSocket:
                                  type: object
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                terminationGracePeriodSeconds:
                                  type: integer
                                  format: int64
                                timeoutSeconds:
                                  type: integer
                                  format: int32
                            resizePolicy:
                              type: array
                              items:
                                type: object
                                properties:
                                  resourceName:
                                    type: string
                                  restartPolicy:
                                    type: string
                            resources:
                              type: object
                              properties:
                                claims:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                      request:
                                        type: string
                                    required:
                                    - name
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys:
                                  - name
                                limits:
                                  type: object
                                  additionalProperties:
                                    x-kubernetes-int-or-string: true
                                requests:
                                  type: object
                                  additionalProperties:
                                    x-kubernetes-int-or-string: true
                            restartPolicy:
                              type: string
                            restartPolicyRules:
                              type: array
                              items:
                                type: object
                                properties:
                                  action:
                                    type: string
                                  exitCodes:
                                    type: object
                                    properties:
                                      operator:
                                        type: string
                                      values:
                                        type: array
                                        items:
                                          type: integer
                                          format: int32
                            securityContext:
                              type: object
                              properties:
                                allowPrivilegeEscalation:
                                  type: boolean
                                appArmorProfile:
                                  type: object
                                  properties:
                                    localhostProfile:
                                      type: string
                                    type:
                                      type: string
                                capabilities:
                                  type: object
                                  properties:
                                    add:
                                      type: array
                                      items:
                                        type: string
                                    drop:
                                      type: array
                                      items:
                                        type: string
                                privileged:
                                  type: boolean
                                procMount:
                                  type: string
                                readOnlyRootFilesystem:
                                  type: boolean
                                runAsGroup:
                                  type: integer
                                  format: int64
                                runAsNonRoot:
                                  type: boolean
                                runAsUser:
                                  type: integer
                                  format: int64
                                seLinuxOptions:
                                  type: object
                                  properties:
                                    level:
                                      type: string
                                    role:
                                      type: string
                                    type:
                                      type: string
                                    user:
                                      type: string
                                seccompProfile:
                                  type: object
                                  properties:
                                    localhostProfile:
                                      type: string
                                    type:
                                      type: string
                                windowsOptions:
                                  type: object
                                  properties:
                                    gmsaCredentialSpec:
                                      type: string
                                    gmsaCredentialSpecName:
                                      type: string
                                    hostProcess:
                                      type: boolean
                                    runAsUserName:
                                      type: string
                            startupProbe:
                              type: object
                              properties:
                                exec:
                                  type: object
                                  properties:
                                    command:
                                      type: array
                                      items:
                                        type: string
                                failureThreshold:
                                  type: integer
                                  format: int32
                                grpc:
                                  type: object
                                  properties:
                                    port:
                                      type: integer
                                      format: int32
                                    service:
                                      type: string
                                httpGet:
                                  type: object
                                  properties:
                                    host:
                                      type: string
                                    httpHeaders:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          name:
                                            type: string
                                          value:
                                            type: string
                                    path:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                    scheme:
                                      type: string
                                initialDelaySeconds:
                                  type: integer
                                  format: int32
                                periodSeconds:
                                  type: integer
                                  format: int32
                                successThreshold:
                                  type: integer
                                  format: int32
                                tcpSocket:
                                  type: object
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                terminationGracePeriodSeconds:
                                  type: integer
                                  format: int64
                                timeoutSeconds:
                                  type: integer
                                  format: int32
                            stdin:
                              type: boolean
                            stdinOnce:
                              type: boolean
                            terminationMessagePath:
                              type: string
                            terminationMessagePolicy:
                              type: string
                            tty:
                              type: boolean
                            volumeDevices:
                              type: array
                              items:
                                type: object
                                properties:
                                  devicePath:
                                    type: string
                                  name:
                                    type: string
                                required:
                                - devicePath
                              x-kubernetes-list-type: map
                              x-kubernetes-list-map-keys:
                              - devicePath
                            volumeMounts:
                              type: array
                              items:
                                type: object
                                properties:
                                  mountPath:
                                    type: string
                                  mountPropagation:
                                    type: string
                                  name:
                                    type: string
                                  readOnly:
                                    type: boolean
                                  recursiveReadOnly:
                                    type: string
                                  subPath:
                                    type: string
                                  subPathExpr:
                                    type: string
                                required:
                                - mountPath
                              x-kubernetes-list-type: map
                              x-kubernetes-list-map-keys:
                              - mountPath
                            workingDir:
                              type: string
                          required:
                          - name
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                        - name
                      dnsConfig:
                        type: object
                        properties:
                          nameservers:
                            type: array
                            items:
                              type: string
                          options:
                            type: array
                            items:
                              type: object
                              properties:
                                name:
                                  type: string
                                value:
                                  type: string
                          searches:
                            type: array
                            items:
                              type: string
                      dnsPolicy:
                        type: string
                      enableServiceLinks:
                        type: boolean
                      hostAliases:
                        type: array
                        items:
                          type: object
                          properties:
                            hostnames:
                              type: array
                              items:
                                type: string
                            ip:
                              type: string
                          required:
                          - ip
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                        - ip
                      hostIPC:
                        type: boolean
                      hostNetwork:
                        type: boolean
                      hostPID:
                        type: boolean
                      hostUsers:
                        type: boolean
                      hostname:
                        type: string
                      hostnameOverride:
                        type: string
                      imagePullSecrets:
                        type: array
                        items:
                          type: object
                          properties:
                            name:
                              type: string
                          required:
                          - name
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                        - name
                      initContainers:
                        type: array
                        items:
                          type: object
                          properties:
                            args:
                              type: array
                              items:
                                type: string
                            command:
                              type: array
                              items:
                                type: string
                            env:
                              type: array
                              items:
                                type: object
                                properties:
                                  name:
                                    type: string
                                  value:
                                    type: string
                                  valueFrom:
                                    type: object
                                    properties:
                                      configMapKeyRef:
                                        type: object
                                        properties:
                                          key:
                                            type: string
                                          name:
                                            type: string
                                          optional:
                                            type: boolean
                                      fieldRef:
                                        type: object
                                        properties:
                                          apiVersion:
                                            type: string
                                          fieldPath:
                                            type: string
                                      fileKeyRef:
                                        type: object
                                        properties:
                                          key:
                                            type: string
                                          optional:
                                            type: boolean
                                          path:
                                            type: string
                                          volumeName:
                                            type: string
                                      resourceFieldRef:
                                        type: object
                                        properties:
                                          containerName:
                                            type: string
                                          divisor:
                                            x-kubernetes-int-or-string: true
                                          resource:
                                            type: string
                                      secretKeyRef:
                                        type: object
                                        properties:
                                          key:
                                            type: string
                                          name:
                                            type: string
                                          optional:
                                            type: boolean
                                required:
                                - name
                              x-kubernetes-list-type: map
                              x-kubernetes-list-map-keys:
                              - name
                            envFrom:
                              type: array
                              items:
                                type: object
                                properties:
                                  configMapRef:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                  prefix:
                                    type: string
                                  secretRef:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                            image:
                              type: string
                            imagePullPolicy:
                              type: string
                            lifecycle:
                              type: object
                              properties:
                                postStart:
                                  type: object
                                  properties:
                                    exec:
                                      type: object
                                      properties:
                                        command:
                                          type: array
                                          items:
                                            type: string
                                    httpGet:
                                      type: object
                                      properties:
                                        host:
                                          type: string
                                        httpHeaders:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              name:
                                                type: string
                                              value:
                                                type: string
                                        path:
                                          type: string
                                        port:
                                          x-kubernetes-int-or-string: true
                                        scheme:
                                          type: string
                                    sleep:
                                      type: object
                                      properties:
                                        seconds:
                                          type: integer
                                          format: int64
                                    tcpSocket:
                                      type: object
                                      properties:
                                        host:
                                          type: string
                                        port:
                                          x-kubernetes-int-or-string: true
                                preStop:
                                  type: object
                                  properties:
                                    exec:
                                      type: object
                                      properties:
                                        command:
                                          type: array
                                          items:
                                            type: string
                                    httpGet:
                                      type: object
                                      properties:
                                        host:
                                          type: string
                                        httpHeaders:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              name:
                                                type: string
                                              value:
                                                type: string
                                        path:
                                          type: string
                                        port:
                                          x-kubernetes-int-or-string: true
                                        scheme:
                                          type: string
                                    sleep:
                                      type: object
                                      properties:
                                        seconds:
                                          type: integer
                                          format: int64
                                    tcpSocket:
                                      type: object
                                      properties:
                                        host:
                                          type: string
                                        port:
                                          x-kubernetes-int-or-string: true
                                stopSignal:
                                  type: string
                            livenessProbe:
                              type: object
                              properties:
                                exec:
                                  type: object
                                  properties:
                                    command:
                                      type: array
                                      items:
                                        type: string
                                failureThreshold:
                                  type: integer
                                  format: int32
                                grpc:
                                  type: object
                                  properties:
                                    port:
                                      type: integer
                                      format: int32
                                    service:
                                      type: string
                                httpGet:
                                  type: object
                                  properties:
                                    host:
                                      type: string
                                    httpHeaders:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          name:
                                            type: string
                                          value:
                                            type: string
                                    path:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                    scheme:
                                      type: string
                                initialDelaySeconds:
                                  type: integer
                                  format: int32
                                periodSeconds:
                                  type: integer
                                  format: int32
                                successThreshold:
                                  type: integer
                                  format: int32
                                tcpSocket:
                                  type: object
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                terminationGracePeriodSeconds:
                                  type: integer
                                  format: int64
                                timeoutSeconds:
                                  type: integer
                                  format: int32
                            name:
                              type: string
                            ports:
                              type: array
                              items:
                                type: object
                                properties:
                                  containerPort:
                                    type: integer
                                    format: int32
                                  hostIP:
                                    type: string
                                  hostPort:
                                    type: integer
                                    format: int32
                                  name:
                                    type: string
                                  protocol:
                                    type: string
                                    default: TCP
                                required:
                                - containerPort
                              x-kubernetes-list-type: map
                              x-kubernetes-list-map-keys:
                              - containerPort
                              - protocol
                            readinessProbe:
                              type: object
                              properties:
                                exec:
                                  type: object
                                  properties:
                                    command:
                                      type: array
                                      items:
                                        type: string
                                failureThreshold:
                                  type: integer
                                  format: int32
                                grpc:
                                  type: object
                                  properties:
                                    port:
                                      type: integer
                                      format: int32
                                    service:
                                      type: string
                                httpGet:
                                  type: object
                                  properties:
                                    host:
                                      type: string
                                    httpHeaders:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          name:
                                            type: string
                                          value:
                                            type: string
                                    path:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                    scheme:
                                      type: string
                                initialDelaySeconds:
                                  type: integer
                                  format: int32
                                periodSeconds:
                                  type: integer
                                  format: int32
                                successThreshold:
                                  type: integer
                                  format: int32
                                tcpSocket:
                                  type: object
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                terminationGracePeriodSeconds:
                                  type: integer
                                  format: int64
                                timeoutSeconds:
                                  type: integer
                                  format: int32
                            resizePolicy:
                              type: array
                              items:
                                type: object
                                properties:
                                  resourceName:
                                    type: string
                                  restartPolicy:
                                    type: string
                            resources:
                              type: object
                              properties:
                                claims:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                      request:
                                        type: string
                                    required:
                                    - name
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys:
                                  - name
                                limits:
                                  type: object
                                  additionalProperties:
                                    x-kubernetes-int-or-string: true
                                requests:
                                  type: object
                                  additionalProperties:
                                    x-kubernetes-int-or-string: true
                            restartPolicy:
                              type: string
                            restartPolicyRules:
                              type: array
                              items:
                                type: object
                                properties:
                                  action:
                                    type: string
                                  exitCodes:
                                    type: object
                                    properties:
                                      operator:
                                        type: string
                                      values:
                                        type: array
                                        items:
                                          type: integer
                                          format: int32
                            securityContext:
                              type: object
                              properties:
                                allowPrivilegeEscalation:
                                  type: boolean
                                appArmorProfile:
                                  type: object
                                  properties:
                                    localhostProfile:
                                      type: string
                                    type:
                                      type: string
                                capabilities:
                                  type: object
                                  properties:
                                    add:
                                      type: array
                                      items:
                                        type: string
                                    drop:
                                      type: array
                                      items:
                                        type: string
                                privileged:
                                  type: boolean
                                procMount:
                                  type: string
                                readOnlyRootFilesystem:
                                  type: boolean
                                runAsGroup:
                                  type: integer
                                  format: int64
                                runAsNonRoot:
                                  type: boolean
                                runAsUser:
                                  type: integer
                                  format: int64
                                seLinuxOptions:
                                  type: object
                                  properties:
                                    level:
                                      type: string
                                    role:
                                      type: string
                                    type:
                                      type: string
                                    user:
                                      type: string
                                seccompProfile:
                                  type: object
                                  properties:
                                    localhostProfile:
                                      type: string
                                    type:
                                      type: string
                                windowsOptions:
                                  type: object
                                  properties:
                                    gmsaCredentialSpec:
                                      type: string
                                    gmsaCredentialSpecName:
                                      type: string
                                    hostProcess:
                                      type: boolean
                                    runAsUserName:
                                      type: string
                            startupProbe:
                              type: object
                              properties:
                                exec:
                                  type: object
                                  properties:
                                    command:
                                      type: array
                                      items:
                                        type: string
                                failureThreshold:
                                  type: integer
                                  format: int32
                                grpc:
                                  type: object
                                  properties:
                                    port:
                                      type: integer
                                      format: int32
                                    service:
                                      type: string
                                httpGet:
                                  type: object
                                  properties:
                                    host:
                                      type: string
                                    httpHeaders:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          name:
                                            type: string
                                          value:
                                            type: string
                                    path:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                    scheme:
                                      type: string
                                initialDelaySeconds:
                                  type: integer
                                  format: int32
                                periodSeconds:
                                  type: integer
                                  format: int32
                                successThreshold:
                                  type: integer
                                  format: int32
                                tcpSocket:
                                  type: object
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                terminationGracePeriodSeconds:
                                  type: integer
                                  format: int64
                                timeoutSeconds:
                                  type: integer
                                  format: int32
                            stdin:
                              type: boolean
                            stdinOnce:
                              type: boolean
                            terminationMessagePath:
                              type: string
                            terminationMessagePolicy:
                              type: string
                            tty:
                              type: boolean
                            volumeDevices:
                              type: array
                              items:
                                type: object
                                properties:
                                  devicePath:
                                    type: string
                                  name:
                                    type: string
                                required:
                                - devicePath
                              x-kubernetes-list-type: map
                              x-kubernetes-list-map-keys:
                              - devicePath
                            volumeMounts:
                              type: array
                              items:
                                type: object
                                properties:
                                  mountPath:
                                    type: string
                                  mountPropagation:
                                    type: string
                                  name:
                                    type: string
                                  readOnly:
                                    type: boolean
                                  recursiveReadOnly:
                                    type: string
                                  subPath:
                                    type: string
                                  subPathExpr:
                                    type: string
                                required:
                                - mountPath
                              x-kubernetes-list-type: map
                              x-kubernetes-list-map-keys:
                              - mountPath
                            workingDir:
                              type: string
                          required:
                          - name
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                        - name
                      nodeName:
                        type: string
                      nodeSelector:
                        type: object
                        additionalProperties:
                          type: string
                      os:
                        type: object
                        properties:
                          name:
                            type: string
                      overhead:
                        type: object
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                      preemptionPolicy:
                        type: string
                      priority:
                        type: integer
                        format: int32
                      priorityClassName:
                        type: string
                      readinessGates:
                        type: array
                        items:
                          type: object
                          properties:
                            conditionType:
                              type: string
                      resourceClaims:
                        type: array
                        items:
                          type: object
                          properties:
                            name:
                              type: string
                            resourceClaimName:
                              type: string
                            resourceClaimTemplateName:
                              type: string
                          required:
                          - name
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                        - name
                      resources:
                        type: object
                        properties:
                          claims:
                            type: array
                            items:
                              type: object
                              properties:
                                name:
                                  type: string
                                request:
                                  type: string
                              required:
                              - name
                            x-kubernetes-list-type: map
                            x-kubernetes-list-map-keys:
                            - name
                          limits:
                            type: object
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                          requests:
                            type: object
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                      restartPolicy:
                        type: string
                      runtimeClassName:
                        type: string
                      schedulerName:
                        type: string
                      schedulingGates:
                        type: array
                        items:
                          type: object
                          properties:
                            name:
                              type: string
                          required:
                          - name
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                        - name
                      securityContext:
                        type: object
                        properties:
                          appArmorProfile:
                            type: object
                            properties:
                              localhostProfile:
                                type: string
                              type:
                                type: string
                          fsGroup:
                            type: integer
                            format: int64
                          fsGroupChangePolicy:
                            type: string
                          runAsGroup:
                            type: integer
                            format: int64
                          runAsNonRoot:
                            type: boolean
                          runAsUser:
                            type: integer
                            format: int64
                          seLinuxChangePolicy:
                            type: string
                          seLinuxOptions:
                            type: object
                            properties:
                              level:
                                type: string
                              role:
                                type: string
                              type:
                                type: string
                              user:
                                type: string
                          seccompProfile:
                            type: object
                            properties:
                              localhostProfile:
                                type: string
                              type:
                                type: string
                          supplementalGroups:
                            type: array
                            items:
                              type: integer
                              format: int64
                          supplementalGroupsPolicy:
                            type: string
                          sysctls:
                            type: array
                            items:
                              type: object
                              properties:
                                name:
                                  type: string
                                value:
                                  type: string
                          windowsOptions:
                            type: object
                            properties:
                              gmsaCredentialSpec:
                                type: string
                              gmsaCredentialSpecName:
                                type: string
                              hostProcess:
                                type: boolean
                              runAsUserName:
                                type: string
                      serviceAccount:
                        type: string
                      serviceAccountName:
                        type: string
                      setHostnameAsFQDN:
                        type: boolean
                      shareProcessNamespace:
                        type: boolean
                      subdomain:
                        type: string
                      terminationGracePeriodSeconds:
                        type: integer
                        format: int64
                      tolerations:
                        type: array
                        items:
                          type: object
                          properties:
                            effect:
                              type: string
                            key:
                              type: string
                            operator:
                              type: string
                            tolerationSeconds:
                              type: integer
                              format: int64
                            value:
                              type: string
                      topologySpreadConstraints:
                        type: array
                        items:
                          type: object
                          properties:
                            labelSelector:
                              type: object
                              properties:
                                matchExpressions:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        type: array
                                        items:
                                          type: string
                                matchLabels:
                                  type: object
                                  additionalProperties:
                                    type: string
                            matchLabelKeys:
                              type: array
                              items:
                                type: string
                            maxSkew:
                              type: integer
                              format: int32
                            minDomains:
                              type: integer
                              format: int32
                            nodeAffinityPolicy:
                              type: string
                            nodeTaintsPolicy:
                              type: string
                            topologyKey:
                              type: string
                            whenUnsatisfiable:
                              type: string
                          required:
                          - topologyKey
                          - whenUnsatisfiable
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                        - topologyKey
                        - whenUnsatisfiable
                      volumes:
                        type: array
                        items:
                          type: object
                          properties:
                            awsElasticBlockStore:
                              type: object
                              properties:
                                fsType:
                                  type: string
                                partition:
                                  type: integer
                                  format: int32
                                readOnly:
                                  type: boolean
                                volumeID:
                                  type: string
                            azureDisk:
                              type: object
                              properties:
                                cachingMode:
                                  type: string
                                diskName:
                                  type: string
                                diskURI:
                                  type: string
                                fsType:
                                  type: string
                                kind:
                                  type: string
                                readOnly:
                                  type: boolean
                            azureFile:
                              type: object
                              properties:
                                readOnly:
                                  type: boolean
                                secretName:
                                  type: string
                                shareName:
                                  type: string
                            cephfs:
                              type: object
                              properties:
                                monitors:
                                  type: array
                                  items:
                                    type: string
                                path:
                                  type: string
                                readOnly:
                                  type: boolean
                                secretFile:
                                  type: string
                                secretRef:
                                  type: object
                                  properties:
                                    name:
                                      type: string
                                user:
                                  type: string
                            cinder:
                              type: object
                              properties:
                                fsType:
                                  type: string
                                readOnly:
                                  type: boolean
                                secretRef:
                                  type: object
                                  properties:
                                    name:
                                      type: string
                                volumeID:
                                  type: string
                            configMap:
                              type: object
                              properties:
                                defaultMode:
                                  type: integer
                                  format: int32
                                items:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      key:
                                        type: string
                                      mode:
                                        type: integer
                                        format: int32
                                      path:
                                        type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                            csi:
                              type: object
                              properties:
                                driver:
                                  type: string
                                fsType:
                                  type: string
                                nodePublishSecretRef:
                                  type: object
                                  properties:
                                    name:
                                      type: string
                                readOnly:
                                  type: boolean
                                volumeAttributes:
                                  type: object
                                  additionalProperties:
                                    type: string
                            downwardAPI:
                              type: object
                              properties:
                                defaultMode:
                                  type: integer
                                  format: int32
                                items:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      fieldRef:
                                        type: object
                                        properties:
                                          apiVersion:
                                            type: string
                                          fieldPath:
                                            type: string
                                      mode:
                                        type: integer
                                        format: int32
                                      path:
                                        type: string
                                      resourceFieldRef:
                                        type: object
                                        properties:
                                          containerName:
                                            type: string
                                          divisor:
                                            x-kubernetes-int-or-string: true
                                          resource:
                                            type: string
                            emptyDir:
                              type: object
                              properties:
                                medium:
                                  type: string
                                sizeLimit:
                                  x-kubernetes-int-or-string: true
                            ephemeral:
                              type: object
                              properties:
                                volumeClaimTemplate:
                                  type: object
                                  properties:
                                    metadata:
                                      type: object
                                      properties:
                                        annotations:
                                          type: object
                                          additionalProperties:
                                            type: string
                                        labels:
                                          type: object
                                          additionalProperties:
                                            type: string
                                    spec:
                                      type: object
                                      properties:
                                        accessModes:
                                          type: array
                                          items:
                                            type: string
                                        dataSource:
                                          type: object
                                          properties:
                                            apiGroup:
                                              type: string
                                            kind:
                                              type: string
                                            name:
                                              type: string
                                        dataSourceRef:
                                          type: object
                                          properties:
                                            apiGroup:
                                              type: string
                                            kind:
                                              type: string
                                            name:
                                              type: string
                                            namespace:
                                              type: string
                                        resources:
                                          type: object
                                          properties:
                                            limits:
                                              type: object
                                              additionalProperties:
                                                x-kubernetes-int-or-string: true
                                            requests:
                                              type: object
                                              additionalProperties:
                                                x-kubernetes-int-or-string: true
                                        selector:
                                          type: object
                                          properties:
                                            matchExpressions:
                                              type: array
                                              items:
                                                type: object
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    type: array
                                                    items:
                                                      type: string
                                            matchLabels:
                                              type: object
                                              additionalProperties:
                                                type: string
                                        storageClassName:
                                          type: string
                                        volumeAttributesClassName:
                                          type: string
                                        volumeMode:
                                          type: string
                                        volumeName:
                                          type: string
                            fc:
                              type: object
                              properties:
                                fsType:
                                  type: string
                                lun:
                                  type: integer
                                  format: int32
                                readOnly:
                                  type: boolean
                                targetWWNs:
                                  type: array
                                  items:
                                    type: string
                                wwids:
                                  type: array
                                  items:
                                    type: string
                            flexVolume:
                              type: object
                              properties:
                                driver:
                                  type: string
                                fsType:
                                  type: string
                                options:
                                  type: object
                                  additionalProperties:
                                    type: string
                                readOnly:
                                  type: boolean
                                secretRef:
                                  type: object
                                  properties:
                                    name:
                                      type: string
                            flocker:
                              type: object
                              properties:
                                datasetName:
                                  type: string
                                datasetUUID:
                                  type: string
                            gcePersistentDisk:
                              type: object
                              properties:
                                fsType:
                                  type: string
                                partition:
                                  type: integer
                                  format: int32
                                pdName:
                                  type: string
                                readOnly:
                                  type: boolean
                            gitRepo:
                              type: object
                              properties:
                                directory:
                                  type: string
                                repository:
                                  type: string
                                revision:
                                  type: string
                            glusterfs:
                              type: object
                              properties:
                                endpoints:
                                  type: string
                                path:
                                  type: string
                                readOnly:
                                  type: boolean
                            hostPath:
                              type: object
                              properties:
                                path:
                                  type: string
                                type:
                                  type: string
                            image:
                              type: object
                              properties:
                                pullPolicy:
                                  type: string
                                reference:
                                  type: string
                            iscsi:
                              type: object
                              properties:
                                chapAuthDiscovery:
                                  type: boolean
                                chapAuthSession:
                                  type: boolean
                                fsType:
                                  type: string
                                initiatorName:
                                  type: string
                                iqn:
                                  type: string
                                iscsiInterface:
                                  type: string
                                lun:
                                  type: integer
                                  format: int32
                                portals:
                                  type: array
                                  items:
                                    type: string
                                readOnly:
                                  type: boolean
                                secretRef:
                                  type: object
                                  properties:
                                    name:
                                      type: string
                                targetPortal:
                                  type: string
                            name:
                              type: string
                            nfs:
                              type: object
                              properties:
                                path:
                                  type: string
                                readOnly:
                                  type: boolean
                                server:
                                  type: string
                            persistentVolumeClaim:
                              type: object
                              properties:
                                claimName:
                                  type: string
                                readOnly:
                                  type: boolean
                            photonPersistentDisk:
                              type: object
                              properties:
                                fsType:
                                  type: string
                                pdID:
                                  type: string
                            portworxVolume:
                              type: object
                              properties:
                                fsType:
                                  type: string
                                readOnly:
                                  type: boolean
                                volumeID:
                                  type: string
                            projected:
                              type: object
                              properties:
                                defaultMode:
                                  type: integer
                                  format: int32
                                sources:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      clusterTrustBundle:
                                        type: object
                                        properties:
                                          labelSelector:
                                            type: object
                                            properties:
                                              matchExpressions:
                                                type: array
                                                items:
                                                  type: object
                                                  properties:
                                                    key:
                                                      type: string
                                                    operator:
                                                      type: string
                                                    values:
                                                      type: array
                                                      items:
                                                        type: string
                                              matchLabels:
                                                type: object
                                                additionalProperties:
                                                  type: string
                                          name:
                                            type: string
                                          optional:
                                            type: boolean
                                          path:
                                            type: string
                                          signerName:
                                            type: string
                                      configMap:
                                        type: object
                                        properties:
                                          items:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                key:
                                                  type: string
                                                mode:
                                                  type: integer
                                                  format: int32
                                                path:
                                                  type: string
                                          name:
                                            type: string
                                          optional:
                                            type: boolean
                                      downwardAPI:
                                        type: object
                                        properties:
                                          items:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                fieldRef:
                                                  type: object
                                                  properties:
                                                    apiVersion:
                                                      type: string
                                                    fieldPath:
                                                      type: string
                                                mode:
                                                  type: integer
                                                  format: int32
                                                path:
                                                  type: string
                                                resourceFieldRef:
                                                  type: object
                                                  properties:
                                                    containerName:
                                                      type: string
                                                    divisor:
                                                      x-kubernetes-int-or-string: true
                                                    resource:
                                                      type: string
                                      podCertificate:
                                        type: object
                                        properties:
                                          certificateChainPath:
                                            type: string
                                          credentialBundlePath:
                                            type: string
                                          keyPath:
                                            type: string
                                          keyType:
                                            type: string
                                          maxExpirationSeconds:
                                            type: integer
                                            format: int32
                                          signerName:
                                            type: string
                                      secret:
                                        type: object
                                        properties:
                                          items:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                key:
                                                  type: string
                                                mode:
                                                  type: integer
                                                  format: int32
                                                path:
                                                  type: string
                                          name:
                                            type: string
                                          optional:
                                            type: boolean
                                      serviceAccountToken:
                                        type: object
                                        properties:
                                          audience:
                                            type: string
                                          expirationSeconds:
                                            type: integer
                                            format: int64
                                          path:
                                            type: string
                            quobyte:
                              type: object
                              properties:
                                group:
                                  type: string
                                readOnly:
                                  type: boolean
                                registry:
                                  type: string
                                tenant:
                                  type: string
                                user:
                                  type: string
                                volume:
                                  type: string
                            rbd:
                              type: object
                              properties:
                                fsType:
                                  type: string
                                image:
                                  type: string
                                keyring:
                                  type: string
                                monitors:
                                  type: array
                                  items:
                                    type: string
                                pool:
                                  type: string
                                readOnly:
                                  type: boolean
                                secretRef:
                                  type: object
                                  properties:
                                    name:
                                      type: string
                                user:
                                  type: string
                            scaleIO:
                              type: object
                              properties:
                                fsType:
                                  type: string
                                gateway:
                                  type: string
                                protectionDomain:
                                  type: string
                                readOnly:
                                  type: boolean
                                secretRef:
                                  type: object
                                  properties:
                                    name:
                                      type: string
                                sslEnabled:
                                  type: boolean
                                storageMode:
                                  type: string
                                storagePool:
                                  type: string
                                system:
                                  type: string
                                volumeName:
                                  type: string
                            secret:
                              type: object
                              properties:
                                defaultMode:
                                  type: integer
                                  format: int32
                                items:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      key:
                                        type: string
                                      mode:
                                        type: integer
                                        format: int32
                                      path:
                                        type: string
                                optional:
                                  type: boolean
                                secretName:
                                  type: string
                            storageos:
                              type: object
                              properties:
                                fsType:
                                  type: string
                                readOnly:
                                  type: boolean
                                secretRef:
                                  type: object
                                  properties:
                                    name:
                                      type: string
                                volumeName:
                                  type: string
                                volumeNamespace:
                                  type: string
                            vsphereVolume:
                              type: object
                              properties:
                                fsType:
                                  type: string
                                storagePolicyID:
                                  type: string
                                storagePolicyName:
                                  type: string
                                volumePath:
                                  type: string
                          required:
                          - name
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                        - name
              fenced:
                description: Members whose PostgreSQL stays stopped, with the pod kept for inspection.
                maxItems: 32
                type: array
                items:
                  type: string
                  maxLength: 63
                  x-kubernetes-validations:
                  - rule: self.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
                    message: must be lower-case letters, digits and '-', starting with a letter and not ending with '-'
                x-kubernetes-list-type: set
              hibernate:
                default: false
                description: Removes the pods and keeps the volumes.
                type: boolean
              paused:
                default: false
                description: The operator only reports, and changes nothing. Failover still works.
                type: boolean
            required:
            - instances
            - postgres
            - storage
          status:
            description: What the operator observes.
            type: object
            properties:
              observedGeneration:
                default: -1
                description: The generation of the spec that this status describes.
                type: integer
              primary:
                description: The member that takes writes. There is none during an election.
                type: string
              instances:
                description: How many members there are.
                type: integer
              readyInstances:
                description: How many of them serve or stream.
                type: integer
              selector:
                description: The label selector of the members' pods, for the scale subresource.
                type: string
              postgresVersion:
                description: The major version that is running.
                type: integer
              following:
                description: How close the cluster is to the server that it follows.
                type: object
                properties:
                  source:
                    type: string
                    description: The source's host and port, or else its repository.
                  repository:
                    description: Where `follow.from` leads.
                    type: string
                  archivedThrough:
                    description: That repository has every commit up to this moment.
                    type: string
                  member:
                    description: "The standby leader: the only member that reads from the source."
                    type: string
                  lagBytes:
                    description: How much of the source's WAL the standby leader lacks. Absent while the source does not answer.
                    type: integer
                  lagSeconds:
                    description: How long ago the standby leader last had all of the source's WAL.
                    type: integer
                  complete:
                    type: boolean
                    description: Without `follow`, the cluster would be promoted now, and would lose nothing.
                  handsOver:
                    description: Howdah runs the source, which must be given `follow` before a safe promotion.
                    type: boolean
                  atRisk:
                    description: What a forced promotion would lose, while the source does not answer.
                    type: string
                  findings:
                    description: What a promotion would empty, lock out or cut off, each with its remedy.
                    type: array
                    items:
                      type: string
                required:
                - source
                - complete
              clone:
                description: How far `bootstrap.clone` is, and when it expires.
                type: object
                properties:
                  source:
                    type: string
                    description: The namespace and the name of the clone's source.
                  phase:
                    type: string
                    enum:
                    - Copying
                    - Preparing
                    - Complete
                    description: The clone can read its source only while `Copying`, runs its scripts while `Preparing`, and then admits clients.
                  snapshot:
                    description: The snapshot of the source that its volumes wait for.
                    type: string
                  expiresAt:
                    description: When the clone is deleted with its data.
                    type: string
                required:
                - source
                - phase
              import:
                description: How far `bootstrap.import` is.
                type: object
                properties:
                  phase:
                    type: string
                    enum:
                    - Checking
                    - Copying
                    - Indexing
                    - Replicating
                    - CuttingOver
                    - CleaningUp
                    - Complete
                    - Abandoned
                    description: The import's current phase. An online import awaits its cutover in `Replicating`.
                  source:
                    description: The host and port of the source.
                    type: string
                  activity:
                    description: What the import is doing.
                    type: string
                  databases:
                    description: The databases here. Only superusers can connect until the import ends.
                    type: array
                    items:
                      type: string
                  lagBytes:
                    description: Roughly how much of the source's WAL has yet to be applied.
                    type: integer
                  lagSeconds:
                    description: How long ago all of the source's WAL had been applied.
                    type: integer
                  heldBytes:
                    description: Roughly how much WAL the source keeps for the import.
                    type: integer
                  findings:
                    description: What is not imported as it is, each with its remedy.
                    type: array
                    items:
                      type: string
                required:
                - phase
              secondWriter:
                description: Set while another site with the same data is seen to take writes.
                type: string
              droppedWal:
                description: WAL that the source lacked, which a rewind has put aside.
                type: array
                items:
                  type: object
                  properties:
                    member:
                      type: string
                      description: The member whose volume has the dropped WAL.
                    directory:
                      type: string
                      description: The directory in that member's pod. Delete it when the WAL is no longer needed.
                    from:
                      type: string
                      description: The LSN at which the dropped WAL diverges from the current history.
                    to:
                      type: string
                      description: The LSN at which the dropped WAL ends.
                    time:
                      type: string
                      description: When the WAL was dropped.
                  required:
                  - member
                  - directory
                  - from
                  - to
                  - time
              upgrade:
                description: How far an online major upgrade is.
                type: object
                properties:
                  phase:
                    type: string
                    enum:
                    - Copying
                    - Building
                    - ReadyToCutOver
                    - CuttingOver
                    - CutOver
                    - Broken
                    description: The upgrade's current phase. It stays `CutOver` until `finishUpgrade` or `rollbackUpgrade`.
                  otherVersion:
                    type: integer
                    description: The major version of the side that is not live.
                  service:
                    description: The Service through which the new side can be read before the cutover.
                    type: string
                  members:
                    description: The members of the side that is not live.
                    type: array
                    items:
                      type: object
                      properties:
                        name:
                          type: string
                          description: The name of the member's pod and PVC.
                        node:
                          description: The node of the member's pod.
                          type: string
                        role:
                          type: string
                          enum:
                          - primary
                          - standby
                          description: The member's role on that side.
                        state:
                          type: string
                          description: What the member is doing.
                      required:
                      - name
                      - role
                      - state
                  lagBytes:
                    description: The live side's WAL that the other has yet to apply.
                    type: integer
                  lagSeconds:
                    description: The age of the oldest change that the other side has yet to apply.
                    type: integer
                  heldBytes:
                    description: All the WAL that the live side keeps for the other.
                    type: integer
                required:
                - phase
                - otherVersion
              side:
                description: Which of two failover states the members use, by default `a`. Each online upgrade changes it.
                type: string
                enum:
                - a
                - b
              rollback:
                description: The volumes from before a major upgrade, until `finishUpgrade` or `rollbackUpgrade`.
                type: object
                properties:
                  version:
                    type: integer
                    description: The major version of the old volumes.
                  since:
                    type: string
                    format: date-time
                    description: When the upgrade took over. Going back drops every write since, unless it is `lossless`.
                  lossless:
                    description: "After an online upgrade: changes flow back to the old volumes."
                    type: boolean
                  claims:
                    type: array
                    items:
                      type: string
                    description: The PVCs of the old volumes.
                required:
                - version
                - since
                - claims
              durability:
                description: The durability in force.
                type: string
                enum:
                - Required
                - Preferred
                - Async
              members:
                description: Each member.
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      description: The name of the member's pod and PVC.
                    node:
                      description: The node of the member's pod.
                      type: string
                    role:
                      type: string
                      enum:
                      - primary
                      - standby
                      description: The member's role.
                    state:
                      type: string
                      description: What the member is doing, such as `Serving`, `Streaming`, `Replaying` or `Cloning`.
                    lagBytes:
                      description: Roughly how much of the primary's WAL a standby has yet to receive.
                      type: integer
                    replayLagBytes:
                      description: Roughly how much of the primary's WAL a standby has yet to replay. A standby that keeps up shows 0 below 16 MiB.
                      type: integer
                    timeline:
                      description: The timeline that the member writes or receives.
                      type: integer
                    syncState:
                      description: "For a standby: `quorum` if it is among those whose confirmation a commit waits for."
                      type: string
                      enum:
                      - quorum
                      - async
                    version:
                      description: The release of PostgreSQL that the member runs, as in `17.6`.
                      type: string
                  required:
                  - name
                  - role
                  - state
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - name
              replicas:
                description: The cluster's PgReplicas, 64 at most. They affect none of its conditions.
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      description: The PgReplica, and its Service.
                    instances:
                      type: integer
                      description: How many replicas the PgReplica asks for.
                    readyInstances:
                      type: integer
                      description: How many serve.
                    delay:
                      description: The PgReplica's replay delay.
                      type: string
                    reason:
                      type: string
                      description: The reason of the PgReplica's condition `Ready`.
                    stalled:
                      description: The PgReplica needs manual action.
                      type: boolean
                    message:
                      description: What the PgReplica is doing or waiting for, or where it has stopped.
                      type: string
                  required:
                  - name
                  - instances
                  - readyInstances
                  - reason
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - name
              extensions:
                description: Each extension that comes from an image.
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      description: The name of the entry.
                    image:
                      type: string
                      description: The image that the members have or are getting, and otherwise the one asked for.
                    state:
                      type: string
                      enum:
                      - Trying
                      - Pending
                      - Available
                      - Refused
                      - InUse
                      description: "`Pending` awaits new pods. `InUse` has left the spec, and is kept. `stalls` has the cause of `Refused`."
                    provides:
                      description: What `CREATE EXTENSION` finds in it, with the versions.
                      type: array
                      items:
                        type: string
                    preloaded:
                      description: The libraries that are preloaded for it.
                      type: array
                      items:
                        type: string
                  required:
                  - name
                  - image
                  - state
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - name
              slots:
                description: The primary's persistent logical slots.
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      description: The name of the slot.
                    database:
                      type: string
                      description: The database that the slot decodes.
                    plugin:
                      type: string
                      description: The slot's output plugin.
                    active:
                      type: boolean
                      description: Whether a reader is connected.
                    lost:
                      type: boolean
                      description: Whether PostgreSQL has invalidated the slot, as for retaining too much WAL.
                    retainedBytes:
                      type: integer
                      description: Roughly how much WAL the slot retains. It shows 0 below 16 MiB.
                    budgetBytes:
                      description: How much WAL the slot may retain before it is invalidated.
                      type: integer
                    standbys:
                      type: array
                      items:
                        type: string
                      description: The standbys on which the slot would survive a promotion.
                    obstacle:
                      description: Why a standby cannot keep the slot.
                      type: string
                  required:
                  - name
                  - database
                  - plugin
                  - active
                  - lost
                  - retainedBytes
                  - standbys
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - name
              tablespaces:
                description: Each tablespace.
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      description: The tablespace's name.
                    state:
                      type: string
                      enum:
                      - Pending
                      - Ready
                      - Undeclared
                      - OnDataVolume
                      description: "`Pending` until it is created. `Undeclared` has left the spec, and keeps its volumes until it is dropped. `OnDataVolume` has no volume of its own."
                    temporary:
                      type: boolean
                      description: Whether the spec has it for temporary files.
                    sizeBytes:
                      description: The size of the primary's volume for it.
                      type: integer
                    usedBytes:
                      description: How much of that is used, to within a few percent.
                      type: integer
                  required:
                  - name
                  - state
                  - temporary
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - name
              progress:
                description: The progress of each long task, such as a clone or a backup.
                type: array
                items:
                  type: object
                  properties:
                    work:
                      type: string
                      description: "`clone`, `rewind`, `recovery`, `backup`, `dump`, `restore`, `upgrade`, `repack` or `import`."
                    of:
                      type: string
                      description: The member or the job's pod that does the work, or the store that a backup or a dump goes to.
                    doneBytes:
                      type: integer
                      description: How much is done. The figures are renewed every 2 to 30 s.
                    totalBytes:
                      description: How much there is to do, if that is known. It may be an estimate.
                      type: integer
                    bytesPerSecond:
                      type: integer
                      description: The rate over the last two minutes.
                    secondsLeft:
                      description: The time left at that rate. There is none if the end comes no nearer.
                      type: integer
                  required:
                  - work
                  - of
                  - doneBytes
                  - bytesPerSecond
              waitingFor:
                description: What the cluster waits for, if anything.
                type: object
                properties:
                  what:
                    type: string
                    description: What the cluster waits for.
                  since:
                    type: string
                    format: date-time
                    description: When the wait began.
                  next:
                    type: string
                    description: What happens if the wait lasts until its deadline.
                  deadline:
                    type: string
                    format: date-time
                    description: The deadline of the wait.
                  remedy:
                    description: What you can do meanwhile.
                    type: string
                required:
                - what
                - since
                - next
                - deadline
              stalls:
                description: Why the cluster is `Stalled`, the most important first. At most 20.
                type: array
                items:
                  type: object
                  properties:
                    reason:
                      type: string
                      description: The kind of cause, in a word.
                    cause:
                      type: string
                      description: What is wrong.
                    remedy:
                      type: string
                      description: What you can do about it.
                  required:
                  - reason
                  - cause
                  - remedy
              pending:
                description: Changes that await a restart.
                type: array
                items:
                  type: object
                  properties:
                    what:
                      type: string
                      description: The change.
                    members:
                      type: array
                      items:
                        type: string
                      description: The members that do not have the change yet.
                    why:
                      type: string
                      description: Why the change has not been applied yet.
                  required:
                  - what
                  - members
                  - why
              restoredFrom:
                description: The backup that the cluster was bootstrapped from, if any.
                type: string
              repositories:
                description: What each backup repository holds.
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      description: The repository's name in the spec.
                    incarnation:
                      description: The folder that the present data is backed up in.
                      type: string
                    archivedThrough:
                      description: When the repository's newest WAL segment was closed.
                      type: string
                      format: date-time
                    windows:
                      description: The time windows that the repository can restore to, in all incarnations, oldest first. Between two windows is a gap.
                      type: array
                      items:
                        type: object
                        properties:
                          from:
                            type: string
                            format: date-time
                            description: The earliest moment that can be restored.
                          to:
                            type: string
                            format: date-time
                            description: The latest moment that can be restored.
                          open:
                            description: Archiving continues, so later moments follow within `archive_timeout`.
                            type: boolean
                          late:
                            description: Archiving is behind or stopped, but no WAL after it is known to be lost.
                            type: boolean
                          incarnation:
                            description: The incarnation (one unbroken history of the data) that this belongs to.
                            type: string
                          postgresVersion:
                            description: The major version of that incarnation's data.
                            type: integer
                          image:
                            description: The image that ran a version other than the spec's, unless the default will do.
                            type: string
                          fromLsn:
                            description: Where its WAL begins, if it is not of the present incarnation.
                            type: string
                          toLsn:
                            description: Where that WAL ends.
                            type: string
                        required:
                        - from
                        - to
                    backups:
                      description: The newest backups, and the newest full ones, of all incarnations, oldest first.
                      type: array
                      items:
                        type: object
                        properties:
                          label:
                            type: string
                            description: pgBackRest's label for the backup.
                          name:
                            description: The PgBackup that requested the backup, if any.
                            type: string
                          type:
                            type: string
                            enum:
                            - full
                            - differential
                            - incremental
                            description: The type of the backup.
                          startTime:
                            type: string
                            format: date-time
                            description: When the backup began.
                          completionTime:
                            type: string
                            format: date-time
                            description: When the backup ended. It can restore to any moment from then on.
                          databaseBytes:
                            type: integer
                            description: The size of the data.
                          storedBytes:
                            type: integer
                            description: How much the backup added to the repository.
                          damaged:
                            description: The backup has pages with a wrong checksum. A restore prefers a clean backup.
                            type: boolean
                          standby:
                            description: The member that copied its files, unless the primary did.
                            type: string
                          incarnation:
                            description: The incarnation (one unbroken history of the data) that this belongs to.
                            type: string
                          postgresVersion:
                            description: The major version of that incarnation's data.
                            type: integer
                        required:
                        - label
                        - type
                        - startTime
                        - completionTime
                        - databaseBytes
                        - storedBytes
                    backupCount:
                      description: How many backups the repository has.
                      type: integer
                    dumps:
                      description: The repository's 20 newest logical dumps, oldest first.
                      type: array
                      items:
                        type: object
                        properties:
                          label:
                            type: string
                            description: The dump's name, for `howdah dump --fetch`.
                          startTime:
                            type: string
                            format: date-time
                            description: When the dump began. It has every commit from before.
                          completionTime:
                            type: string
                            format: date-time
                            description: When the dump ended.
                          postgresVersion:
                            type: integer
                            description: The major version of the server that was dumped.
                          databases:
                            type: array
                            items:
                              type: string
                            description: The first ten of its databases.
                          databaseCount:
                            type: integer
                            description: How many databases the dump has.
                          storedBytes:
                            type: integer
                            description: The dump's size in the repository.
                        required:
                        - label
                        - startTime
                        - completionTime
                        - postgresVersion
                        - databases
                        - databaseCount
                        - storedBytes
                    dumpCount:
                      description: How many dumps the repository has.
                      type: integer
                    copies:
                      description: The copies of a volume repository.
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            description: The name of the copy's pod and PVC.
                          node:
                            description: The copy's node.
                            type: string
                          current:
                            type: boolean
                            description: Whether the copy has a backup and all WAL since.
                        required:
                        - name
                        - current
                    lastDrill:
                      description: The last restore drill.
                      type: object
                      properties:
                        time:
                          type: string
                          format: date-time
                          description: When the drill ended.
                        passed:
                          type: boolean
                          description: Whether the backup restored and passed its checks.
                        message:
                          type: string
                          description: What was found.
                        backup:
                          description: The label of the backup that was restored.
                          type: string
                        restoreSeconds:
                          description: How long it took to restore the files and replay WAL.
                          type: number
                        checkSeconds:
                          description: How long the checks took.
                          type: number
                      required:
                      - time
                      - passed
                      - message
                    error:
                      description: The current error, with the store's own answer.
                      type: string
                  required:
                  - name
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - name
              snapshots:
                description: The cluster's volume snapshots.
                type: object
                properties:
                  taken:
                    type: array
                    items:
                      type: object
                      properties:
                        label:
                          type: string
                          description: Its VolumeSnapshots have this in the label `howdah.dev/snapshot`.
                        name:
                          description: The PgBackup that asked for it, if any.
                          type: string
                        member:
                          type: string
                          description: The member whose volumes the snapshot was taken of.
                        time:
                          type: string
                          format: date-time
                          description: When the snapshot was taken. With the archive, it restores to any moment from then.
                        ready:
                          type: boolean
                          description: Whether volumes can be created from the snapshot yet.
                        fault:
                          description: What a drill has found wrong with the snapshot, which is then never used.
                          type: string
                        current:
                          type: boolean
                          description: The snapshot is of the current incarnation, and no failover has abandoned its WAL.
                        incarnation:
                          type: string
                          description: The incarnation that it belongs to.
                        postgresVersion:
                          type: integer
                          description: The major version of its data.
                        volumeSnapshots:
                          type: array
                          items:
                            type: string
                          description: The names of its VolumeSnapshots, the data volume's first.
                        volumeBytes:
                          description: The size of the volumes that are made from it.
                          type: integer
                      required:
                      - label
                      - member
                      - time
                      - ready
                      - current
                      - incarnation
                      - postgresVersion
                      - volumeSnapshots
                    description: The newest 100, oldest first.
                  running:
                    description: The progress of the next snapshot.
                    type: string
                  error:
                    description: Why the last attempt failed. Howdah retries.
                    type: string
                required:
                - taken
              lastRepair:
                description: The last time that a role, a privilege or a database was found changed in SQL, and the change was reverted.
                type: object
                properties:
                  time:
                    type: string
                    format: date-time
                    description: When the change was reverted.
                  what:
                    type: string
                    description: What had been changed.
                required:
                - time
                - what
              roles:
                description: The roles whose credentials rotate, expire, have a certificate or go to other namespaces.
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      description: The role.
                    secretName:
                      type: string
                      description: Its Secret.
                    login:
                      type: string
                      description: The `username` in that Secret.
                    overlap:
                      description: "Set for a role with `rotation`: how long a former login works."
                      type: string
                    lastRotation:
                      description: When the Secret got that login.
                      type: string
                      format: date-time
                    nextRotation:
                      description: When `rotation.every` next changes the login.
                      type: string
                      format: date-time
                    nextLogin:
                      description: "Set during a rotation: the login that the Secret is about to get."
                      type: string
                    formerLogins:
                      description: The logins that the Secret had before, and that still work.
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            description: The name of the former login.
                          until:
                            type: string
                            format: date-time
                            description: When the former login stops working.
                        required:
                        - name
                        - until
                    validUntil:
                      description: When the password expires.
                      type: string
                      format: date-time
                    certificateExpiry:
                      description: When the client certificate expires. It is renewed well before.
                      type: string
                      format: date-time
                    copies:
                      description: The other namespaces that have the Secret as it is now.
                      type: array
                      items:
                        type: string
                  required:
                  - name
                  - secretName
                  - login
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - name
              binding:
                description: The Secret with which an application connects, as Service Binding expects it.
                type: object
                properties:
                  name:
                    type: string
                    description: The name of the Secret.
                required:
                - name
              conditions:
                description: "`Available`, `Ready`, `Reconciling`, `Stalled`, `Protected`, `Archiving`, `BackedUp` and `TlsRequired`."
                type: array
                items:
                  type: object
                  properties:
                    type:
                      type: string
                      description: What the condition is about.
                    status:
                      type: string
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      description: Whether it holds.
                    reason:
                      type: string
                      description: Why, in one word, for programs.
                    message:
                      type: string
                      description: Why, for people.
                    lastTransitionTime:
                      type: string
                      format: date-time
                      description: When `status` last changed.
                    observedGeneration:
                      description: The generation that it was judged against.
                      type: integer
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
            default:
              observedGeneration: -1
        x-kubernetes-validations:
        - rule: size(self.metadata.name) <= 40
          message: must have at most 40 characters, to leave room in the names made from it
          fieldPath: .metadata.name
        - rule: self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
          message: must be lower-case letters, digits and '-', starting with a letter and not ending with '-', because it names Services
          fieldPath: .metadata.name
        - rule: "!has(self.spec.expireAfter) || (has(self.spec.bootstrap) && has(self.spec.bootstrap.clone))"
          message: is only for a cluster with bootstrap.clone, as it deletes the data
          fieldPath: .spec.expireAfter
        - rule: "!(has(self.spec.bootstrap) && has(self.spec.bootstrap.clone)) || (has(oldSelf.spec.bootstrap) && has(oldSelf.spec.bootstrap.clone))"
          message: cannot gain clone, as a clone is a new cluster
          fieldPath: .spec.bootstrap
        - rule: "!(has(self.spec.bootstrap) && has(self.spec.bootstrap.clone)) || !has(self.spec.backups) && !has(self.spec.follow)"
          message: cannot have clone beside backups or follow; to keep a clone and back it up, remove bootstrap
          fieldPath: .spec.bootstrap
        - rule: "!has(self.spec.follow) || !has(self.spec.bootstrap) || !has(self.spec.bootstrap.__import__) || has(self.status) && has(self.status.__import__) && self.status.__import__.phase == 'Complete'"
          message: cannot have an unfinished import beside spec.follow, as a standby cluster takes no writes
          fieldPath: .spec.bootstrap
        - rule: "!has(self.spec.fenced) || self.spec.fenced.all(member, member.replace(self.metadata.name, '', 1).matches('^-[0-9]+$'))"
          message: must list members of this cluster by their whole names, as in <name>-2
          fieldPath: .spec.fenced
        - rule: "!has(self.spec.services) || !has(self.spec.services.additional) || self.spec.services.additional.all(service, !(service.name.replace(self.metadata.name, '', 1) in ['-rw', '-ro', '-copies']))"
          message: must not name one of the cluster's own Services
          fieldPath: .spec.services.additional
        - rule: has(self.spec.pooler) || !has(self.spec.services) || !has(self.spec.services.additional) || self.spec.services.additional.all(service, service.target != 'pooler')
          message: can have the target pooler only beside spec.pooler
          fieldPath: .spec.services.additional
        - rule: has(self.spec.pooler) && has(self.spec.pooler.readOnly) && self.spec.pooler.readOnly || !has(self.spec.services) || !has(self.spec.services.additional) || self.spec.services.additional.all(service, service.target != 'pooler-ro')
          message: can have the target pooler-ro only beside spec.pooler.readOnly
          fieldPath: .spec.services.additional
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pgreplicas.howdah.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: howdah.dev
  scope: Namespaced
  names:
    kind: PgReplica
    plural: pgreplicas
    singular: pgreplica
    shortNames:
    - pgr
    categories:
    - howdah
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
      scale:
        specReplicasPath: .spec.instances
        statusReplicasPath: .status.instances
        labelSelectorPath: .status.selector
    additionalPrinterColumns:
    - name: Cluster
      type: string
      jsonPath: .spec.cluster
    - name: Instances
      type: integer
      jsonPath: .spec.instances
    - name: Ready
      type: integer
      jsonPath: .status.readyInstances
    - name: Delay
      type: string
      jsonPath: .spec.delay
    - name: Status
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    schema:
      openAPIV3Schema:
        type: object
        description: Standbys of a PgCluster that only serve reads. Deleting it deletes their volumes.
        required:
        - spec
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
            properties:
              name:
                type: string
          spec:
            description: What is asked for.
            type: object
            properties:
              cluster:
                type: string
                maxLength: 40
                x-kubernetes-validations:
                - rule: self.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
                  message: must be lower-case letters, digits and '-', starting with a letter and not ending with '-'
                description: The PgCluster, in the same namespace. It cannot be changed.
              instances:
                default: 1
                description: How many replicas there are.
                type: integer
                minimum: 0
                maximum: 64
              delay:
                description: How long each commit waits before it is replayed, up to 576h. WAL is still received at once.
                type: string
                maxLength: 32
                x-kubernetes-validations:
                - rule: self.matches('^([0-9]{1,5}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('1s')
                  message: must be a duration of at least 1s, in ms, s, m or h, such as 90s or 1h30m
              stopBefore:
                description: Has delayed replicas replay every commit before this past moment, and stay there until this field is removed.
                type: string
                maxLength: 64
                format: date-time
              parameters:
                description: Settings that override the cluster's `postgres.parameters`, of 4 KiB together.
                type: object
                additionalProperties:
                  x-kubernetes-preserve-unknown-fields: true
              resources:
                description: CPU and memory, by default the cluster's. Memory parameters follow from it unless they are set here.
                type: object
                properties:
                  requests:
                    description: What the container is guaranteed, such as `cpu` and `memory`.
                    type: object
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                      pattern: ^[-+]?[.]?[0-9]
                      x-kubernetes-validations:
                      - rule: "type(self) == int ? self >= 0 : isQuantity(self) && !self.startsWith('-')"
                        message: must be a quantity such as 2, 500m or 4Gi
                    maxProperties: 8
                  limits:
                    x-kubernetes-validations:
                    - rule: "!('memory' in self) || (type(self['memory']) == int ? self['memory'] <= 0 || self['memory'] >= 1048576 : !isQuantity(self['memory']) || !quantity(self['memory']).isGreaterThan(quantity('0')) || !quantity(self['memory']).isLessThan(quantity('1Mi')))"
                      message: memory must be at least 1Mi, as in 512Mi; a bare number means bytes, and m means thousandths
                    description: What the container may use at most.
                    type: object
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                      pattern: ^[-+]?[.]?[0-9]
                      x-kubernetes-validations:
                      - rule: "type(self) == int ? self >= 0 : isQuantity(self) && !self.startsWith('-')"
                        message: must be a quantity such as 2, 500m or 4Gi
                    maxProperties: 8
              storage:
                description: The replicas' volumes, which are deleted with them. What is left out is as in the cluster.
                type: object
                properties:
                  size:
                    type: string
                    maxLength: 32
                    x-kubernetes-validations:
                    - rule: isQuantity(self)
                      message: must be a size such as 10Gi or 10G; Kubernetes has no unit GB, GiB or g
                    - rule: "!isQuantity(self) || !quantity(self).isLessThan(quantity('64Mi'))"
                      message: must be at least 64Mi; a bare number means bytes, and m means thousandths
                    description: The size of each member's volume. Raising it grows the volumes; lowering it moves the members to new ones.
                  className:
                    description: The storage class, by default Kubernetes' own default. Changing it moves the members to new volumes.
                    type: string
                    minLength: 1
                    maxLength: 253
                  growTo:
                    description: Lets a volume that is filling up grow automatically, up to this size.
                    type: string
                    maxLength: 32
                    x-kubernetes-validations:
                    - rule: isQuantity(self)
                      message: must be a size such as 10Gi or 10G; Kubernetes has no unit GB, GiB or g
                    - rule: "!isQuantity(self) || !quantity(self).isLessThan(quantity('64Mi'))"
                      message: must be at least 64Mi; a bare number means bytes, and m means thousandths
                  wal:
                    description: A second volume for WAL. Adding or removing it moves the members to new volumes.
                    type: object
                    properties:
                      size:
                        type: string
                        maxLength: 32
                        x-kubernetes-validations:
                        - rule: isQuantity(self)
                          message: must be a size such as 10Gi or 10G; Kubernetes has no unit GB, GiB or g
                        - rule: "!isQuantity(self) || !quantity(self).isLessThan(quantity('64Mi'))"
                          message: must be at least 64Mi; a bare number means bytes, and m means thousandths
                        description: The size of each member's WAL volume.
                      className:
                        description: The storage class of the WAL volumes.
                        type: string
                        minLength: 1
                        maxLength: 253
                    required:
                    - size
              placement:
                description: How the replicas are spread. They also keep away from the members where they can.
                default: {}
                type: object
                properties:
                  antiAffinity:
                    default: Preferred
                    description: With `Required`, a member stays unscheduled rather than share a node or zone with another.
                    type: string
                    enum:
                    - Preferred
                    - Required
                  topologyKey:
                    default: kubernetes.io/hostname
                    description: The node label that tells failure domains apart, such as `topology.kubernetes.io/zone`.
                    type: string
                    minLength: 1
                    maxLength: 317
              podTemplate:
                description: Merged into each pod, in place of the cluster's.
                type: object
                properties:
                  metadata:
                    description: Labels and annotations for the pods alone.
                    type: object
                    properties:
                      labels:
                        description: Labels to add.
                        type: object
                        additionalProperties:
                          type: string
                        maxProperties: 256
                      annotations:
                        description: Annotations to add.
                        type: object
                        additionalProperties:
                          type: string
                        maxProperties: 256
                  spec:
                    description: Any part of a PodSpec. Containers and volumes are merged by name; Howdah's container is `postgres`.
                    type: object
                    properties:
                      activeDeadlineSeconds:
                        type: integer
                        format: int64
                      affinity:
                        type: object
                        properties:
                          nodeAffinity:
                            type: object
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                type: array
                                items:
                                  type: object
                                  properties:
                                    preference:
                                      type: object
                                      properties:
                                        matchExpressions:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                type: array
                                                items:
                                                  type: string
                                        matchFields:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                type: array
                                                items:
                                                  type: string
                                    weight:
                                      type: integer
                                      format: int32
                              requiredDuringSchedulingIgnoredDuringExecution:
                                type: object
                                properties:
                                  nodeSelectorTerms:
                                    type: array
                                    items:
                                      type: object
                                      properties:
                                        matchExpressions:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                type: array
                                                items:
                                                  type: string
                                        matchFields:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                type: array
                                                items:
                                                  type: string
                          podAffinity:
                            type: object
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                type: array
                                items:
                                  type: object
                                  properties:
                                    podAffinityTerm:
                                      type: object
                                      properties:
                                        labelSelector:
                                          type: object
                                          properties:
                                            matchExpressions:
                                              type: array
                                              items:
                                                type: object
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    type: array
                                                    items:
                                                      type: string
                                            matchLabels:
                                              type: object
                                              additionalProperties:
                                                type: string
                                        matchLabelKeys:
                                          type: array
                                          items:
                                            type: string
                                        mismatchLabelKeys:
                                          type: array
                                          items:
                                            type: string
                                        namespaceSelector:
                                          type: object
                                          properties:
                                            matchExpressions:
                                              type: array
                                              items:
                                                type: object
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    type: array
                                                    items:
                                                      type: string
                                            matchLabels:
                                              type: object
                                              additionalProperties:
                                                type: string
                                        namespaces:
                                          type: array
                                          items:
                                            type: string
                                        topologyKey:
                                          type: string
                                    weight:
                                      type: integer
                                      format: int32
                              requiredDuringSchedulingIgnoredDuringExecution:
                                type: array
                                items:
                                  type: object
                                  properties:
                                    labelSelector:
                                      type: object
                                      properties:
                                        matchExpressions:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                type: array
                                                items:
                                                  type: string
                                        matchLabels:
                                          type: object
                                          additionalProperties:
                                            type: string
                                    matchLabelKeys:
                                      type: array
                                      items:
                                        type: string
                                    mismatchLabelKeys:
                                      type: array
                                      items:
                                        type: string
                                    namespaceSelector:
                                      type: object
                                      properties:
                                        matchExpressions:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                type: array
                                                items:
                                                  type: string
                                        matchLabels:
                                          type: object
                                          additionalProperties:
                                            type: string
                                    namespaces:
                                      type: array
                                      items:
                                        type: string
                                    topologyKey:
                                      type: string
                          podAntiAffinity:
                            type: object
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                type: array
                                items:
                                  type: object
                                  properties:
                                    podAffinityTerm:
                                      type: object
                                      properties:
                                        labelSelector:
                                          type: object
                                          properties:
                                            matchExpressions:
                                              type: array
                                              items:
                                                type: object
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    type: array
                                                    items:
                                                      type: string
                                            matchLabels:
                                              type: object
                                              additionalProperties:
                                                type: string
                                        matchLabelKeys:
                                          type: array
                                          items:
                                            type: string
                                        mismatchLabelKeys:
                                          type: array
                                          items:
                                            type: string
                                        namespaceSelector:
                                          type: object
                                          properties:
                                            matchExpressions:
                                              type: array
                                              items:
                                                type: object
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    type: array
                                                    items:
                                                      type: string
                                            matchLabels:
                                              type: object
                                              additionalProperties:
                                                type: string
                                        namespaces:
                                          type: array
                                          items:
                                            type: string
                                        topologyKey:
                                          type: string
                                    weight:
                                      type: integer
                                      format: int32
                              requiredDuringSchedulingIgnoredDuringExecution:
                                type: array
                                items:
                                  type: object
                                  properties:
                                    labelSelector:
                                      type: object
                                      properties:
                                        matchExpressions:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                type: array
                                                items:
                                                  type: string
                                        matchLabels:
                                          type: object
                                          additionalProperties:
                                            type: string
                                    matchLabelKeys:
                                      type: array
                                      items:
                                        type: string
                                    mismatchLabelKeys:
                                      type: array
                                      items:
                                        type: string
                                    namespaceSelector:
                                      type: object
                                      properties:
                                        matchExpressions:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                type: array
                                                items:
                                                  type: string
                                        matchLabels:
                                          type: object
                                          additionalProperties:
                                            type: string
                                    namespaces:
                                      type: array
                                      items:
                                        type: string
                                    topologyKey:
                                      type: string
                      automountServiceAccountToken:
                        type: boolean
                      containers:
                        type: array
                        items:
                          type: object
                          properties:
                            args:
                              type: array
                              items:
                                type: string
                            command:
                              type: array
                              items:
                                type: string
                            env:
                              type: array
                              items:
                                type: object
                                properties:
                                  name:
                                    type: string
                                  value:
                                    type: string
                                  valueFrom:
                                    type: object
                                    properties:
                                      configMapKeyRef:
                                        type: object
                                        properties:
                                          key:
                                            type: string
                                          name:
                                            type: string
                                          optional:
                                            type: boolean
                                      fieldRef:
                                        type: object
                                        properties:
                                          apiVersion:
                                            type: string
                                          fieldPath:
                                            type: string
                                      fileKeyRef:
                                        type: object
                                        properties:
                                          key:
                                            type: string
                                          optional:
                                            type: boolean
                                          path:
                                            type: string
                                          volumeName:
                                            type: string
                                      resourceFieldRef:
                                        type: object
                                        properties:
                                          containerName:
                                            type: string
                                          divisor:
                                            x-kubernetes-int-or-string: true
                                          resource:
                                            type: string
                                      secretKeyRef:
                                        type: object
                                        properties:
                                          key:
                                            type: string
                                          name:
                                            type: string
                                          optional:
                                            type: boolean
                                required:
                                - name
                              x-kubernetes-list-type: map
                              x-kubernetes-list-map-keys:
                              - name
                            envFrom:
                              type: array
                              items:
                                type: object
                                properties:
                                  configMapRef:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                  prefix:
                                    type: string
                                  secretRef:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                            image:
                              type: string
                            imagePullPolicy:
                              type: string
                            lifecycle:
                              type: object
                              properties:
                                postStart:
                                  type: object
                                  properties:
                                    exec:
                                      type: object
                                      properties:
                                        command:
                                          type: array
                                          items:
                                            type: string
                                    httpGet:
                                      type: object
                                      properties:
                                        host:
                                          type: string
                                        httpHeaders:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              name:
                                                type: string
                                              value:
                                                type: string
                                        path:
                                          type: string
                                        port:
                                          x-kubernetes-int-or-string: true
                                        scheme:
                                          type: string
                                    sleep:
                                      type: object
                                      properties:
                                        seconds:
                                          type: integer
                                          format: int64
                                    tcpSocket:
                                      type: object
                                      properties:
                                        host:
                                          type: string
                                        port:
                                          x-kubernetes-int-or-string: true
                                preStop:
                                  type: object
                                  properties:
                                    exec:
                                      type: object
                                      properties:
                                        command:
                                          type: array
                                          items:
                                            type: string
                                    httpGet:
                                      type: object
                                      properties:
                                        host:
                                          type: string
                                        httpHeaders:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              name:
                                                type: string
                                              value:
                                                type: string
                                        path:
                                          type: string
                                        port:
                                          x-kubernetes-int-or-string: true
                                        scheme:
                                          type: string
                                    sleep:
                                      type: object
                                      properties:
                                        seconds:
                                          type: integer
                                          format: int64
                                    tcpSocket:
                                      type: object
                                      properties:
                                        host:
                                          type: string
                                        port:
                                          x-kubernetes-int-or-string: true
                                stopSignal:
                                  type: string
                            livenessProbe:
                              type: object
                              properties:
                                exec:
                                  type: object
                                  properties:
                                    command:
                                      type: array
                                      items:
                                        type: string
                                failureThreshold:
                                  type: integer
                                  format: int32
                                grpc:
                                  type: object
                                  properties:
                                    port:
                                      type: integer
                                      format: int32
                                    service:
                                      type: string
                                httpGet:
                                  type: object
                                  properties:
                                    host:
                                      type: string
                                    httpHeaders:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          name:
                                            type: string
                                          value:
                                            type: string
                                    path:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                    scheme:
                                      type: string
                                initialDelaySeconds:
                                  type: integer
                                  format: int32
                                periodSeconds:
                                  type: integer
                                  format: int32
                                successThreshold:
                                  type: integer
                                  format: int32
                                tcpSocket:
                                  type: object
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                terminationGracePeriodSeconds:
                                  type: integer
                                  format: int64
                                timeoutSeconds:
                                  type: integer
                                  format: int32
                            name:
                              type: string
                            ports:
                              type: array
                              items:
                                type: object
                                properties:
                                  containerPort:
                                    type: integer
                                    format: int32
                                  hostIP:
                                    type: string
                                  hostPort:
                                    type: integer
                                    format: int32
                                  name:
                                    type: string
                                  protocol:
                                    type: string
                                    default: TCP
                                required:
                                - containerPort
                              x-kubernetes-list-type: map
                              x-kubernetes-list-map-keys:
                              - containerPort
                              - protocol
                            readinessProbe:
                              type: object
                              properties:
                                exec:
                                  type: object
                                  properties:
                                    command:
                                      type: array
                                      items:
                                        type: string
                                failureThreshold:
                                  type: integer
                                  format: int32
                                grpc:
                                  type: object
                                  properties:
                                    port:
                                      type: integer
                                      format: int32
                                    service:
                                      type: string
                                httpGet:
                                  type: object
                                  properties:
                                    host:
                                      type: string
                                    httpHeaders:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          name:
                                            type: string
                                          value:
                                            type: string
                                    path:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                    scheme:
                                      type: string
                                initialDelaySeconds:
                                  type: integer
                                  format: int32
                                periodSeconds:
                                  type: integer
                                  format: int32
                                successThreshold:
                                  type: integer
                                  format: int32
                                tcpSocket:
                                  type: object
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                terminationGracePeriodSeconds:
                                  type: integer
                                  format: int64
                                timeoutSeconds:
                                  type: integer
                                  format: int32
                            resizePolicy:
                              type: array
                              items:
                                type: object
                                properties:
                                  resourceName:
                                    type: string
                                  restartPolicy:
                                    type: string
                            resources:
                              type: object
                              properties:
                                claims:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                      request:
                                        type: string
                                    required:
                                    - name
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys:
                                  - name
                                limits:
                                  type: object
                                  additionalProperties:
                                    x-kubernetes-int-or-string: true
                                requests:
                                  type: object
                                  additionalProperties:
                                    x-kubernetes-int-or-string: true
                            restartPolicy:
                              type: string
                            restartPolicyRules:
                              type: array
                              items:
                                type: object
                                properties:
                                  action:
                                    type: string
                                  exitCodes:
                                    type: object
                                    properties:
                                      operator:
                                        type: string
                                      values:
                                        type: array
                                        items:
                                          type: integer
                                          format: int32
                            securityContext:
                              type: object
                              properties:
                                allowPrivilegeEscalation:
                                  type: boolean
                                appArmorProfile:
                                  type: object
                                  properties:
                                    localhostProfile:
                                      type: string
                                    type:
                                      type: string
                                capabilities:
                                  type: object
                                  properties:
                                    add:
                                      type: array
                                      items:
                                        type: string
                                    drop:
                                      type: array
                                      items:
                                        type: string
                                privileged:
                                  type: boolean
                                procMount:
                                  type: string
                                readOnlyRootFilesystem:
                                  type: boolean
                                runAsGroup:
                                  type: integer
                                  format: int64
                                runAsNonRoot:
                                  type: boolean
                                runAsUser:
                                  type: integer
                                  format: int64
                                seLinuxOptions:
                                  type: object
                                  properties:
                                    level:
                                      type: string
                                    role:
                                      type: string
                                    type:
                                      type: string
                                    user:
                                      type: string
                                seccompProfile:
                                  type: object
                                  properties:
                                    localhostProfile:
                                      type: string
                                    type:
                                      type: string
                                windowsOptions:
                                  type: object
                                  properties:
                                    gmsaCredentialSpec:
                                      type: string
                                    gmsaCredentialSpecName:
                                      type: string
                                    hostProcess:
                                      type: boolean
                                    runAsUserName:
                                      type: string
                            startupProbe:
                              type: object
                              properties:
                                exec:
                                  type: object
                                  properties:
                                    command:
                                      type: array
                                      items:
                                        type: string
                                failureThreshold:
                                  type: integer
                                  format: int32
                                grpc:
                                  type: object
                                  properties:
                                    port:
                                      type: integer
                                      format: int32
                                    service:
                                      type: string
                                httpGet:
                                  type: object
                                  properties:
                                    host:
                                      type: string
                                    httpHeaders:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          name:
                                            type: string
                                          value:
                                            type: string
                                    path:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                    scheme:
                                      type: string
                                initialDelaySeconds:
                                  type: integer
                                  format: int32
                                periodSeconds:
                                  type: integer
                                  format: int32
                                successThreshold:
                                  type: integer
                                  format: int32
                                tcpSocket:
                                  type: object
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                terminationGracePeriodSeconds:
                                  type: integer
                                  format: int64
                                timeoutSeconds:
                                  type: integer
                                  format: int32
                            stdin:
                              type: boolean
                            stdinOnce:
                              type: boolean
                            terminationMessagePath:
                              type: string
                            terminationMessagePolicy:
                              type: string
                            tty:
                              type: boolean
                            volumeDevices:
                              type: array
                              items:
                                type: object
                                properties:
                                  devicePath:
                                    type: string
                                  name:
                                    type: string
                                required:
                                - devicePath
                              x-kubernetes-list-type: map
                              x-kubernetes-list-map-keys:
                              - devicePath
                            volumeMounts:
                              type: array
                              items:
                                type: object
                                properties:
                                  mountPath:
                                    type: string
                                  mountPropagation:
                                    type: string
                                  name:
                                    type: string
                                  readOnly:
                                    type: boolean
                                  recursiveReadOnly:
                                    type: string
                                  subPath:
                                    type: string
                                  subPathExpr:
                                    type: string
                                required:
                                - mountPath
                              x-kubernetes-list-type: map
                              x-kubernetes-list-map-keys:
                              - mountPath
                            workingDir:
                              type: string
                          required:
                          - name
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                        - name
                      dnsConfig:
                        type: object
                        properties:
                          nameservers:
                            type: array
                            items:
                              type: string
                          options:
                            type: array
                            items:
                              type: object
                              properties:
                                name:
                                  type: string
                                value:
                                  type: string
                          searches:
                            type: array
                            items:
                              type: string
                      dnsPolicy:
                        type: string
                      enableServiceLinks:
                        type: boolean
                      hostAliases:
                        type: array
                        items:
                          type: object
                          properties:
                            hostnames:
                              type: array
                              items:
                                type: string
                            ip:
                              type: string
                          required:
                          - ip
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                        - ip
                      hostIPC:
                        type: boolean
                      hostNetwork:
                        type: boolean
                      hostPID:
                        type: boolean
                      hostUsers:
                        type: boolean
                      hostname:
                        type: string
                      hostnameOverride:
                        type: string
                      imagePullSecrets:
                        type: array
                        items:
                          type: object
                          properties:
                            name:
                              type: string
                          required:
                          - name
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                        - name
                      initContainers:
                        type: array
                        items:
                          type: object
                          properties:
                            args:
                              type: array
                              items:
                                type: string
                            command:
                              type: array
                              items:
                                type: string
                            env:
                              type: array
                              items:
                                type: object
                                properties:
                                  name:
                                    type: string
                                  value:
                                    type: string
                                  valueFrom:
                                    type: object
                                    properties:
                                      configMapKeyRef:
                                        type: object
                                        properties:
                                          key:
                                            type: string
                                          name:
                                            type: string
                                          optional:
                                            type: boolean
                                      fieldRef:
                                        type: object
                                        properties:
                                          apiVersion:
                                            type: string
                                          fieldPath:
                                            type: string
                                      fileKeyRef:
                                        type: object
                                        properties:
                                          key:
                                            type: string
                                          optional:
                                            type: boolean
                                          path:
                                            type: string
                                          volumeName:
                                            type: string
                                      resourceFieldRef:
                                        type: object
                                        properties:
                                          containerName:
                                            type: string
                                          divisor:
                                            x-kubernetes-int-or-string: true
                                          resource:
                                            type: string
                                      secretKeyRef:
                                        type: object
                                        properties:
                                          key:
                                            type: string
                                          name:
                                            type: string
                                          optional:
                                            type: boolean
                                required:
                                - name
                              x-kubernetes-list-type: map
                              x-kubernetes-list-map-keys:
                              - name
                            envFrom:
                              type: array
                              items:
                                type: object
                                properties:
                                  configMapRef:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                  prefix:
                                    type: string
                                  secretRef:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                            image:
                              type: string
                            imagePullPolicy:
                              type: string
                            lifecycle:
                              type: object
                              properties:
                                postStart:
                                  type: object
                                  properties:
                                    exec:
                                      type: object
                                      properties:
                                        command:
                                          type: array
                                          items:
                                            type: string
                                    httpGet:
                                      type: object
                                      properties:
                                        host:
                                          type: string
                                        httpHeaders:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              name:
                                                type: string
                                              value:
                                                type: string
                                        path:
                                          type: string
                                        port:
                                          x-kubernetes-int-or-string: true
                                        scheme:
                                          type: string
                                    sleep:
                                      type: object
                                      properties:
                                        seconds:
                                          type: integer
                                          format: int64
                                    tcpSocket:
                                      type: object
                                      properties:
                                        host:
                                          type: string
                                        port:
                                          x-kubernetes-int-or-string: true
                                preStop:
                                  type: object
                                  properties:
                                    exec:
                                      type: object
                                      properties:
                                        command:
                                          type: array
                                          items:
                                            type: string
                                    httpGet:
                                      type: object
                                      properties:
                                        host:
                                          type: string
                                        httpHeaders:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              name:
                                                type: string
                                              value:
                                                type: string
                                        path:
                                          type: string
                                        port:
                                          x-kubernetes-int-or-string: true
                                        scheme:
                                          type: string
                                    sleep:
                                      type: object
                                      properties:
                                        seconds:
                                          type: integer
                                          format: int64
                                    tcpSocket:
                                      type: object
                                      properties:
                                        host:
                                          type: string
                                        port:
                                          x-kubernetes-int-or-string: true
                                stopSignal:
                                  type: string
                            livenessProbe:
                              type: object
                              properties:
                                exec:
                                  type: object
                                  properties:
                                    command:
                                      type: array
                                      items:
                                        type: string
                                failureThreshold:
                                  type: integer
                                  format: int32
                                grpc:
                                  type: object
                                  properties:
                                    port:
                                      type: integer
                                      format: int32
                                    service:
                                      type: string
                                httpGet:
                                  type: object
                                  properties:
                                    host:
                                      type: string
                                    httpHeaders:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          name:
                                            type: string
                                          value:
                                            type: string
                                    path:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                    scheme:
                                      type: string
                                initialDelaySeconds:
                                  type: integer
                                  format: int32
                                periodSeconds:
                                  type: integer
                                  format: int32
                                successThreshold:
                                  type: integer
                                  format: int32
                                tcpSocket:
                                  type: object
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                terminationGracePeriodSeconds:
                                  type: integer
                                  format: int64
                                timeoutSeconds:
                                  type: integer
                                  format: int32
                            name:
                              type: string
                            ports:
                              type: array
                              items:
                                type: object
                                properties:
                                  containerPort:
                                    type: integer
                                    format: int32
                                  hostIP:
                                    type: string
                                  hostPort:
                                    type: integer
                                    format: int32
                                  name:
                                    type: string
                                  protocol:
                                    type: string
                                    default: TCP
                                required:
                                - containerPort
                              x-kubernetes-list-type: map
                              x-kubernetes-list-map-keys:
                              - containerPort
                              - protocol
                            readinessProbe:
                              type: object
                              properties:
                                exec:
                                  type: object
                                  properties:
                                    command:
                                      type: array
                                      items:
                                        type: string
                                failureThreshold:
                                  type: integer
                                  format: int32
                                grpc:
                                  type: object
                                  properties:
                                    port:
                                      type: integer
                                      format: int32
                                    service:
                                      type: string
                                httpGet:
                                  type: object
                                  properties:
                                    host:
                                      type: string
                                    httpHeaders:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          name:
                                            type: string
                                          value:
                                            type: string
                                    path:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                    scheme:
                                      type: string
                                initialDelaySeconds:
                                  type: integer
                                  format: int32
                                periodSeconds:
                                  type: integer
                                  format: int32
                                successThreshold:
                                  type: integer
                                  format: int32
                                tcpSocket:
                                  type: object
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                terminationGracePeriodSeconds:
                                  type: integer
                                  format: int64
                                timeoutSeconds:
                                  type: integer
                                  format: int32
                            resizePolicy:
                              type: array
                              items:
                                type: object
                                properties:
                                  resourceName:
                                    type: string
                                  restartPolicy:
                                    type: string
                            resources:
                              type: object
                              properties:
                                claims:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                      request:
                                        type: string
                                    required:
                                    - name
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys:
                                  - name
                                limits:
                                  type: object
                                  additionalProperties:
                                    x-kubernetes-int-or-string: true
                                requests:
                                  type: object
                                  additionalProperties:
                                    x-kubernetes-int-or-string: true
                            restartPolicy:
                              type: string
                            restartPolicyRules:
                              type: array
                              items:
                                type: object
                                properties:
                                  action:
                                    type: string
                                  exitCodes:
                                    type: object
                                    properties:
                                      operator:
                                        type: string
                                      values:
                                        type: array
                                        items:
                                          type: integer
                                          format: int32
                            securityContext:
                              type: object
                              properties:
                                allowPrivilegeEscalation:
                                  type: boolean
                                appArmorProfile:
                                  type: object
                                  properties:
                                    localhostProfile:
                                      type: string
                                    type:
                                      type: string
                                capabilities:
                                  type: object
                                  properties:
                                    add:
                                      type: array
                                      items:
                                        type: string
                                    drop:
                                      type: array
                                      items:
                                        type: string
                                privileged:
                                  type: boolean
                                procMount:
                                  type: string
                                readOnlyRootFilesystem:
                                  type: boolean
                                runAsGroup:
                                  type: integer
                                  format: int64
                                runAsNonRoot:
                                  type: boolean
                                runAsUser:
                                  type: integer
                                  format: int64
                                seLinuxOptions:
                                  type: object
                                  properties:
                                    level:
                                      type: string
                                    role:
                                      type: string
                                    type:
                                      type: string
                                    user:
                                      type: string
                                seccompProfile:
                                  type: object
                                  properties:
                                    localhostProfile:
                                      type: string
                                    type:
                                      type: string
                                windowsOptions:
                                  type: object
                                  properties:
                                    gmsaCredentialSpec:
                                      type: string
                                    gmsaCredentialSpecName:
                                      type: string
                                    hostProcess:
                                      type: boolean
                                    runAsUserName:
                                      type: string
                            startupProbe:
                              type: object
                              properties:
                                exec:
                                  type: object
                                  properties:
                                    command:
                                      type: array
                                      items:
                                        type: string
                                failureThreshold:
                                  type: integer
                                  format: int32
                                grpc:
                                  type: object
                                  properties:
                                    port:
                                      type: integer
                                      format: int32
                                    service:
                                      type: string
                                httpGet:
                                  type: object
                                  properties:
                                    host:
                                      type: string
                                    httpHeaders:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          name:
                                            type: string
                                          value:
                                            type: string
                                    path:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                    scheme:
                                      type: string
                                initialDelaySeconds:
                                  type: integer
                                  format: int32
                                periodSeconds:
                                  type: integer
                                  format: int32
                                successThreshold:
                                  type: integer
                                  format: int32
                                tcpSocket:
                                  type: object
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                terminationGracePeriodSeconds:
                                  type: integer
                                  format: int64
                                timeoutSeconds:
                                  type: integer
                                  format: int32
                            stdin:
                              type: boolean
                            stdinOnce:
                              type: boolean
                            terminationMessagePath:
                              type: string
                            terminationMessagePolicy:
                              type: string
                            tty:
                              type: boolean
                            volumeDevices:
                              type: array
                              items:
                                type: object
                                properties:
                                  devicePath:
                                    type: string
                                  name:
                                    type: string
                                required:
                                - devicePath
                              x-kubernetes-list-type: map
                              x-kubernetes-list-map-keys:
                              - devicePath
                            volumeMounts:
                              type: array
                              items:
                                type: object
                                properties:
                                  mountPath:
                                    type: string
                                  mountPropagation:
                                    type: string
                                  name:
                                    type: string
                                  readOnly:
                                    type: boolean
                                  recursiveReadOnly:
                                    type: string
                                  subPath:
                                    type: string
                                  subPathExpr:
                                    type: string
                                required:
                                - mountPath
                              x-kubernetes-list-type: map
                              x-kubernetes-list-map-keys:
                              - mountPath
                            workingDir:
                              type: string
                          required:
                          - name
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                        - name
                      nodeName:
                        type: string
                      nodeSelector:
                        type: object
                        additionalProperties:
                          type: string
                      os:
                        type: object
                        properties:
                          name:
                            type: string
                      overhead:
                        type: object
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                      preemptionPolicy:
                        type: string
                      priority:
                        type: integer
                        format: int32
                      priorityClassName:
                        type: string
                      readinessGates:
                        type: array
                        items:
                          type: object
                          properties:
                            conditionType:
                              type: string
                      resourceClaims:
                        type: array
                        items:
                          type: object
                          properties:
                            name:
                              type: string
                            resourceClaimName:
                              type: string
                            resourceClaimTemplateName:
                              type: string
                          required:
                          - name
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                        - name
                      resources:
                        type: object
                        properties:
                          claims:
                            type: array
                            items:
                              type: object
                              properties:
                                name:
                                  type: string
                                request:
                                  type: string
                              required:
                              - name
                            x-kubernetes-list-type: map
                            x-kubernetes-list-map-keys:
                            - name
                          limits:
                            type: object
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                          requests:
                            type: object
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                      restartPolicy:
                        type: string
                      runtimeClassName:
                        type: string
                      schedulerName:
                        type: string
                      schedulingGates:
                        type: array
                        items:
                          type: object
                          properties:
                            name:
                              type: string
                          required:
                          - name
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                        - name
                      securityContext:
                        type: object
                        properties:
                          appArmorProfile:
                            type: object
                            properties:
                              localhostProfile:
                                type: string
                              type:
                                type: string
                          fsGroup:
                            type: integer
                            format: int64
                          fsGroupChangePolicy:
                            type: string
                          runAsGroup:
                            type: integer
                            format: int64
                          runAsNonRoot:
                            type: boolean
                          runAsUser:
                            type: integer
                            format: int64
                          seLinuxChangePolicy:
                            type: string
                          seLinuxOptions:
                            type: object
                            properties:
                              level:
                                type: string
                              role:
                                type: string
                              type:
                                type: string
                              user:
                                type: string
                          seccompProfile:
                            type: object
                            properties:
                              localhostProfile:
                                type: string
                              type:
                                type: string
                          supplementalGroups:
                            type: array
                            items:
                              type: integer
                              format: int64
                          supplementalGroupsPolicy:
                            type: string
                          sysctls:
                            type: array
                            items:
                              type: object
                              properties:
                                name:
                                  type: string
                                value:
                                  type: string
                          windowsOptions:
                            type: object
                            properties:
                              gmsaCredentialSpec:
                                type: string
                              gmsaCredentialSpecName:
                                type: string
                              hostProcess:
                                type: boolean
                              runAsUserName:
                                type: string
                      serviceAccount:
                        type: string
                      serviceAccountName:
                        type: string
                      setHostnameAsFQDN:
                        type: boolean
                      shareProcessNamespace:
                        type: boolean
                      subdomain:
                        type: string
                      terminationGracePeriodSeconds:
                        type: integer
                        format: int64
                      tolerations:
                        type: array
                        items:
                          type: object
                          properties:
                            effect:
                              type: string
                            key:
                              type: string
                            operator:
                              type: string
                            tolerationSeconds:
                              type: integer
                              format: int64
                            value:
                              type: string
                      topologySpreadConstraints:
                        type: array
                        items:
                          type: object
                          properties:
                            labelSelector:
                              type: object
                              properties:
                                matchExpressions:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        type: array
                                        items:
                                          type: string
                                matchLabels:
                                  type: object
                                  additionalProperties:
                                    type: string
                            matchLabelKeys:
                              type: array
                              items:
                                type: string
                            maxSkew:
                              type: integer
                              format: int32
                            minDomains:
                              type: integer
                              format: int32
                            nodeAffinityPolicy:
                              type: string
                            nodeTaintsPolicy:
                              type: string
                            topologyKey:
                              type: string
                            whenUnsatisfiable:
                              type: string
                          required:
                          - topologyKey
                          - whenUnsatisfiable
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                        - topologyKey
                        - whenUnsatisfiable
                      volumes:
                        type: array
                        items:
                          type: object
                          properties:
                            awsElasticBlockStore:
                              type: object
                              properties:
                                fsType:
                                  type: string
                                partition:
                                  type: integer
                                  format: int32
                                readOnly:
                                  type: boolean
                                volumeID:
                                  type: string
                            azureDisk:
                              type: object
                              properties:
                                cachingMode:
                                  type: string
                                diskName:
                                  type: string
                                diskURI:
                                  type: string
                                fsType:
                                  type: string
                                kind:
                                  type: string
                                readOnly:
                                  type: boolean
                            azureFile:
                              type: object
                              properties:
                                readOnly:
                                  type: boolean
                                secretName:
                                  type: string
                                shareName:
                                  type: string
                            cephfs:
                              type: object
                              properties:
                                monitors:
                                  type: array
                                  items:
                                    type: string
                                path:
                                  type: string
                                readOnly:
                                  type: boolean
                                secretFile:
                                  type: string
                                secretRef:
                                  type: object
                                  properties:
                                    name:
                                      type: string
                                user:
                                  type: string
                            cinder:
                              type: object
                              properties:
                                fsType:
                                  type: string
                                readOnly:
                                  type: boolean
                                secretRef:
                                  type: object
                                  properties:
                                    name:
                                      type: string
                                volumeID:
                                  type: string
                            configMap:
                              type: object
                              properties:
                                defaultMode:
                                  type: integer
                                  format: int32
                                items:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      key:
                                        type: string
                                      mode:
                                        type: integer
                                        format: int32
                                      path:
                                        type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                            csi:
                              type: object
                              properties:
                                driver:
                                  type: string
                                fsType:
                                  type: string
                                nodePublishSecretRef:
                                  type: object
                                  properties:
                                    name:
                                      type: string
                                readOnly:
                                  type: boolean
                                volumeAttributes:
                                  type: object
                                  additionalProperties:
                                    type: string
                            downwardAPI:
                              type: object
                              properties:
                                defaultMode:
                                  type: integer
                                  format: int32
                                items:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      fieldRef:
                                        type: object
                                        properties:
                                          apiVersion:
                                            type: string
                                          fieldPath:
                                            type: string
                                      mode:
                                        type: integer
                                        format: int32
                                      path:
                                        type: string
                                      resourceFieldRef:
                                        type: object
                                        properties:
                                          containerName:
                                            type: string
                                          divisor:
                                            x-kubernetes-int-or-string: true
                                          resource:
                                            type: string
                            emptyDir:
                              type: object
                              properties:
                                medium:
                                  type: string
                                sizeLimit:
                                  x-kubernetes-int-or-string: true
                            ephemeral:
                              type: object
                              properties:
                                volumeClaimTemplate:
                                  type: object
                                  properties:
                                    metadata:
                                      type: object
                                      properties:
                                        annotations:
                                          type: object
                                          additionalProperties:
                                            type: string
                                        labels:
                                          type: object
                                          additionalProperties:
                                            type: string
                                    spec:
                                      type: object
                                      properties:
                                        accessModes:
                                          type: array
                                          items:
                                            type: string
                                        dataSource:
                                          type: object
                                          properties:
                                            apiGroup:
                                              type: string
                                            kind:
                                              type: string
                                            name:
                                              type: string
                                        dataSourceRef:
                                          type: object
                                          properties:
                                            apiGroup:
                                              type: string
                                            kind:
                                              type: string
                                            name:
                                              type: string
                                            namespace:
                                              type: string
                                        resources:
                                          type: object
                                          properties:
                                            limits:
                                              type: object
                                              additionalProperties:
                                                x-kubernetes-int-or-string: true
                                            requests:
                                              type: object
                                              additionalProperties:
                                                x-kubernetes-int-or-string: true
                                        selector:
                                          type: object
                                          properties:
                                            matchExpressions:
                                              type: array
                                              items:
                                                type: object
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    type: array
                                                    items:
                                                      type: string
                                            matchLabels:
                                              type: object
                                              additionalProperties:
                                                type: string
                                        storageClassName:
                                          type: string
                                        volumeAttributesClassName:
                                          type: string
                                        volumeMode:
                                          type: string
                                        volumeName:
                                          type: string
                            fc:
                              type: object
                              properties:
                                fsType:
                                  type: string
                                lun:
                                  type: integer
                                  format: int32
                                readOnly:
                                  type: boolean
                                targetWWNs:
                                  type: array
                                  items:
                                    type: string
                                wwids:
                                  type: array
                                  items:
                                    type: string
                            flexVolume:
                              type: object
                              properties:
                                driver:
                                  type: string
                                fsType:
                                  type: string
                                options:
                                  type: object
                                  additionalProperties:
                                    type: string
                                readOnly:
                                  type: boolean
                                secretRef:
                                  type: object
                                  properties:
                                    name:
                                      type: string
                            flocker:
                              type: object
                              properties:
                                datasetName:
                                  type: string
                                datasetUUID:
                                  type: string
                            gcePersistentDisk:
                              type: object
                              properties:
                                fsType:
                                  type: string
                                partition:
                                  type: integer
                                  format: int32
                                pdName:
                                  type: string
                                readOnly:
                                  type: boolean
                            gitRepo:
                              type: object
                              properties:
                                directory:
                                  type: string
                                repository:
                                  type: string
                                revision:
                                  type: string
                            glusterfs:
                              type: object
                              properties:
                                endpoints:
                                  type: string
                                path:
                                  type: string
                                readOnly:
                                  type: boolean
                            hostPath:
                              type: object
                              properties:
                                path:
                                  type: string
                                type:
                                  type: string
                            image:
                              type: object
                              properties:
                                pullPolicy:
                                  type: string
                                reference:
                                  type: string
                            iscsi:
                              type: object
                              properties:
                                chapAuthDiscovery:
                                  type: boolean
                                chapAuthSession:
                                  type: boolean
                                fsType:
                                  type: string
                                initiatorName:
                                  type: string
                                iqn:
                                  type: string
                                iscsiInterface:
                                  type: string
                                lun:
                                  type: integer
                                  format: int32
                                portals:
                                  type: array
                                  items:
                                    type: string
                                readOnly:
                                  type: boolean
                                secretRef:
                                  type: object
                                  properties:
                                    name:
                                      type: string
                                targetPortal:
                                  type: string
                            name:
                              type: string
                            nfs:
                              type: object
                              properties:
                                path:
                                  type: string
                                readOnly:
                                  type: boolean
                                server:
                                  type: string
                            persistentVolumeClaim:
                              type: object
                              properties:
                                claimName:
                                  type: string
                                readOnly:
                                  type: boolean
                            photonPersistentDisk:
                              type: object
                              properties:
                                fsType:
                                  type: string
                                pdID:
                                  type: string
                            portworxVolume:
                              type: object
                              properties:
                                fsType:
                                  type: string
                                readOnly:
                                  type: boolean
                                volumeID:
                                  type: string
                            projected:
                              type: object
                              properties:
                                defaultMode:
                                  type: integer
                                  format: int32
                                sources:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      clusterTrustBundle:
                                        type: object
                                        properties:
                                          labelSelector:
                                            type: object
                                            properties:
                                              matchExpressions:
                                                type: array
                                                items:
                                                  type: object
                                                  properties:
                                                    key:
                                                      type: string
                                                    operator:
                                                      type: string
                                                    values:
                                                      type: array
                                                      items:
                                                        type: string
                                              matchLabels:
                                                type: object
                                                additionalProperties:
                                                  type: string
                                          name:
                                            type: string
                                          optional:
                                            type: boolean
                                          path:
                                            type: string
                                          signerName:
                                            type: string
                                      configMap:
                                        type: object
                                        properties:
                                          items:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                key:
                                                  type: string
                                                mode:
                                                  type: integer
                                                  format: int32
                                                path:
                                                  type: string
                                          name:
                                            type: string
                                          optional:
                                            type: boolean
                                      downwardAPI:
                                        type: object
                                        properties:
                                          items:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                fieldRef:
                                                  type: object
                                                  properties:
                                                    apiVersion:
                                                      type: string
                                                    fieldPath:
                                                      type: string
                                                mode:
                                                  type: integer
                                                  format: int32
                                                path:
                                                  type: string
                                                resourceFieldRef:
                                                  type: object
                                                  properties:
                                                    containerName:
                                                      type: string
                                                    divisor:
                                                      x-kubernetes-int-or-string: true
                                                    resource:
                                                      type: string
                                      podCertificate:
                                        type: object
                                        properties:
                                          certificateChainPath:
                                            type: string
                                          credentialBundlePath:
                                            type: string
                                          keyPath:
                                            type: string
                                          keyType:
                                            type: string
                                          maxExpirationSeconds:
                                            type: integer
                                            format: int32
                                          signerName:
                                            type: string
                                      secret:
                                        type: object
                                        properties:
                                          items:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                key:
                                                  type: string
                                                mode:
                                                  type: integer
                                                  format: int32
                                                path:
                                                  type: string
                                          name:
                                            type: string
                                          optional:
                                            type: boolean
                                      serviceAccountToken:
                                        type: object
                                        properties:
                                          audience:
                                            type: string
                                          expirationSeconds:
                                            type: integer
                                            format: int64
                                          path:
                                            type: string
                            quobyte:
                              type: object
                              properties:
                                group:
                                  type: string
                                readOnly:
                                  type: boolean
                                registry:
                                  type: string
                                tenant:
                                  type: string
                                user:
                                  type: string
                                volume:
                                  type: string
                            rbd:
                              type: object
                              properties:
                                fsType:
                                  type: string
                                image:
                                  type: string
                                keyring:
                                  type: string
                                monitors:
                                  type: array
                                  items:
                                    type: string
                                pool:
                                  type: string
                                readOnly:
                                  type: boolean
                                secretRef:
                                  type: object
                                  properties:
                                    name:
                                      type: string
                                user:
                                  type: string
                            scaleIO:
                              type: object
                              properties:
                                fsType:
                                  type: string
                                gateway:
                                  type: string
                                protectionDomain:
                                  type: string
                                readOnly:
                                  type: boolean
                                secretRef:
                                  type: object
                                  properties:
                                    name:
                                      type: string
                                sslEnabled:
                                  type: boolean
                                storageMode:
                                  type: string
                                storagePool:
                                  type: string
                                system:
                                  type: string
                                volumeName:
                                  type: string
                            secret:
                              type: object
                              properties:
                                defaultMode:
                                  type: integer
                                  format: int32
                                items:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      key:
                                        type: string
                                      mode:
                                        type: integer
                                        format: int32
                                      path:
                                        type: string
                                optional:
                                  type: boolean
                                secretName:
                                  type: string
                            storageos:
                              type: object
                              properties:
                                fsType:
                                  type: string
                                readOnly:
                                  type: boolean
                                secretRef:
                                  type: object
                                  properties:
                                    name:
                                      type: string
                                volumeName:
                                  type: string
                                volumeNamespace:
                                  type: string
                            vsphereVolume:
                              type: object
                              properties:
                                fsType:
                                  type: string
                                storagePolicyID:
                                  type: string
                                storagePolicyName:
                                  type: string
                                volumePath:
                                  type: string
                          required:
                          - name
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                        - name
              service:
                description: The Service, which has the name of the PgReplica.
                type: object
                properties:
                  type:
                    default: ClusterIP
                    description: The type of the Service.
                    type: string
                    enum:
                    - ClusterIP
                    - NodePort
                    - LoadBalancer
                  annotations:
                    description: Annotations for the Service.
                    type: object
                    additionalProperties:
                      type: string
                    maxProperties: 256
                  loadBalancerSourceRanges:
                    description: The CIDR ranges that a `LoadBalancer` admits. By default all.
                    maxItems: 256
                    type: array
                    items:
                      type: string
                      maxLength: 64
            required:
            - cluster
            x-kubernetes-validations:
            - rule: self.cluster == oldSelf.cluster
              message: cannot be changed; create another PgReplica
              fieldPath: .cluster
              reason: FieldValueForbidden
            - rule: "!has(self.delay) || duration(self.delay) <= duration('576h')"
              message: must be at most 576h, as PostgreSQL waits no longer
              fieldPath: .delay
            - rule: "!has(self.stopBefore) || has(self.delay)"
              message: needs delay, as a replica without one has replayed every past commit; restore from a backup
              fieldPath: .stopBefore
          status:
            description: What the operator observes.
            type: object
            properties:
              observedGeneration:
                default: -1
                description: The generation of the spec that this status describes.
                type: integer
              instances:
                description: How many replicas there are.
                type: integer
              readyInstances:
                description: How many of them the Service routes to.
                type: integer
              selector:
                description: The label selector of their pods, for the scale subresource.
                type: string
              members:
                description: Each replica.
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      description: The name of the replica's pod and PVC.
                    node:
                      description: The node of the replica's pod.
                      type: string
                    state:
                      type: string
                      description: What the replica is doing, such as `Streaming`, `Replaying`, `Cloning` or `Stopped`.
                    lagBytes:
                      description: Roughly how much of the primary's WAL the replica has yet to receive.
                      type: integer
                    replayLagBytes:
                      description: Roughly how much of the primary's WAL the replica has yet to replay. One that keeps up shows 0 below 16 MiB.
                      type: integer
                    lastCommit:
                      description: The replica's last commit, once `stopBefore` has stopped it.
                      type: string
                      format: date-time
                  required:
                  - name
                  - state
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - name
              progress:
                description: The progress of each clone.
                type: array
                items:
                  type: object
                  properties:
                    work:
                      type: string
                      description: "`clone`, `rewind`, `recovery`, `backup`, `dump`, `restore`, `upgrade`, `repack` or `import`."
                    of:
                      type: string
                      description: The member or the job's pod that does the work, or the store that a backup or a dump goes to.
                    doneBytes:
                      type: integer
                      description: How much is done. The figures are renewed every 2 to 30 s.
                    totalBytes:
                      description: How much there is to do, if that is known. It may be an estimate.
                      type: integer
                    bytesPerSecond:
                      type: integer
                      description: The rate over the last two minutes.
                    secondsLeft:
                      description: The time left at that rate. There is none if the end comes no nearer.
                      type: integer
                  required:
                  - work
                  - of
                  - doneBytes
                  - bytesPerSecond
              conditions:
                description: "`Ready`, `Reconciling` and `Stalled`."
                type: array
                items:
                  type: object
                  properties:
                    type:
                      type: string
                      description: What the condition is about.
                    status:
                      type: string
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      description: Whether it holds.
                    reason:
                      type: string
                      description: Why, in one word, for programs.
                    message:
                      type: string
                      description: Why, for people.
                    lastTransitionTime:
                      type: string
                      format: date-time
                      description: When `status` last changed.
                    observedGeneration:
                      description: The generation that it was judged against.
                      type: integer
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
            default:
              observedGeneration: -1
        x-kubernetes-validations:
        - rule: size(self.metadata.name) <= 40
          message: must have at most 40 characters, to leave room in the names made from it
          fieldPath: .metadata.name
        - rule: self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
          message: must be lower-case letters, digits and '-', starting with a letter and not ending with '-', because it names Services
          fieldPath: .metadata.name
        - rule: "!['-rw', '-ro', '-pooler', '-pooler-ro', '-peers', '-probe', '-copies', '-upgrade'].exists(ending, self.metadata.name == self.spec.cluster + ending)"
          message: must not be that of one of the cluster's own Services
          fieldPath: .metadata.name
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pgbackups.howdah.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: howdah.dev
  scope: Namespaced
  names:
    kind: PgBackup
    plural: pgbackups
    singular: pgbackup
    shortNames:
    - pgb
    categories:
    - howdah
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Cluster
      type: string
      jsonPath: .spec.cluster
    - name: Repository
      type: string
      jsonPath: .status.repository
    - name: Type
      type: string
      jsonPath: .spec.type
    - name: Phase
      type: string
      jsonPath: .status.phase
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.message
    schema:
      openAPIV3Schema:
        type: object
        description: One backup of a PgCluster. Deleting it cancels it, or else keeps the data, which retention removes.
        required:
        - spec
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
            properties:
              name:
                type: string
          spec:
            description: What is asked for.
            type: object
            properties:
              cluster:
                type: string
                maxLength: 40
                x-kubernetes-validations:
                - rule: self.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
                  message: must be lower-case letters, digits and '-', starting with a letter and not ending with '-'
                description: The PgCluster, in the same namespace.
              repository:
                description: One of the cluster's repositories. By default the first.
                type: string
                maxLength: 30
                x-kubernetes-validations:
                - rule: self.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
                  message: must be lower-case letters, digits and '-', starting with a letter and not ending with '-'
              type:
                default: full
                description: With no full backup to build on, a full one is taken. A `snapshot` goes to no repository.
                type: string
                enum:
                - full
                - differential
                - incremental
                - snapshot
              cancel:
                description: Stops the backup. No other field can be changed.
                type: boolean
            required:
            - cluster
            x-kubernetes-validations:
            - rule: "has(self.cluster) ? has(oldSelf.cluster) && self.cluster == oldSelf.cluster : !has(oldSelf.cluster)"
              message: cannot be changed; set spec.cancel and create another backup
              fieldPath: .cluster
              reason: FieldValueForbidden
            - rule: "has(self.repository) ? has(oldSelf.repository) && self.repository == oldSelf.repository : !has(oldSelf.repository)"
              message: cannot be changed; set spec.cancel and create another backup
              fieldPath: .repository
              reason: FieldValueForbidden
            - rule: "has(self.type) ? has(oldSelf.type) && self.type == oldSelf.type : !has(oldSelf.type)"
              message: cannot be changed; set spec.cancel and create another backup
              fieldPath: .type
              reason: FieldValueForbidden
            - rule: "!has(oldSelf.cancel) || !oldSelf.cancel || (has(self.cancel) && self.cancel)"
              message: cannot be taken back; create another backup
              fieldPath: .cancel
              reason: FieldValueForbidden
          status:
            description: What the operator observes.
            type: object
            properties:
              observedGeneration:
                default: -1
                description: The generation of the spec that this status describes.
                type: integer
              phase:
                description: The backup's current phase.
                type: string
                enum:
                - Pending
                - Running
                - Complete
                - Failed
              message:
                description: What the backup is doing or waiting for, or how it ended.
                type: string
              progress:
                description: The progress of the copying, to the slowest store.
                type: object
                properties:
                  work:
                    type: string
                    description: "`clone`, `rewind`, `recovery`, `backup`, `dump`, `restore`, `upgrade`, `repack` or `import`."
                  of:
                    type: string
                    description: The member or the job's pod that does the work, or the store that a backup or a dump goes to.
                  doneBytes:
                    type: integer
                    description: How much is done. The figures are renewed every 2 to 30 s.
                  totalBytes:
                    description: How much there is to do, if that is known. It may be an estimate.
                    type: integer
                  bytesPerSecond:
                    type: integer
                    description: The rate over the last two minutes.
                  secondsLeft:
                    description: The time left at that rate. There is none if the end comes no nearer.
                    type: integer
                required:
                - work
                - of
                - doneBytes
                - bytesPerSecond
              repository:
                description: The repository that gets the backup.
                type: string
              label:
                type: string
                description: pgBackRest's label for the backup.
              type:
                description: The type of backup.
                type: string
                enum:
                - full
                - differential
                - incremental
                - snapshot
              startTime:
                type: string
                format: date-time
                description: When the backup began.
              completionTime:
                type: string
                format: date-time
                description: When the backup ended. It can restore to any moment from then on.
              databaseBytes:
                type: integer
                description: The size of the data.
              storedBytes:
                type: integer
                description: How much the backup added to the repository.
              damaged:
                description: The backup has pages with a wrong checksum. A restore prefers a clean backup.
                type: boolean
              standby:
                description: The member that copied its files, unless the primary did.
                type: string
              conditions:
                description: A backup ends with `Complete` or `Failed`, and never runs again.
                type: array
                items:
                  type: object
                  properties:
                    type:
                      type: string
                      description: What the condition is about.
                    status:
                      type: string
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      description: Whether it holds.
                    reason:
                      type: string
                      description: Why, in one word, for programs.
                    message:
                      type: string
                      description: Why, for people.
                    lastTransitionTime:
                      type: string
                      format: date-time
                      description: When `status` last changed.
                    observedGeneration:
                      description: The generation that it was judged against.
                      type: integer
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
            default:
              observedGeneration: -1
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pgoperations.howdah.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: howdah.dev
  scope: Namespaced
  names:
    kind: PgOperation
    plural: pgoperations
    singular: pgoperation
    shortNames:
    - pgop
    categories:
    - howdah
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Cluster
      type: string
      jsonPath: .spec.cluster
    - name: Verb
      type: string
      jsonPath: .status.verb
    - name: Phase
      type: string
      jsonPath: .status.phase
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.message
    schema:
      openAPIV3Schema:
        type: object
        description: One thing to do to a PgCluster, once. Deleting it cancels it.
        required:
        - spec
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
            properties:
              name:
                type: string
          spec:
            description: What is asked for.
            type: object
            properties:
              cluster:
                type: string
                maxLength: 40
                x-kubernetes-validations:
                - rule: self.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
                  message: must be lower-case letters, digits and '-', starting with a letter and not ending with '-'
                description: The PgCluster, in the same namespace.
              clusterUID:
                description: The cluster's `metadata.uid`. The operation fails on a cluster with another.
                type: string
                minLength: 1
                maxLength: 64
              runAt:
                description: When to start. By default, as soon as no operation that it clashes with is running.
                type: string
                format: date-time
              timeout:
                description: How long it may run before it fails.
                type: string
                maxLength: 32
                x-kubernetes-validations:
                - rule: self.matches('^([0-9]{1,5}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('1s')
                  message: must be a duration of at least 1s, in ms, s, m or h, such as 90s or 1h30m
              switchover:
                type: object
                properties:
                  to:
                    description: The standby that takes over. By default the best placed one.
                    type: string
                    maxLength: 63
                    x-kubernetes-validations:
                    - rule: self.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
                      message: must be lower-case letters, digits and '-', starting with a letter and not ending with '-'
                description: Switches over to a standby, and loses nothing.
              failover:
                type: object
                properties:
                  to:
                    type: string
                    maxLength: 63
                    x-kubernetes-validations:
                    - rule: self.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
                      message: must be lower-case letters, digits and '-', starting with a letter and not ending with '-'
                    description: The member to promote.
                  acceptDataLoss:
                    type: boolean
                    x-kubernetes-validations:
                    - rule: self
                      message: must be true; to change the primary with no loss, use switchover
                    description: "Must be true: commits that this member lacks are lost."
                required:
                - to
                - acceptDataLoss
                description: Promotes a member with no proof that it has every commit. Needs `clusterUID`.
              promote:
                type: object
                properties:
                  acceptDataLoss:
                    type: boolean
                    x-kubernetes-validations:
                    - rule: self
                      message: must be true; to promote with no loss, remove the cluster's spec.follow
                    description: "Must be true: commits that have not arrived from the source are lost."
                  skipRepository:
                    description: Does not wait for the repository of `follow.from`, and loses the commits that only the repository has.
                    type: boolean
                required:
                - acceptDataLoss
                description: Promotes a standby cluster whose source is gone. Removing `follow` is the safe way. Needs `clusterUID`.
              cutover:
                type: object
                properties: {}
                description: "Ends an online import or upgrade: compares the rows, closes the old side to clients, and opens the new one."
              restart:
                type: object
                properties:
                  method:
                    description: By default the cluster's `updates.method`.
                    type: string
                    enum:
                    - InPlace
                    - Surge
                description: Restarts every member once, standbys first.
              securityUpgrade:
                type: object
                properties:
                  method:
                    description: By default the cluster's `updates.method`.
                    type: string
                    enum:
                    - InPlace
                    - Surge
                description: Moves to the operator's current toolkit and, unless `postgres.image` is set, its default image. Applies all that is pending.
              rebuild:
                type: object
                properties:
                  member:
                    type: string
                    maxLength: 63
                    x-kubernetes-validations:
                    - rule: self.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
                      message: must be lower-case letters, digits and '-', starting with a letter and not ending with '-'
                    description: The standby to rebuild.
                required:
                - member
                description: Discards a standby's data and clones the primary again.
              majorUpgrade:
                type: object
                properties:
                  method:
                    description: "`Offline`, the default, stops the cluster for pg_upgrade. `Online` builds a second side that follows by logical replication, and only pauses clients."
                    type: string
                    enum:
                    - Offline
                    - Online
                  cutover:
                    description: With `Manual`, an online upgrade waits for the verb `cutover`. By default `Automatic`.
                    type: string
                    enum:
                    - Automatic
                    - Manual
                  checkOnly:
                    description: Only runs the checks, on a copy of the data. Nothing stops.
                    type: boolean
                  version:
                    description: With `checkOnly`, the version to check against, so that the cluster's spec need not be raised.
                    type: integer
                    minimum: 13
                    x-kubernetes-validations:
                    - rule: self <= 28
                      message: must be a major version of PostgreSQL, such as 18
                  image:
                    description: The image of that `version`. By default the operator's.
                    type: string
                    maxLength: 512
                    pattern: ^\S+$
                  reindex:
                    description: Builds every index again, offline during the outage, and so accepts an image with other collation versions.
                    type: boolean
                  emptyUnlogged:
                    description: Accepts that unlogged tables are empty afterwards, as after a failover.
                    type: boolean
                x-kubernetes-validations:
                - rule: "!has(self.cutover) || self.cutover == 'Automatic' || (has(self.method) && self.method == 'Online')"
                  message: "cutover: Manual needs method: Online"
                - rule: "!has(self.version) || (has(self.checkOnly) && self.checkOnly)"
                  message: version needs checkOnly; to upgrade, raise the cluster's postgres.version
                - rule: "!has(self.image) || has(self.version)"
                  message: image needs version
                description: Carries out a raised `postgres.version`. The old volumes are kept until `finishUpgrade`.
              rollbackUpgrade:
                type: object
                properties: {}
                description: Returns to the version before a major upgrade. After an offline one, that drops every write since. Needs `clusterUID`.
              finishUpgrade:
                type: object
                properties: {}
                description: Deletes the volumes from before a major upgrade. Needs `clusterUID`.
              vacuum:
                type: object
                properties:
                  databases:
                    description: By default, all.
                    minItems: 1
                    maxItems: 64
                    type: array
                    items:
                      type: string
                      minLength: 1
                      maxLength: 63
                  analyze:
                    description: Whether to gather statistics too. By default true.
                    type: boolean
                  full:
                    description: Rewrites each table, which locks it meanwhile and needs room for a copy.
                    type: boolean
                description: Vacuums databases on the primary.
              repack:
                type: object
                properties:
                  databases:
                    description: By default, all.
                    minItems: 1
                    maxItems: 64
                    type: array
                    items:
                      type: string
                      minLength: 1
                      maxLength: 63
                  tables:
                    description: Each as `schema.table`, with no quotes. By default, all of 1 MiB or more.
                    minItems: 1
                    maxItems: 256
                    type: array
                    items:
                      type: string
                      minLength: 1
                      maxLength: 127
                description: Removes bloat with no long lock. It needs `pg_repack` in `postgres.extensions`, or in the image.
              benchmark:
                type: object
                properties:
                  duration:
                    description: How long to run. By default 30s.
                    type: string
                    maxLength: 32
                    x-kubernetes-validations:
                    - rule: self.matches('^([0-9]{1,5}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('1s')
                      message: must be a duration of at least 1s, in ms, s, m or h, such as 90s or 1h30m
                  clients:
                    description: How many connections. By default 4.
                    type: integer
                    minimum: 1
                    maximum: 1000
                  scale:
                    description: The size of the data, 16 MB for each. By default 10.
                    type: integer
                    minimum: 1
                    maximum: 100000
                description: Runs pgbench beside the primary, in the database `howdah_benchmark`, which it drops afterwards.
              restore:
                type: object
                properties:
                  repository:
                    description: One of the cluster's repositories. By default the first.
                    type: string
                    maxLength: 30
                    x-kubernetes-validations:
                    - rule: self.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
                      message: must be lower-case letters, digits and '-', starting with a letter and not ending with '-'
                  target:
                    description: Where to stop. By default, at the end of the archive.
                    type: object
                    properties:
                      time:
                        description: Keeps the commits up to this time.
                        type: string
                        format: date-time
                      lsn:
                        description: Keeps the WAL before this location.
                        type: string
                        maxLength: 17
                        pattern: ^[0-9A-Fa-f]{1,5}\/[0-9A-Fa-f]{1,8}$
                      name:
                        description: Stops at this restore point, made by `pg_create_restore_point`. It needs `backup`.
                        type: string
                        minLength: 1
                        maxLength: 63
                      backup:
                        description: "The backup to start from: the name of a PgBackup, or a label. Alone, it is also where to stop."
                        type: string
                        maxLength: 253
                        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                    x-kubernetes-validations:
                    - rule: "[has(self.time), has(self.lsn), has(self.name)].filter(given, given).size() <= 1"
                      message: must have at most one of time, lsn, name
                    - rule: "!has(self.name) || has(self.backup)"
                      message: must have a backup from before the restore point
                  incarnation:
                    description: Which incarnation. By default, the newest that has the target.
                    type: string
                    maxLength: 64
                    pattern: ^[0-9]{8}T[0-9]{6}Z-[0-9a-f]+$
                description: Replaces the cluster's data by a restore of its own backups. Needs `clusterUID`.
              restoreTables:
                type: object
                properties:
                  repository:
                    description: One of the cluster's repositories. By default the first.
                    type: string
                    maxLength: 30
                    x-kubernetes-validations:
                    - rule: self.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
                      message: must be lower-case letters, digits and '-', starting with a letter and not ending with '-'
                  target:
                    type: object
                    properties:
                      time:
                        description: Keeps the commits up to this time.
                        type: string
                        format: date-time
                      lsn:
                        description: Keeps the WAL before this location.
                        type: string
                        maxLength: 17
                        pattern: ^[0-9A-Fa-f]{1,5}\/[0-9A-Fa-f]{1,8}$
                      name:
                        description: Stops at this restore point, made by `pg_create_restore_point`. It needs `backup`.
                        type: string
                        minLength: 1
                        maxLength: 63
                      backup:
                        description: "The backup to start from: the name of a PgBackup, or a label. Alone, it is also where to stop."
                        type: string
                        maxLength: 253
                        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                    x-kubernetes-validations:
                    - rule: "[has(self.time), has(self.lsn), has(self.name)].filter(given, given).size() <= 1"
                      message: must have at most one of time, lsn, name
                    - rule: "!has(self.name) || has(self.backup)"
                      message: must have a backup from before the restore point
                    description: The moment whose tables are wanted.
                  database:
                    description: Where the tables were, and go. By default the cluster's first database.
                    type: string
                    minLength: 1
                    maxLength: 63
                  tables:
                    minItems: 1
                    maxItems: 256
                    type: array
                    items:
                      type: string
                      minLength: 3
                      maxLength: 127
                    description: Each as `schema.table`, with no quotes.
                  intoSchema:
                    type: string
                    minLength: 1
                    maxLength: 63
                    x-kubernetes-validations:
                    - rule: "!self.startsWith('pg_') && !self.startsWith('howdah')"
                      message: must not begin with pg_ or howdah
                    description: The schema to make for them. It must not exist.
                required:
                - target
                - tables
                - intoSchema
                description: Brings tables of a past moment into a new schema, beside the live ones. It overwrites nothing.
              verifyBackup:
                type: object
                properties:
                  repository:
                    description: One of the cluster's repositories. By default the first.
                    type: string
                    maxLength: 30
                    x-kubernetes-validations:
                    - rule: self.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
                      message: must be lower-case letters, digits and '-', starting with a letter and not ending with '-'
                  query:
                    description: SQL that must answer with a row whose first value is neither false nor null.
                    type: string
                    minLength: 1
                    maxLength: 16384
                  database:
                    description: Where `query` runs. By default in the cluster's first database.
                    type: string
                    minLength: 1
                    maxLength: 63
                description: Restores into a scratch pod, runs `pg_amcheck` and the query, and cleans up.
              dump:
                type: object
                properties:
                  repository:
                    description: One of the cluster's repositories. By default the first.
                    type: string
                    maxLength: 30
                    x-kubernetes-validations:
                    - rule: self.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
                      message: must be lower-case letters, digits and '-', starting with a letter and not ending with '-'
                  databases:
                    description: By default, all.
                    minItems: 1
                    maxItems: 64
                    type: array
                    items:
                      type: string
                      minLength: 1
                      maxLength: 63
                description: Takes a logical dump of databases and of the roles, on a standby, into a repository.
              rotatePassword:
                type: object
                properties:
                  role:
                    type: string
                    minLength: 1
                    maxLength: 63
                    description: The role. It must not have `passwordFrom`.
                  revoke:
                    description: "Ends the role's former logins at once, whatever its `rotation.overlap`: for a password that has leaked."
                    type: boolean
                required:
                - role
                description: Gives a role a new generated password. Open sessions stay open.
              cancel:
                description: Stops the operation. No other field can be changed.
                type: boolean
            required:
            - cluster
            x-kubernetes-validations:
            - rule: "[has(self.switchover), has(self.failover), has(self.promote), has(self.cutover), has(self.restart), has(self.securityUpgrade), has(self.rebuild), has(self.majorUpgrade), has(self.rollbackUpgrade), has(self.finishUpgrade), has(self.vacuum), has(self.repack), has(self.benchmark), has(self.restore), has(self.restoreTables), has(self.verifyBackup), has(self.dump), has(self.rotatePassword)].exists_one(given, given)"
              message: must have exactly one of switchover, failover, promote, cutover, restart, securityUpgrade, rebuild, majorUpgrade, rollbackUpgrade, finishUpgrade, vacuum, repack, benchmark, restore, restoreTables, verifyBackup, dump, rotatePassword; write {} for a verb with no options
            - rule: "!has(self.failover) || has(self.clusterUID)"
              message: failover can destroy data, so it needs the cluster's metadata.uid
              fieldPath: .clusterUID
              reason: FieldValueRequired
            - rule: "!has(self.promote) || has(self.clusterUID)"
              message: promote can destroy data, so it needs the cluster's metadata.uid
              fieldPath: .clusterUID
              reason: FieldValueRequired
            - rule: "!has(self.restore) || has(self.clusterUID)"
              message: restore can destroy data, so it needs the cluster's metadata.uid
              fieldPath: .clusterUID
              reason: FieldValueRequired
            - rule: "!has(self.rollbackUpgrade) || has(self.clusterUID)"
              message: rollbackUpgrade can destroy data, so it needs the cluster's metadata.uid
              fieldPath: .clusterUID
              reason: FieldValueRequired
            - rule: "!has(self.finishUpgrade) || has(self.clusterUID)"
              message: finishUpgrade can destroy data, so it needs the cluster's metadata.uid
              fieldPath: .clusterUID
              reason: FieldValueRequired
            - rule: "has(self.cluster) ? has(oldSelf.cluster) && self.cluster == oldSelf.cluster : !has(oldSelf.cluster)"
              message: cannot be changed; set spec.cancel and create another operation
              fieldPath: .cluster
              reason: FieldValueForbidden
            - rule: "has(self.clusterUID) ? has(oldSelf.clusterUID) && self.clusterUID == oldSelf.clusterUID : !has(oldSelf.clusterUID)"
              message: cannot be changed; set spec.cancel and create another operation
              fieldPath: .clusterUID
              reason: FieldValueForbidden
            - rule: "has(self.runAt) ? has(oldSelf.runAt) && self.runAt == oldSelf.runAt : !has(oldSelf.runAt)"
              message: cannot be changed; set spec.cancel and create another operation
              fieldPath: .runAt
              reason: FieldValueForbidden
            - rule: "has(self.timeout) ? has(oldSelf.timeout) && self.timeout == oldSelf.timeout : !has(oldSelf.timeout)"
              message: cannot be changed; set spec.cancel and create another operation
              fieldPath: .timeout
              reason: FieldValueForbidden
            - rule: "has(self.switchover) ? has(oldSelf.switchover) && self.switchover == oldSelf.switchover : !has(oldSelf.switchover)"
              message: cannot be changed; set spec.cancel and create another operation
              fieldPath: .switchover
              reason: FieldValueForbidden
            - rule: "has(self.failover) ? has(oldSelf.failover) && self.failover == oldSelf.failover : !has(oldSelf.failover)"
              message: cannot be changed; set spec.cancel and create another operation
              fieldPath: .failover
              reason: FieldValueForbidden
            - rule: "has(self.promote) ? has(oldSelf.promote) && self.promote == oldSelf.promote : !has(oldSelf.promote)"
              message: cannot be changed; set spec.cancel and create another operation
              fieldPath: .promote
              reason: FieldValueForbidden
            - rule: "has(self.cutover) ? has(oldSelf.cutover) && self.cutover == oldSelf.cutover : !has(oldSelf.cutover)"
              message: cannot be changed; set spec.cancel and create another operation
              fieldPath: .cutover
              reason: FieldValueForbidden
            - rule: "has(self.restart) ? has(oldSelf.restart) && self.restart == oldSelf.restart : !has(oldSelf.restart)"
              message: cannot be changed; set spec.cancel and create another operation
              fieldPath: .restart
              reason: FieldValueForbidden
            - rule: "has(self.securityUpgrade) ? has(oldSelf.securityUpgrade) && self.securityUpgrade == oldSelf.securityUpgrade : !has(oldSelf.securityUpgrade)"
              message: cannot be changed; set spec.cancel and create another operation
              fieldPath: .securityUpgrade
              reason: FieldValueForbidden
            - rule: "has(self.rebuild) ? has(oldSelf.rebuild) && self.rebuild == oldSelf.rebuild : !has(oldSelf.rebuild)"
              message: cannot be changed; set spec.cancel and create another operation
              fieldPath: .rebuild
              reason: FieldValueForbidden
            - rule: "has(self.majorUpgrade) ? has(oldSelf.majorUpgrade) && self.majorUpgrade == oldSelf.majorUpgrade : !has(oldSelf.majorUpgrade)"
              message: cannot be changed; set spec.cancel and create another operation
              fieldPath: .majorUpgrade
              reason: FieldValueForbidden
            - rule: "has(self.rollbackUpgrade) ? has(oldSelf.rollbackUpgrade) && self.rollbackUpgrade == oldSelf.rollbackUpgrade : !has(oldSelf.rollbackUpgrade)"
              message: cannot be changed; set spec.cancel and create another operation
              fieldPath: .rollbackUpgrade
              reason: FieldValueForbidden
            - rule: "has(self.finishUpgrade) ? has(oldSelf.finishUpgrade) && self.finishUpgrade == oldSelf.finishUpgrade : !has(oldSelf.finishUpgrade)"
              message: cannot be changed; set spec.cancel and create another operation
              fieldPath: .finishUpgrade
              reason: FieldValueForbidden
            - rule: "has(self.vacuum) ? has(oldSelf.vacuum) && self.vacuum == oldSelf.vacuum : !has(oldSelf.vacuum)"
              message: cannot be changed; set spec.cancel and create another operation
              fieldPath: .vacuum
              reason: FieldValueForbidden
            - rule: "has(self.repack) ? has(oldSelf.repack) && self.repack == oldSelf.repack : !has(oldSelf.repack)"
              message: cannot be changed; set spec.cancel and create another operation
              fieldPath: .repack
              reason: FieldValueForbidden
            - rule: "has(self.benchmark) ? has(oldSelf.benchmark) && self.benchmark == oldSelf.benchmark : !has(oldSelf.benchmark)"
              message: cannot be changed; set spec.cancel and create another operation
              fieldPath: .benchmark
              reason: FieldValueForbidden
            - rule: "has(self.restore) ? has(oldSelf.restore) && self.restore == oldSelf.restore : !has(oldSelf.restore)"
              message: cannot be changed; set spec.cancel and create another operation
              fieldPath: .restore
              reason: FieldValueForbidden
            - rule: "has(self.restoreTables) ? has(oldSelf.restoreTables) && self.restoreTables == oldSelf.restoreTables : !has(oldSelf.restoreTables)"
              message: cannot be changed; set spec.cancel and create another operation
              fieldPath: .restoreTables
              reason: FieldValueForbidden
            - rule: "has(self.verifyBackup) ? has(oldSelf.verifyBackup) && self.verifyBackup == oldSelf.verifyBackup : !has(oldSelf.verifyBackup)"
              message: cannot be changed; set spec.cancel and create another operation
              fieldPath: .verifyBackup
              reason: FieldValueForbidden
            - rule: "has(self.dump) ? has(oldSelf.dump) && self.dump == oldSelf.dump : !has(oldSelf.dump)"
              message: cannot be changed; set spec.cancel and create another operation
              fieldPath: .dump
              reason: FieldValueForbidden
            - rule: "has(self.rotatePassword) ? has(oldSelf.rotatePassword) && self.rotatePassword == oldSelf.rotatePassword : !has(oldSelf.rotatePassword)"
              message: cannot be changed; set spec.cancel and create another operation
              fieldPath: .rotatePassword
              reason: FieldValueForbidden
            - rule: "!has(oldSelf.cancel) || !oldSelf.cancel || (has(self.cancel) && self.cancel)"
              message: cannot be taken back; create another operation
              fieldPath: .cancel
              reason: FieldValueForbidden
          status:
            description: What the operator observes.
            type: object
            properties:
              observedGeneration:
                default: -1
                description: The generation of the spec that this status describes.
                type: integer
              verb:
                description: The verb of the spec.
                type: string
              phase:
                description: The operation's current phase.
                type: string
                enum:
                - Pending
                - Running
                - Complete
                - Failed
              message:
                description: What the operation is doing or waiting for, or how it ended.
                type: string
              startTime:
                description: When the operation began. `timeout` counts from here.
                type: string
                format: date-time
              completionTime:
                description: When it ended.
                type: string
                format: date-time
              steps:
                description: The operation's steps, in order.
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      description: What the step does.
                    state:
                      type: string
                      enum:
                      - Pending
                      - Running
                      - Done
                      - Failed
                      description: The state of the step.
                    message:
                      description: What the step waits for, or why it failed.
                      type: string
                    startTime:
                      description: When it began.
                      type: string
                      format: date-time
                    completionTime:
                      description: When it ended.
                      type: string
                      format: date-time
                  required:
                  - name
                  - state
              progress:
                description: The progress of the current step's long tasks.
                type: object
                properties:
                  work:
                    type: string
                    description: "`clone`, `rewind`, `recovery`, `backup`, `dump`, `restore`, `upgrade`, `repack` or `import`."
                  of:
                    type: string
                    description: The member or the job's pod that does the work, or the store that a backup or a dump goes to.
                  doneBytes:
                    type: integer
                    description: How much is done. The figures are renewed every 2 to 30 s.
                  totalBytes:
                    description: How much there is to do, if that is known. It may be an estimate.
                    type: integer
                  bytesPerSecond:
                    type: integer
                    description: The rate over the last two minutes.
                  secondsLeft:
                    description: The time left at that rate. There is none if the end comes no nearer.
                    type: integer
                required:
                - work
                - of
                - doneBytes
                - bytesPerSecond
              findings:
                description: All that a `majorUpgrade` found, and what is left to do after it, a `restore`, a `restoreTables` or a `cutover`.
                type: array
                items:
                  type: string
              benchmark:
                description: What a `benchmark` measured.
                type: object
                properties:
                  transactions:
                    type: integer
                    description: How many transactions were committed.
                  transactionsPerSecond:
                    type: number
                    description: Transactions per second, without the time to connect.
                  latencyMs:
                    type: number
                    description: The mean latency of a transaction.
                required:
                - transactions
                - transactionsPerSecond
                - latencyMs
              drill:
                description: What a `verifyBackup` found.
                type: object
                properties:
                  time:
                    type: string
                    format: date-time
                    description: When the drill ended.
                  passed:
                    type: boolean
                    description: Whether the backup restored and passed its checks.
                  message:
                    type: string
                    description: What was found.
                  backup:
                    description: The label of the backup that was restored.
                    type: string
                  restoreSeconds:
                    description: How long it took to restore the files and replay WAL.
                    type: number
                  checkSeconds:
                    description: How long the checks took.
                    type: number
                required:
                - time
                - passed
                - message
              dump:
                description: What a `dump` stored.
                type: object
                properties:
                  label:
                    type: string
                    description: The dump's name, for `howdah dump --fetch`.
                  startTime:
                    type: string
                    format: date-time
                    description: When the dump began. It has every commit from before.
                  completionTime:
                    type: string
                    format: date-time
                    description: When the dump ended.
                  postgresVersion:
                    type: integer
                    description: The major version of the server that was dumped.
                  databases:
                    type: array
                    items:
                      type: string
                    description: The first ten of its databases.
                  databaseCount:
                    type: integer
                    description: How many databases the dump has.
                  storedBytes:
                    type: integer
                    description: The dump's size in the repository.
                required:
                - label
                - startTime
                - completionTime
                - postgresVersion
                - databases
                - databaseCount
                - storedBytes
              conditions:
                description: An operation ends with `Complete` or `Failed`, and never runs again.
                type: array
                items:
                  type: object
                  properties:
                    type:
                      type: string
                      description: What the condition is about.
                    status:
                      type: string
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      description: Whether it holds.
                    reason:
                      type: string
                      description: Why, in one word, for programs.
                    message:
                      type: string
                      description: Why, for people.
                    lastTransitionTime:
                      type: string
                      format: date-time
                      description: When `status` last changed.
                    observedGeneration:
                      description: The generation that it was judged against.
                      type: integer
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
            default:
              observedGeneration: -1
