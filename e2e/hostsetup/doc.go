// Package hostsetup tests the options that set a machine up, and those of an
// Ignition bootstrap node, by booting the userdata in namespaces.
package hostsetup
