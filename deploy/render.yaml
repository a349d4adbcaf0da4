# A Render blueprint. Give deploy/render.yaml as its path.
# Bubblewrap is unlikely to work on Render, so this is standalone mode: for people who trust each other.
databases:
  - name: gema0-database
    plan: basic-1gb
    ipAllowList: []

envVarGroups:
  - name: gema0-shared
    envVars:
      - key: GEMA0_SECRET_KEY
        generateValue: true

services:
  - type: web
    name: gema0-server
    runtime: docker
    plan: standard
    dockerCommand: tini -- gema0 serve --host 0.0.0.0 --port 10000 --no-worker
    healthCheckPath: /ready
    disk: { name: data, mountPath: /data, sizeGB: 10 }
    envVars:
      - fromGroup: gema0-shared
      - key: GEMA0_DATABASE_URL
        fromDatabase: { name: gema0-database, property: connectionString }
      - key: GEMA0_API_TOKEN
        generateValue: true
      - key: GEMA0_PUBLIC_URL
        sync: false
      - key: GEMA0_TRUSTED_PROXIES
        value: 10.0.0.0/8

  - type: worker
    name: gema0-worker
    runtime: docker
    plan: standard
    numInstances: 2
    dockerCommand: tini -- gema0 worker
    maxShutdownDelaySeconds: 45
    envVars:
      - fromGroup: gema0-shared
      - key: GEMA0_DATABASE_URL
        fromDatabase: { name: gema0-database, property: connectionString }
