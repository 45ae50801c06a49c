apiVersion: v2
name: podtailor
description: Pod defaults, pod spec overlays and truthful readiness for Kubernetes
type: application
# `make generate` copies both from Cargo.toml.
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.30.0-0"
keywords: [admission, pod-defaults, operator, readiness]
