# The logic is in deploy/local; docs/local-cluster.md describes it.

export PROFILE ?= release
AGENT ?= codex
LOCAL := deploy/local
STATIC := -- -C target-feature=+crt-static
IN_CLUSTER := eval "$$($(LOCAL)/env)" &&

MAKEFLAGS += --no-print-directory
.NOTPARALLEL:
.PHONY: help tools build up down env agent-images lint crds test test-agents demo chaos bench
.PHONY: images test-confined

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-13s %s\n", $$1, $$2 }' Makefile

tools: ## Install what the other targets need
	@$(LOCAL)/tools

build: ## Build the static binaries and the plugin (PROFILE=dev compiles faster)
	@command -v cargo >/dev/null || { echo "missing cargo on PATH: install Rust (https://rustup.rs)" >&2; exit 1; }
	cargo rustc --locked --profile $(PROFILE) --bin baton $(STATIC)
	cargo rustc --locked --profile $(PROFILE) --bin baton-runner $(STATIC)
	cargo rustc --locked --profile $(PROFILE) --example scripted-model $(STATIC)
	cargo build --locked --profile $(PROFILE) --bin kubectl-baton

up: tools build ## Start the local cluster and install this checkout's build
	$(LOCAL)/cluster up
	$(LOCAL)/install-chart

down: ## Stop the local cluster and delete its state
	$(LOCAL)/cluster down

env: ## Print the exports for kubectl, helm and the plugin: eval "$(make -s env)"
	@$(LOCAL)/env

agent-images: tools build ## Load the scripted model and AGENT=codex|claude|gemini|opencode into the cluster
	$(LOCAL)/images load $(AGENT) scripted-model

images: build ## Build the images and push them to REGISTRY; IMAGES names only some
	deploy/images/publish '$(REGISTRY)' $(IMAGES)

lint: tools ## Check format, scripts, chart, alerts, clippy and CRD drift
	cargo fmt --check
	$(LOCAL)/lint scripts
	$(LOCAL)/lint chart
	$(LOCAL)/lint monitoring
	cargo clippy --locked --release --all-targets -- -D warnings
	cargo clippy --locked --release --test chaos --test bench -- -D warnings
	@$(MAKE) build
	$(LOCAL)/lint crds

crds: build ## Generate the CRDs from the types, and deploy/manifests from the chart
	$(LOCAL)/lint fix-crds

test: tools ## Run lint, unit tests, simulation and cluster tests
	$(LOCAL)/test

test-agents: up ## Run the tests of real agents for all four profiles
	$(LOCAL)/images load codex claude gemini opencode scripted-model
	$(IN_CLUSTER) BATON_AGENTS="codex claude gemini opencode" cargo test --locked --release --test cluster --test chaos agents::

demo: up agent-images ## Kill the Pod of a real AGENT mid-turn and watch the work continue
	$(IN_CLUSTER) $(LOCAL)/demo $(AGENT)

test-confined: up agent-images ## Run the cluster tests with the operator confined to watchNamespaces
	$(LOCAL)/confine
	$(IN_CLUSTER) cargo test --locked --release --test cluster
	$(LOCAL)/install-chart

chaos: ## Run the long fault campaign
	@$(LOCAL)/tools helm3
	BATON_SEEDS=1000000 cargo test --locked --release --test simulation
	@$(MAKE) up agent-images
	$(IN_CLUSTER) cargo test --locked --release --test chaos

bench: up ## Run the benchmark
	@$(LOCAL)/tools browser
	$(LOCAL)/images load scripted-model
	$(IN_CLUSTER) cargo test --locked --release --test bench
