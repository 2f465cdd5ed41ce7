# Boots a request and opens a shell in the node. See docs/testing.md.

BOOT_FAMILY = $(or $(FAMILY),ignition)
BOOT = $(OFFLINE) bin/boot -family $(BOOT_FAMILY) -request $(or $(REQUEST),examples/$(BOOT_FAMILY).yaml)

.PHONY: boot boot-qemu bin/boot

boot: bin/boot
	$(BOOT) -- $(ARGS)

boot-qemu: bin/boot
	$(BOOT) -qemu -- $(ARGS)

bin/boot:
	go build -C e2e -o ../bin/ ./cmd/boot
