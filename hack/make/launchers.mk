.PHONY: karpenter-merge

# e2e/hostsetup boots what this makes of our additions.
karpenter-merge:
	go build -C bench -o ../bin/ ./cmd/karpenter-merge

e2e: karpenter-merge
