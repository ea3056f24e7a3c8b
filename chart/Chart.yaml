# Written by `npm run generate`. Do not edit.
apiVersion: v2
name: howdah
description: A PostgreSQL operator for Kubernetes that loses no acknowledged commit
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
