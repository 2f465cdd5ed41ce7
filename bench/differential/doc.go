// Package differential holds only tests. They render the same options with
// Karpenter's bootstrap package and with the shipped binary, read both outputs
// as the node would, and compare what the node ends up with. Nothing is run.
package differential
