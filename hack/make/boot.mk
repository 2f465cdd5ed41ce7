# Boots a request and opens a shell in the node. See docs/testing.md.

FAMILY ?= ignition
REQUEST ?= examples/$(FAMILY).yaml
BOOT = $(OFFLINE) bin/boot -family $(FAMILY) -request $(REQUEST)

.PHONY: boot boot-qemu bin/boot

boot: bin/boot
	$(BOOT) -- $(ARGS)

boot-qemu: bin/boot
	$(BOOT) -qemu -- $(ARGS)

bin/boot:
	go build -C e2e -o ../bin/ ./cmd/boot
