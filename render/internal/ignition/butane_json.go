package ignition

// ButaneJSON returns the Ignition config that Butane stands for. It is empty if that has errors.
func ButaneJSON(source []byte) []byte {
	config, _, _ := translate(source)
	return config
}
