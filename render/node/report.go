package node

// Report says what a node ends up with. It is the answer to format=explain, and to inspect.
type Report struct {
	Family string `json:"family"`
	// Settings are sorted by path.
	Settings []Setting `json:"settings"`
	Errors   []Finding `json:"errors"`
	Warnings []Finding `json:"warnings"`
}

// Setting is one value that a node ends up with.
type Setting struct {
	// Path names the setting by the request's fields, whatever the family's
	// spelling, as in labels[team] or kubeletConfig.maxPods.
	Path string `json:"path"`
	// Value is masked if it is secret, and a short digest if it is a certificate, a file or a script.
	Value any `json:"value"`
	// Source says where the value was given, as in request or profiles[corp].
	Source string `json:"source"`
}
