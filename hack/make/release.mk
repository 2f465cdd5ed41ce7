.PHONY: release-test

# Holds the working tree to the release's answers and API. It needs only Go and git.
# FAMILY=eks runs one family, and FINDINGS=1 also lists the findings that came or went.
release-test:
	cd e2e && $(OFFLINE) go test -count=1 ./release $(if $(FAMILY),-run 'TestAnswers/^$(FAMILY)$$') $(if $(FINDINGS),-v -findings) $(TESTFLAGS)
