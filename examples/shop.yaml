# Three members that survive the loss of a node. The application connects with the Secret shop-app.
apiVersion: howdah.dev/v1
kind: PgCluster
metadata:
  name: shop
spec:
  instances: 3
  postgres:
    version: 17
  storage:
    size: 1Gi
