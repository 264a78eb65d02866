# shellcheck shell=bash
# Part of ./dev: a registry on loopback, for the tests in which an engine must pull.

TEST_REGISTRY=127.0.0.1:5877

# serve_registry WORK exec|at_engine: runs until it is killed, on this host's loopback or on the engine's.
serve_registry() {
  tar --extract --to-stdout --wildcards --file "$(cached programs)/machine.tar" '*/docker-registry' >"$1/registry"
  chmod +x "$1/registry"
  echo "{version: 0.1, storage: {filesystem: {rootdirectory: $1/store}}, http: {addr: '$TEST_REGISTRY'}}" >"$1/registry.yml"
  "$2" "$1/registry" serve "$1/registry.yml" >"$1/registry.log" 2>&1
}

# cached NAME: the folder of the newest such entry.
cached() {
  find "$ROLLCAGE_CACHE/images" -maxdepth 1 -regex ".*/$1-[0-9a-f]+" -printf '%T@ %p\n' | sort --numeric-sort | tail -n 1 | cut -d ' ' -f 2-
}
