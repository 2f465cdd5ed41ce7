// Package hostsetup tests the options that set a machine up, and those of an
// Ignition bootstrap node, by running the userdata on imitations of each image.
package hostsetup
