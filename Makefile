# `make` lists the targets. docs/development.md explains them.
.DEFAULT_GOAL := help
.NOTPARALLEL:
.PHONY: help demo test unit install-check upgrade-check kyverno-check lint generate check-generated build image dist dist-check publish e2e e2e-slow e2e-world bench \
	cluster-up cluster-down shell try cluster-check toolchain-check

# Which e2e tests run: those whose name holds one of these words.
FILTER ?=
# Of `make image`: release, or dev, which the tests have built already.
PROFILE ?= release
IMAGE ?= podtailor:$(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)

# One set of flags for the image and every test, so that dependencies are compiled once.
export CARGO_PROFILE_DEV_DEBUG ?= false
ifeq ($(shell uname -s),Linux)
export CARGO_BUILD_TARGET := $(shell rustc -vV 2>/dev/null | sed -n 's/^host: //p')
export RUSTFLAGS := -C target-feature=+crt-static
endif
OUTPUT := $(or $(CARGO_TARGET_DIR),target)/$(CARGO_BUILD_TARGET)
export PODTAILOR := $(abspath $(OUTPUT)/debug/podtailor)

help:
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1|/p' Makefile | awk -F'|' '{ printf "make %-16s %s\n", $$1, $$2 }'

demo: cluster-check build cluster-up ## start a local cluster and show podtailor at work on it
	@e2e/with-operator e2e/demo

test: cluster-check lint unit check-generated ## run lint, the unit tests and the e2e tests, on a cluster that is then removed
	@e2e/temporary-cluster e2e/run $(FILTER)

unit: ## run the tests that need no cluster, on any system
	cargo test --locked

install-check: ## install the command line from git and from a package, and try it
	tests/install.sh

upgrade-check: cluster-check build ## upgrade each release to this build under load, on a cluster that is then removed
	@e2e/upgrade-check

kyverno-check: ## compare converted policies with what Kyverno itself does
	KYVERNO="$$(scripts/kyverno)" cargo test --locked --test kyverno -- --nocapture

lint: ## check formatting, and run clippy, shellcheck, helm lint, actionlint, cargo deny and promtool
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	@# --all-targets leaves out those that need the cluster or Kyverno.
	cargo clippy --locked --test e2e --test kyverno --bench cluster -- -D warnings
	scripts/lint

generate: build ## rewrite crds/, the chart's copies and config/default
	scripts/generate

check-generated: build
	scripts/generate --check

# With the e2e tests, because the binary alone would compile some dependencies again with other features.
build:
	cargo build --locked --bin podtailor --test e2e

image: ## pack the image into target/podtailor.tar; IMAGE=NAME:TAG names it
	@test "$$(uname -s)" = Linux || { echo "error: this needs Linux; use the Dockerfile" >&2; exit 1; }
	cargo build --locked --profile $(PROFILE) --bin podtailor $(if $(filter dev,$(PROFILE)),--test e2e)
	@mkdir -p target
	scripts/operator-image $(OUTPUT)/$(PROFILE:dev=debug)/podtailor target/podtailor.tar $(IMAGE)
	@echo "target/podtailor.tar holds $(IMAGE), a $(PROFILE) build"

dist: ## build what a release publishes into target/dist; REPOSITORY and IMAGE say where it will live
	@scripts/dist

dist-check: cluster-check ## build a release, and install and try it from a local registry
	@e2e/dist-check

publish: ## push the image and the chart of `make dist` to IMAGE's registry
	@scripts/publish

e2e: cluster-up ## run the e2e tests, or FILTER's, on the local cluster, which stays up
	@e2e/run $(FILTER)

e2e-slow: cluster-up ## run the slow e2e tests that `make test` leaves out, such as long rollouts, kustomize and Helm 3
	@e2e/run --ignored $(FILTER)

e2e-world: cluster-check build ## run the tests of three nodes, Argo CD and a registry, on a cluster that is then removed
	@NODES=3 e2e/temporary-cluster e2e/with-world e2e/run $(FILTER)

bench: cluster-check ## measure the binary of a release, on clusters that are then removed
	@benches/run $(FILTER)

cluster-up: ## start the local cluster; KUBERNETES=1.30 chooses the oldest supported version
	@e2e/cluster/cluster up

shell: ## open a shell in which kubectl, helm and podtailor reach the local cluster
	@PATH="$(dir $(PODTAILOR)):$$PATH" e2e/cluster/cluster exec

try: cluster-check build cluster-up ## install podtailor on the local cluster, and open such a shell
	@e2e/with-operator true
	@$(MAKE) --no-print-directory shell

cluster-down: ## stop the local cluster and remove its state
	@e2e/cluster/cluster down

unit install-check kyverno-check lint build image dist dist-check publish e2e e2e-slow e2e-world bench dist-check: toolchain-check

toolchain-check:
	@scripts/check-toolchain

cluster-check:
	@e2e/cluster/cluster check
