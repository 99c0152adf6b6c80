export AWS_EC2_METADATA_DISABLED = true
export CHECKPOINT_DISABLE = 1

SHELL_SCRIPTS = $(shell git grep -lE '^\#!(/usr/bin/env bash|/bin/sh)' -- engine .ci scripts tests/lab tests/twin bench fuzz)
TESTED_PLUGINS = $(filter-out sdk,$(shell git grep -l 'cfg(test)' -- plugins | cut -d/ -f2 | uniq))
# The modules of tests/e2e that need no root, host or server.
QUICK = cases check command_line configuration documents inventory loading output plan runner upgrading vars vault

.PHONY: build agent demo dist setup test test-quick test-setup lint bench fuzz twin reference

build: setup
	cargo build --release --locked
	if [ "$$(uname)" = Linux ]; then target/release/playbox bundle target/release/playbox; fi

# Adds the agent for hosts of another ARCHITECTURE to the build: x86_64, aarch64 or armv7.
agent: build
	agent=$$(scripts/agent $(ARCHITECTURE)) && target/release/playbox bundle target/release/playbox --agent "$(ARCHITECTURE)=$$agent"

dist: setup
	@scripts/require python
	linux=$$(scripts/build-linux) && macos=$$(scripts/build-macos) && scripts/package "$$linux" target/dist "$$macos"

demo: build
	cd examples/rolling-update && ../../target/release/playbox run -i inventory.ini site.yml

setup:
	@scripts/require cargo cc
	@scripts/wasm-target

test-setup: setup
	@scripts/require root apt micromamba node
	@scripts/test-packages
	@scripts/require python

# It leaves out the slow tests of random templates, and those of policies, which need user namespaces.
test-quick: setup
	cargo test --locked --lib --package playbox-sdk $(TESTED_PLUGINS:%=--package playbox-module-%)
	cargo test --locked --lib --bins -- --skip properties::
	cargo test --locked --test e2e -- $(QUICK:%=%::) --skip policy

test: test-setup
	cargo test --locked --lib --package playbox-sdk $(TESTED_PLUGINS:%=--package playbox-module-%)
	cargo test --locked --no-fail-fast

lint: setup
	@scripts/require clippy rustfmt shellcheck python node
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	scripts/check-layers
	scripts/check-macos
	shellcheck $(SHELL_SCRIPTS)
	scripts/lint-guests

reference: setup
	rm -rf docs/modules
	cargo run --quiet --locked --bin playbox -- doc --reference docs/modules

# See docs/performance.md.
bench: build test-setup
	bench/peers --playbox target/release/playbox
	bench/scale target/release/playbox

# Compares a playbook's runs with Ansible's. See docs/twin.md.
twin: build test-setup
	tests/twin/twin $(OPTIONS) -- $(PLAYBOOK)

# One target of fuzz/targets, for SECONDS.
TARGET ?= template
SECONDS ?= 60
fuzz:
	fuzz/run $(TARGET) $(SECONDS)
