// Package secrets tests the fetching of secrets, by the server and by the node,
// against moto, tinyproxy and the AWS CLI, and the callers' authentication
// against a real kube-apiserver.
package secrets
