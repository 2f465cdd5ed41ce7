// Package release holds the working tree to what was released: the same status
// and bytes for the same request, profiles, clients files and pointers that still
// open, and importable packages that only gain.
//
// Run it with `make release-test`. A deliberate difference is listed in package
// corrections.
package release
