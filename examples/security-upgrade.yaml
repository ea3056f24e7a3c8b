# Moves the cluster to the operator's current images at a set time, with a spare member meanwhile.
apiVersion: howdah.dev/v1
kind: PgOperation
metadata:
  name: december-patches
spec:
  cluster: shop
  runAt: "2026-12-27T02:00:00Z"
  timeout: 1h
  securityUpgrade:
    method: Surge
