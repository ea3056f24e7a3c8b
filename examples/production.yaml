# One member in each zone, volumes that grow by themselves, and restarts only on Sunday nights.
apiVersion: howdah.dev/v1
kind: PgCluster
metadata:
  name: orders
spec:
  instances: 3
  postgres:
    version: 17
    parameters:
      max_connections: 200
      log_min_duration_statement: 500ms
  storage:
    size: 50Gi
    growTo: 200Gi
    wal:
      size: 20Gi
  resources:
    requests: { cpu: 2, memory: 8Gi }
    limits: { memory: 8Gi }
  placement:
    antiAffinity: Required
    topologyKey: topology.kubernetes.io/zone
  updates:
    windows:
      - { start: "0 2 * * SUN", duration: 2h, timeZone: Europe/Paris }
