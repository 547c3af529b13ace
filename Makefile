BIN := node_modules/.bin
UNIT := 'test/{api,core,offline,io,controller,cli}/**/*.test.ts'
BENCHMARKS := $(addprefix bench-,backlog canal delivery plan diagnose import faults scale)

.PHONY: help build check lint types unit e2e test format generate demo demo-canal bench-autoscale $(BENCHMARKS)

help: ## List these targets
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1\t/p' Makefile | expand -t 12
	@echo bench-autoscale $(BENCHMARKS)

node_modules/.package-lock.json: package-lock.json
	@command -v npm >/dev/null || { echo 'Node.js 20.20 or later, with npm, is needed.' >&2; exit 1; }
	npm ci

build: node_modules/.package-lock.json ## Compile src into dist
	@npm run --silent build

check: ## Lint, types and unit tests: the loop for daily work
	@$(MAKE) --no-print-directory --output-sync -j2 unit lint types

lint: node_modules/.package-lock.json ## ESLint and the formatter's check
	$(BIN)/eslint --cache --cache-location node_modules/.cache/eslint .
	$(BIN)/prettier --check --cache --log-level warn .

types: node_modules/.package-lock.json ## Type-check src
	$(BIN)/tsc --noEmit --incremental --tsBuildInfoFile node_modules/.cache/types.json

unit: node_modules/.package-lock.json ## Tests that need no cluster
	$(BIN)/mocha --reporter dot $(UNIT)

e2e: build ## Tests on the local cluster
	$(BIN)/mocha 'test/e2e/**/*.test.ts'

test: unit e2e ## Every test

format: node_modules/.package-lock.json ## Format the tree
	$(BIN)/prettier --write --cache --log-level warn .

generate: node_modules/.package-lock.json ## Rewrite the CRD and the reference page from the schema
	$(BIN)/tsx tools/generate.ts

demo: build ## Cure a backlog on the local cluster; KEEP=1 leaves it up
	@node --import=tsx test/bench/demo.ts

demo-canal: build ## Stall Canal with one large row, and cure it with one edit
	@node --import=tsx test/bench/demo-canal.ts

# Bundled, since millions of passes through the core take several times as long under tsx.
bench-autoscale: build
	@$(BIN)/esbuild test/bench/autoscale.ts --bundle --packages=external --platform=node --format=esm \
		--log-level=warning --outfile=.tools/bench/autoscale.js
	@node --max-semi-space-size=16 .tools/bench/autoscale.js

$(BENCHMARKS): bench-%: build
	@node --import=tsx test/bench/$*.ts
