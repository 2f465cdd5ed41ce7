// Package harness runs userdata through the programs that read it on a node,
// and starts the servers that userdata-server talks to.
//
// [Main] moves the whole test binary into namespaces whose only network is
// loopback. A [Root] adds a throwaway copy of the file system, for whatever
// changes the machine it runs on. A [Machine] boots userdata in a Root, under
// systemd, in seconds. A [Guest] boots it in qemu, with a real kubelet and pods.
//
// Whatever goes wrong in the harness fails the test. What the program under
// test did, such as its exit code, is returned for the test to judge.
//
// The tests need root and "make tools". Run them with -count=1, as the test
// cache doesn't know that they depend on the server's source.
package harness
